package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/naming/backfill"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
)

type resumeOptions struct {
	streams                       *streams
	sessions, hostArgs            []string
	last, all, background, anyway bool
	// log is set in the process that --background starts.
	log string
}

func newResumeCommand(streams *streams) *cobra.Command {
	opts := resumeOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "resume {SESSION... | --last | --all} [-- HOST ARGS]",
		Short: "Wait for closed sessions' quota, then finish their turns",
		Long: `Wait until the quota that stopped a closed session is back, then run the stopped
turn to its end in a headless host, in the session's directory, with no message
added. Its tools run unattended, and dialogs are declined. On a new limit it
waits again. Prompts that were queued behind the turn then run in order.
Ctrl-C stops it, and the wait stands.

The turn runs with the tools, -e extensions, trust, approval mode and model that
it had. Where one cannot be restored, resume refuses and names the host arguments
to give. Those after -- overrule what is on record.

A turn is held if it would run on another git branch, as another user, with other
project extensions, or in a copy of its session. resume then says what differs,
and --anyway runs it all the same. Nothing runs a turn that cannot be saved.

It never opens a session that is open elsewhere. If you open one while its turn
runs, finished work is kept, the step in progress is aborted, and you take over.

Each final reply goes to standard output, and all else to standard error. With
several sessions or --all, each reply comes under a line with its session's id
and name, and turns in one directory run one after another. It exits with 0 only
if every turn succeeded.`,
		Example: `  pi -p "Port the tests to vitest" || pi-valet resume --last
  pi-valet resume --all --background
  pi-valet resume 019a3f2c -- --tools read,grep`,
		ValidArgsFunction: completeSessionsThat(func(s index.Session) bool { return s.State == index.Quota && !s.Open && !s.CarriedOn }),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, opts.hostArgs = args[:dash], args[dash:]
			}
			if opts.last && opts.all {
				return usageError{errors.New("give --last or --all, not both")}
			}
			if opts.sessions = args; (len(args) > 0) == (opts.last || opts.all) {
				return usageError{errors.New("give sessions, --last or --all; `pi-valet status` lists those that wait")}
			}
			return interruptible(func(ctx context.Context) error { return runResume(ctx, opts) })
		},
	}
	cmd.Flags().BoolVar(&opts.last, "last", false, "take the closed session of this directory that a quota has just stopped, within the last 10 minutes")
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "take every closed session that waits, in every directory")
	cmd.Flags().BoolVar(&opts.background, "background", false, "return at once, and go on in the background with a log")
	cmd.Flags().BoolVar(&opts.anyway, "anyway", false, "run a turn that is held, under the conditions of this moment")
	cmd.Flags().StringVar(&opts.log, resume.DetachedFlag, "", "")
	cmd.Flags().Lookup(resume.DetachedFlag).Hidden = true
	return cmd
}

func runResume(ctx context.Context, opts resumeOptions) error {
	screen := &console{streams: opts.streams}
	sessions, err := opts.choose(screen)
	switch {
	case err != nil:
		return err
	case len(sessions) == 0:
		screen.Say("No closed session is waiting.")
		return nil
	case opts.background:
		return opts.detach(sessions, screen)
	case opts.all || len(opts.sessions) > 1 || opts.log != "":
		return opts.resumeMany(ctx, sessions, screen)
	}
	err = opts.resumeOne(ctx, sessions[0], screen, func(reply string) { screen.print(opts.streams.out, reply) })
	screen.Status("")
	if errors.Is(err, resume.ErrGaveUp) {
		return exitCode(1)
	}
	return err
}

func (opts resumeOptions) optionsFor(s index.Session) resume.Options {
	// Without a working directory, relative paths are left to the host.
	dir, _ := os.Getwd()
	// A copy of a session runs only if it is asked for by name.
	return resume.Options{HostArgs: host.ParseArgs(s.Host, opts.hostArgs, dir), Log: opts.log, Anyway: opts.anyway && (!opts.all || len(s.Copies) == 0)}
}

// resumeOne gives show each final reply, safe to print.
func (opts resumeOptions) resumeOne(ctx context.Context, s index.Session, screen resume.Screen, show func(string)) error {
	options := opts.optionsFor(s)
	options.OnReply = func(reply string) { show(redact.Secrets(text.Verbatim(reply))) }
	options.AfterTurn = func(ctx context.Context, h *headless.Host, seen *mirror.Mirror) {
		backfill.RefreshName(ctx, h, seen, s.AgentDir, func(notice protocol.Notify) {
			if notice.Level == "info" {
				screen.Progress(notice.Text)
			} else {
				screen.Say(notice.Text)
			}
		})
	}
	return resume.Run(ctx, s, options, screen)
}

func (opts resumeOptions) choose(screen *console) ([]index.Session, error) {
	switch {
	case opts.all:
		var sessions []index.Session
		for _, w := range waitlist.Load(index.List(opts.streams.warn), time.Now()).Waiting() {
			if w.Listed.IsWaiting() || w.Open {
				screen.Say(called(w.Session) + ": left to the process that has it.")
			} else {
				sessions = append(sessions, w.Session)
			}
		}
		return sessions, nil
	case opts.last:
		sessions, err := inThisDir(index.List(opts.streams.warn))
		if err != nil {
			return nil, err
		}
		last, err := resume.Last(sessions, proc.Lineage(os.Getpid()), time.Now())
		return []index.Session{last}, err
	}
	return resolveAll(opts.sessions)
}

// detach refuses here what the background process would, where nobody would see it.
func (opts resumeOptions) detach(sessions []index.Session, screen *console) (result error) {
	var files []string
	list := waitlist.Load(nil, time.Now())
	for _, s := range sessions {
		if err := resume.CheckDetach(list, s, opts.optionsFor(s)); err != nil {
			screen.Say(fmt.Sprintf("%s: %v", called(s), err))
			result = exitCode(1)
		} else {
			files = append(files, s.Path)
		}
	}
	if len(files) == 0 {
		return result
	}
	log, err := resume.Detach(append(files, fmt.Sprint("--anyway=", opts.anyway)), opts.hostArgs, os.Environ())
	if err != nil {
		return err
	}
	screen.Say(fmt.Sprintf("Waiting for %s in the background; tools will run unattended.\nLog: %s", text.Count(len(files), "session"), tilde(log)))
	if !program.CanDetach() {
		screen.Say(recovery.EndsWithLogin)
	}
	screen.Say(fmt.Sprintf("`%s` shows how it goes, and `%s` ends the wait.", runner.Command("status"), runner.Command("cancel", "--all")))
	return result
}
