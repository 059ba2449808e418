package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/catalog"
)

type lsOptions struct {
	streams   *streams
	all, json bool
}

func newLsCommand(streams *streams) *cobra.Command {
	opts := lsOptions{streams: streams}
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List sessions, newest first",
		Long: `List the sessions that Pi and OMP started in this directory, newest first.

A session with no name shows its first message. Its state is how its last turn
ended: done, aborted, failed, unanswered, or quota when a usage window stopped it.

In a pipe each session is one line of tab-separated fields: id, host, time of
the last change, state, "open" or "closed", directory, and name.

--json prints an array of objects with the fields id, host, path, cwd, name,
firstMessage, createdAt, updatedAt, state, resetAt and open. name and resetAt
may be null.`,
		Example: `  pi-valet ls
  pi-valet ls --all
  pi-valet ls --all --json | jq -r '.[] | select(.state == "quota") | .path'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return runLs(opts) },
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "list the sessions of every directory")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runLs(opts lsOptions) error {
	all := catalog.List(opts.streams.warn)
	sessions := all
	if !opts.all {
		var err error
		if sessions, err = inThisDir(all); err != nil {
			return err
		}
	}
	switch {
	case opts.json:
		return opts.streams.printJSON(sessionsJSON(sessions))
	case len(all) == 0 && opts.streams.outTTY:
		fmt.Fprintln(opts.streams.err, noSessions)
		return nil
	case len(sessions) == 0 && opts.streams.outTTY:
		fmt.Fprintln(opts.streams.err, "No sessions in this directory. Use --all for those of every directory.")
		return nil
	}
	shortIDs := func() map[string]string { return catalog.ShortIDs(all) }
	return sessionList{sessions: sessions, shortIDs: shortIDs, showDir: opts.all}.print(opts.streams)
}

const noSessions = "No sessions of Pi or OMP were found."
