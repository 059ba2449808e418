package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/redact"
	"github.com/pi-valet/pi-valet/internal/resume"
	"github.com/pi-valet/pi-valet/internal/text"
)

type resumeOptions struct {
	streams  *streams
	session  string
	last     bool
	hostArgs []string
}

func newResumeCommand(streams *streams) *cobra.Command {
	opts := resumeOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "resume {SESSION | --last} [-- HOST ARGS]",
		Short: "Wait for a closed session's quota, then finish its turn",
		Long: `Wait until the quota that stopped a closed session is back, then run the stopped
turn to its end in a headless host, in the session's directory, with no message
added. Its tools run unattended, and dialogs are declined. On a new limit it
waits again.

The turn runs with the tools, -e extensions, trust, approval mode and model that
it had. Where one cannot be restored, resume refuses and names the host arguments
to give. Those after -- overrule what is on record.

It never opens a session that is open elsewhere. If you open one while its turn
runs, finished work is kept, the step in progress is aborted, and you take over.

The final reply goes to standard output, and all else to standard error. It exits
with 0 only if the turn succeeded.`,
		Example: `  pi -p "Port the tests to vitest" || pi-valet resume --last
  pi-valet resume 019a3f2c
  pi-valet resume 019a3f2c -- --tools read,grep`,
		ValidArgsFunction: completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, opts.hostArgs = args[:dash], args[dash:]
			}
			switch {
			case len(args) == 1 && !opts.last:
				opts.session = args[0]
			case len(args) > 0 || !opts.last:
				return usageError{errors.New("give one session, or --last; `pi-valet status` lists those that wait")}
			}
			return interruptible(func(ctx context.Context) error { return runResume(ctx, opts) })
		},
	}
	cmd.Flags().BoolVar(&opts.last, "last", false, "take this directory's newest closed session, if a quota stopped it in the last 10 minutes")
	return cmd
}

func runResume(ctx context.Context, opts resumeOptions) error {
	session, err := opts.choose()
	if err != nil {
		return err
	}
	screen := &console{streams: opts.streams}
	// Without a working directory, relative paths are left to the host.
	dir, _ := os.Getwd()
	reply, err := resume.Run(ctx, session, host.ParseArgs(session.Host, opts.hostArgs, dir), screen)
	screen.Status("")
	switch {
	case errors.Is(err, resume.ErrGaveUp):
		return exitCode(1)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintln(opts.streams.out, redact.Secrets(text.Verbatim(reply)))
	return err
}

func (opts resumeOptions) choose() (catalog.Session, error) {
	if !opts.last {
		return catalog.Resolve(opts.session)
	}
	sessions, err := inThisDir(catalog.List(opts.streams.warn))
	if err != nil {
		return catalog.Session{}, err
	}
	return resume.Last(sessions, time.Now())
}
