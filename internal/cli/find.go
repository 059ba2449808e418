package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/session/index"
)

type findOptions struct {
	streams *streams
	filters
	query index.Query
	json  bool
}

func newFindCommand(streams *streams) *cobra.Command {
	opts := &findOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "find WORDS...",
		Short: "Find the sessions that have some exact words",
		Long: `Find the sessions, of every directory, in which all the words occur: in the name,
in what you or the assistant wrote, or in a summary. Tool calls, their results
and thinking are not searched. It suits scripts; search is more forgiving.

Case does not matter, and a word may be part of a longer one. Sessions with the
words in their name come first, then the newest. Exits with 1 if there are none.

The output is that of ls, with an excerpt as one more field.`,
		Example: `  pi-valet find login redirect
  pi-valet find 登录
  pi-valet find --json -- --force-with-lease`,
		Args: func(_ *cobra.Command, words []string) (err error) {
			opts.query, err = index.ParseQuery(strings.Join(words, " "))
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return runFind(opts) },
	}
	opts.addTo(cmd, 0)
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runFind(opts *findOptions) error {
	list, nothing := opts.findExactly(opts.query, opts.streams)
	return list.printFound(opts.streams, opts.json, nothing)
}

// findExactly returns the sessions to list, and what to say if there are none.
func (f *filters) findExactly(query index.Query, streams *streams) (_ sessionList, nothing string) {
	found := limited(f.Apply(index.Find(query, f.Scope(), streams.warn)), f.limit)
	all := func() []index.Session { return index.ListIn(f.Scope(), ignoreWarning) }
	return sessionList{sessions: found, all: all, showDir: true, highlight: query.Highlight}, f.noMatch("No session has all of those words.")
}
