package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

type cancelOptions struct {
	streams  *streams
	sessions []string
	all      bool
}

func newCancelCommand(streams *streams) *cobra.Command {
	opts := cancelOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "cancel {SESSION... | --all}",
		Short: "End the wait of a stopped turn",
		Long: `End the waits of the given sessions, or of all, so that their turns do not resume
by themselves. This covers their subagents and background waiters. A turn that is
running again already is not stopped, but will not wait at its next limit.

It succeeds only once the cancellation is in the session's file. In an open
session, its own host writes that. A cancelled turn can still be run with
pi-valet resume SESSION, or /quota-resume now.`,
		Example: `  pi-valet cancel 019a3f2c
  pi-valet cancel --all`,
		ValidArgsFunction: completeSessionsThat(func(s index.Session) bool { return s.Waiting(time.Now()) }),
		RunE: func(_ *cobra.Command, args []string) error {
			if opts.sessions = args; opts.all == (len(args) > 0) {
				return usageError{errors.New("give sessions, or --all; `pi-valet status` lists those that wait")}
			}
			return interruptible(func(ctx context.Context) error { return runCancel(ctx, opts) })
		},
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "cancel every wait, in every directory")
	return cmd
}

func runCancel(ctx context.Context, opts cancelOptions) error {
	sessions, err := opts.choose()
	if err != nil {
		return err
	}
	if len(sessions) == 0 {
		fmt.Fprintln(opts.streams.err, "No session is waiting.")
	}
	for _, c := range resume.Cancel(ctx, sessions) {
		if c.Err != nil {
			opts.streams.warn(fmt.Errorf("%s: %w", called(c.Session), c.Err))
			err = exitCode(1)
			continue
		}
		fmt.Fprintln(opts.streams.out, "Cancelled:", called(c.Session))
		if c.StillRuns {
			fmt.Fprintln(opts.streams.err, stillRuns)
		}
	}
	return cmp.Or(ctx.Err(), err)
}

const stillRuns = "Its turn is running, and goes on until it ends or hits a limit. To stop it now, do so in the session, or open that if it is closed."

func (opts cancelOptions) choose() ([]index.Session, error) {
	sessions, err := resolveAll(opts.sessions)
	if err == nil && !opts.all {
		return sessions, nil
	}
	sessions = waitlist.Load(index.List(opts.streams.warn), time.Now()).Unfinished()
	if opts.all {
		return sessions, nil
	}
	// A session with no file is known only by its wait.
	sessions = slices.DeleteFunc(sessions, func(s index.Session) bool { return s.Path != "" || !strings.HasPrefix(s.ID, opts.sessions[0]) })
	if len(opts.sessions) > 1 || opts.sessions[0] == "" || len(sessions) != 1 {
		return nil, err
	}
	return sessions, nil
}
