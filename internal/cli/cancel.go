package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/cli/status"
	"github.com/pi-valet/pi-valet/internal/recovery"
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

In an open session, its own host writes the cancellation. A cancelled turn can
still be run with pi-valet resume SESSION, or /quota-resume now.`,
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
	now := time.Now()
	sessions, err := resolveAll(opts.sessions)
	if err != nil {
		// A session with no file is known only by its wait.
		sessions = slices.DeleteFunc(status.WithUnsaved(index.List(opts.streams.warn), now), func(s index.Session) bool {
			return opts.sessions[0] == "" || !strings.HasPrefix(s.ID, opts.sessions[0])
		})
		if len(opts.sessions) > 1 || len(sessions) != 1 || sessions[0].Path != "" {
			return err
		}
		err = nil
	}
	if opts.all {
		entries := waitlist.Read(now)
		sessions = slices.DeleteFunc(status.WithUnsaved(index.List(opts.streams.warn), now), func(s index.Session) bool {
			return !s.Waiting(now) && !slices.ContainsFunc(entries, func(e waitlist.Entry) bool { return e.Stage != recovery.Over && cmp.Or(e.Parent, e.Session) == s.ID })
		})
		if len(sessions) == 0 {
			fmt.Fprintln(opts.streams.err, "No session is waiting.")
		}
	}
	results := make([]error, len(sessions))
	var cancelling sync.WaitGroup
	for i, s := range sessions {
		cancelling.Go(func() { results[i] = resume.Cancel(ctx, s) })
	}
	cancelling.Wait()
	for i, s := range sessions {
		if results[i] != nil {
			opts.streams.warn(fmt.Errorf("%s: %w", called(s), results[i]))
			err = exitCode(1)
			continue
		}
		fmt.Fprintln(opts.streams.out, "Cancelled:", called(s))
		if resume.IsRunning(s.ID) {
			fmt.Fprintln(opts.streams.err, "Its turn is running, and goes on until it ends or hits a limit. To stop it now, do so in the session.")
		}
	}
	return cmp.Or(ctx.Err(), err)
}
