package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/catalog"
)

type findOptions struct {
	streams *streams
	query   catalog.Query
	json    bool
}

func newFindCommand(streams *streams) *cobra.Command {
	opts := findOptions{streams: streams}
	cmd := &cobra.Command{
		Use:     "find WORDS...",
		Aliases: []string{"search"},
		Short:   "Find the sessions that mention some words",
		Long: `Find the sessions, of every directory, in which all the words occur: in the name,
in what you or the assistant wrote, or in a summary. Tool calls, their results
and thinking are not searched.

Case does not matter, and a word may be part of a longer one. Sessions with the
words in their name come first, then the newest. Exits with 1 if there are none.

The output is that of ls, with an excerpt as one more field.`,
		Example: `  pi-valet find login redirect
  pi-valet find 登录
  pi-valet find --json -- --force-with-lease`,
		Args: func(_ *cobra.Command, words []string) (err error) {
			opts.query, err = catalog.ParseQuery(strings.Join(words, " "))
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return runFind(opts) },
	}
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runFind(opts findOptions) error {
	found := catalog.Find(opts.query, opts.streams.warn)
	var err error
	switch {
	case opts.json:
		err = opts.streams.printJSON(sessionsJSON(found))
	case len(found) > 0:
		shortIDs := func() map[string]string { return catalog.ShortIDs(catalog.List(func(error) {})) }
		err = sessionList{sessions: found, shortIDs: shortIDs, showDir: true, query: opts.query}.print(opts.streams)
	case opts.streams.outTTY:
		fmt.Fprintln(opts.streams.err, "No session has all of those words.")
	}
	if err == nil && len(found) == 0 {
		return exitCode(1)
	}
	return err
}
