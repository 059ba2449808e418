package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/session/index"
)

type lsOptions struct {
	streams *streams
	filters
	all, json bool
}

func newLsCommand(streams *streams) *cobra.Command {
	opts := &lsOptions{streams: streams}
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List sessions, newest first",
		Long: `List the sessions that Pi and OMP started in this directory, newest first.
On a terminal, pinned sessions come first. --project looks in every directory.
Subagents' sessions are listed only with --subagents.

A session with no name shows its opening words. Its state is how its last turn
ended: done, aborted, failed, unanswered, or quota when a usage window stopped it.

In a pipe each session is one line of tab-separated fields: id, host, time of
the last change, state, "open" or "closed", directory, and name.

--json prints an array of objects with the fields id, host, path, cwd, name,
firstMessage, createdAt, updatedAt, state, resetAt and open. name and resetAt
may be null. A pinned session also has "pinned": true, and a subagent's
"subagent": true.`,
		Example: `  pi-valet ls
  pi-valet ls --all --since yesterday
  pi-valet ls --all --json | jq -r '.[] | select(.state == "quota") | .path'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return runLs(opts) },
	}
	opts.addTo(cmd, 0)
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "list the sessions of every directory")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runLs(opts *lsOptions) error {
	all := index.ListIn(opts.Scope(), opts.streams.warn)
	inScope, everywhere := all, opts.all || opts.Project != ""
	if !everywhere {
		var err error
		if inScope, err = inThisDir(all); err != nil {
			return err
		}
	}
	sessions := opts.Apply(inScope)
	if opts.streams.outTTY && !opts.json {
		sessions = index.PinnedFirst(sessions)
	}
	sessions = limited(sessions, opts.limit)
	switch unfiltered := (index.Filter{Subagents: opts.Subagents}); {
	case opts.json:
		return opts.streams.printJSON(sessionsJSON(sessions))
	case len(sessions) > 0 || !opts.streams.outTTY:
		return sessionList{sessions: sessions, all: func() []index.Session { return all }, showDir: everywhere}.print(opts.streams)
	case len(all) == 0:
		fmt.Fprintln(opts.streams.err, noSessions)
	case len(inScope) > 0 && len(unfiltered.Apply(inScope)) == 0:
		fmt.Fprintln(opts.streams.err, onlySubagents)
	case len(inScope) == 0:
		fmt.Fprintf(opts.streams.err, "No sessions in this directory.%s Use --all for those of every directory.\n", whereNearest(unfiltered.Apply(all)))
	case everywhere:
		fmt.Fprintln(opts.streams.err, "No session fits the filters.")
	default:
		fmt.Fprintln(opts.streams.err, "No session in this directory fits the filters. Use --all for those of every directory.")
	}
	return nil
}

func whereNearest(all []index.Session) string {
	here, _ := os.Getwd()
	dir := index.NearestDir(all, here)
	if dir == "" {
		return ""
	}
	return fmt.Sprintf(" The nearest are in %s (%d).", index.ShortPath(dir), len(index.InDir(all, dir)))
}

const (
	noSessions    = "No sessions of Pi or OMP were found."
	onlySubagents = "Only subagents' sessions were found. Use --subagents to see them."
)
