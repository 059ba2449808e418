// Package resume waits out a closed session's quota, and then runs its stopped turn in a headless host.
//
// The recovery machine decides, as it does in a live host. Its questions about usage go to a host with no session,
// which lives only until they are answered. The session itself is open only while its turn runs.
package resume

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/alert"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/rename"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// Screen shows the user what happens. Its methods may be called from any goroutine.
type Screen interface {
	// Say prints a line that stays.
	Say(line string)
	// Progress is Say for a line that tells no more than Status does.
	Progress(line string)
	// SayOnce is Say for a line that is the same for every session.
	SayOnce(line string)
	// Status shows a line until the next one replaces it.
	Status(line string)
	// Alert writes a notification's escape sequence, if there is a terminal.
	Alert(sequence string)
}

// Options say how to resume.
type Options struct {
	// HostArgs go to the host, and overrule the tools and permissions on record.
	HostArgs host.Args
	// Anyway runs a turn that would be held, under the conditions of this moment.
	Anyway bool
	// Log is set in a background waiter, to the file that has its output.
	Log string
	// OnReply is given the final reply of the stopped turn, and then that of each queued prompt.
	OnReply func(string)
	// AfterTurn is given the host and its session once all of them have succeeded.
	AfterTurn func(context.Context, *headless.Host, *mirror.Mirror)
}

var (
	// ErrGaveUp means that the wait has ended without a retry, for a reason that the Screen has shown.
	ErrGaveUp = errors.New("the turn was not resumed")
	// ErrTakenBack means that a background waiter has left the wait to a person who opened the session.
	ErrTakenBack = errors.New("the session was opened, so its turn waits there")
)

type run struct {
	session index.Session
	opts    Options
	screen  Screen
	stopped stopped
	launch  guards.Launch
	// runner is nil until a host has started once.
	runner *runner.Runner
	hosts
	failedStarts int
	startAfter   time.Time
	// waitsForDirectory means that another turn had it at the last try.
	waitsForDirectory bool
	// questions counts those that the host has yet to answer.
	questions int
	// answers are those that we give the machine ourselves, in place of a host.
	answers []recovery.Event
	// deferred is what was decided for the session while it was closed: the latest effect of each kind.
	deferred map[string]protocol.Effect
	// outcome is how the last run ended, if it has, and leftQueued how many prompts were behind it.
	outcome    recovery.Event
	leftQueued int
}

// Check returns what Run would refuse a session with at once, or nil. It starts no host.
func Check(session index.Session, opts Options) error {
	return (&run{session: session, opts: opts}).prepare()
}

// Run finishes the stopped turn, and the prompts that are queued behind it.
func Run(ctx context.Context, session index.Session, opts Options, screen Screen) (err error) {
	r := &run{session: session, opts: opts, screen: screen, deferred: map[string]protocol.Effect{}}
	// A refusal leaves no file behind, which under sudo the user could not remove. Only a log would hide it.
	if err = r.prepare(); err != nil && opts.Log == "" {
		return err
	}
	commands := &alert.Commands{Failed: screen.Say}
	defer commands.Wait()
	defer func() { r.finish(ctx, commands, err) }()
	if err != nil {
		return err
	}
	r.list(recovery.Outlook{Stage: recovery.WillResume, Note: "once its host has checked the quota"})
	if err := r.openWithoutSession(ctx); err != nil {
		return err
	}
	r.newRunner(commands, r.host.Opened.CanSwitchModel && !opts.HostArgs.Has("--model", "--provider"))
	r.reportFromHost()
	granted := r.launch.Granted(r.stopped.Conditions, r.runner.Conditions())
	if err := r.runner.Check(r.stopped.ID, granted).Err(r.command()); err != nil {
		return err
	}
	screen.Progress(fmt.Sprintf("Waiting to finish %s in %s.", session.Mention(), index.ShortPath(session.Cwd)))
	if n := r.stopped.queued; n > 0 {
		screen.Progress(recovery.IncludesPrompts(n))
	}
	screen.SayOnce("Tools will run unattended, and any dialog will be declined.")
	r.answers = []recovery.Event{runner.FallbackIn(r.stopped.records, r.host.Opened.Model), r.firstEvent(granted)}
	for len(r.answers) > 0 || r.runner.InEpisode() {
		effects, err := r.next(ctx)
		for i := 0; err == nil && i < len(effects); i++ {
			err = r.perform(ctx, effects[i])
		}
		if err != nil {
			return err
		}
	}
	return r.result(ctx)
}

func (r *run) prepare() (err error) {
	if r.session.OpenNow() {
		return errOpen
	}
	if r.stopped, err = readStopped(r.session.Path); err != nil {
		return err
	}
	if err := r.checkDirectory(); err != nil {
		return err
	}
	if err := r.checkSettings(); err != nil {
		return err
	}
	if wait := r.stopped.Saved; wait != nil {
		r.stopped.Conditions = wait.Conditions
	}
	s := r.session
	if r.launch, err = guards.NewLaunch(s.Host, r.stopped.Guards, r.stopped.Model, r.opts.HostArgs, r.opts.Anyway); err != nil {
		return err
	}
	// What a host would allow shows only once one has started.
	now := record.Conditions{Place: guards.PlaceOf(s.Cwd, s.Path)}
	turn := guards.Turn{Kind: s.Host, SessionID: s.ID, FailureID: r.stopped.ID, Conditions: r.launch.Granted(r.stopped.Conditions, now), Copies: s.Copies, MayRunTwice: r.opts.Anyway}
	if err := guards.Check(turn, now).Err(r.command()); err != nil {
		return err
	}
	if err := lease.Open().CheckWritable(); err != nil {
		return fmt.Errorf("cannot mark the session as open while its turn runs: %w; make that folder writable", err)
	}
	_, err = host.Command(s.Host)
	return err
}

func (r *run) command() string { return runner.Command("resume", r.session.Argument()) }

func (r *run) checkDirectory() error {
	if info, err := os.Stat(r.session.Cwd); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's directory, %q, is gone; create it, or open the session from another one", r.session.Cwd)
	}
	return nil
}

// checkSettings refuses a turn that the settings would keep from resuming. One on a model that the user names is not a wait.
func (r *run) checkSettings() error {
	settings, _ := config.LoadQuota(r.session.AgentDir)
	switch {
	case r.opts.HostArgs.Has("--model"):
	case settings.Unusable != "":
		return fmt.Errorf("nothing resumes while %s; `%s` shows the mistake", settings.Unusable, runner.Command("doctor"))
	case !settings.Enabled:
		return errors.New("quota recovery is off: `enabled` is false in quota-auto-continue.json")
	case settings.MaxResumeTokens > 0 && r.stopped.Tokens > settings.MaxResumeTokens:
		return errors.New("the turn would resend more than maxResumeTokens; open the session and type /quota-resume now to retry it")
	}
	return nil
}

func (r *run) newRunner(commands *alert.Commands, canSwitchModel bool) {
	session := recovery.Session{
		Member: ledger.MemberFor(r.session.ID), Mode: recovery.InCommand, CanRetry: true, CanSwitchModel: canSwitchModel, AgentDir: r.session.AgentDir,
		ResumeCommand: r.command(),
	}
	if r.stopped.Saved != nil {
		session.StartedBy, session.StartedByAgent = r.stopped.Saved.StartedBy, r.stopped.Saved.Subagent
	}
	r.runner = runner.New(session, r.session.Path, config.Watch(r.session.AgentDir), commands)
	r.runner.WatchForCopies(r.session.Host, r.session.Path)
	r.runner.Listed.Log, r.runner.Name = r.opts.Log, r.session.Label
	r.runner.Queued = r.stopped.queued
	if r.opts.Anyway {
		r.runner.MayRunTwice = r.stopped.ID
	}
}

// finish closes the host, and sees that an error which the machine knows nothing of reaches someone who is not watching.
func (r *run) finish(ctx context.Context, commands *alert.Commands, err error) {
	_, isHeld := errors.AsType[recovery.HeldError](err)
	unfinished := isHeld || (r.runner != nil && r.runner.InEpisode())
	if r.runner == nil {
		unfinished = r.opts.Log != ""
		r.newRunner(commands, false)
	}
	r.runner.Handle(recovery.Closed{})
	_, wentOn := errors.AsType[changedError](err)
	isOthers := wentOn || errors.Is(err, ErrTakenBack) || errors.Is(err, errHandedOver) || errors.Is(err, errOpen)
	switch outlook := r.runner.Outlook(); {
	case outlook.Stage == recovery.Over:
	case isOthers || r.stopped.ID == "":
		r.list(recovery.Outlook{})
	case outlook.Stage == "":
		r.list(recovery.Outlook{Stage: recovery.Left, ResumeAt: r.session.ResetAt, EndedAt: time.Now()})
	}
	r.closeHost()
	if !unfinished || err == nil || ctx.Err() != nil || isOthers {
		return
	}
	why := "`pi-valet resume` has given up: " + strings.TrimSuffix(text.Line(err.Error()), ".") + "."
	outlook := r.runner.Outlook()
	r.list(recovery.Outlook{Stage: recovery.Over, Ended: recovery.GivenUp, Note: why, EndedAt: time.Now(), Fallback: outlook.Fallback})
	for _, effect := range r.runner.Alert(why) {
		r.screen.Alert(effect.(protocol.Alert).Sequence)
	}
}

// list shows the wait to `pi-valet status` at the times when the runner does not.
func (r *run) list(outlook recovery.Outlook) {
	entry := waitlist.Entry{Session: r.session.ID, File: r.session.Path, Process: proc.Self(), Unattended: true, Log: r.opts.Log, ByAgent: r.session.IsSubagentsTurn()}
	if r.runner != nil {
		entry = r.runner.Listed
	}
	entry.Outlook, entry.FailureID = outlook, r.stopped.ID
	// Without the list, status still finds the wait in the session.
	_ = entry.Save()
}

func (r *run) firstEvent(granted record.Conditions) recovery.Event {
	failure := r.stopped.Failure
	failure.Conditions = granted
	if r.host.Opened.Model != r.launch.UsedModel() {
		// The user has chosen another model, of which the limit says nothing.
		return recovery.Now{Failure: &failure}
	}
	if failure.Saved != nil {
		wait := r.reviveWait(*failure.Saved)
		wait.Conditions, failure.Saved = granted, &wait
	}
	return recovery.Failed{Failure: failure, Reopened: true}
}

// reviveWait undoes a cancellation, and makes a fork's inherited wait its own, since the user has asked for this session.
func (r *run) reviveWait(wait record.Wait) record.Wait {
	if wait.Ended == "" && wait.SessionID == r.session.ID {
		return wait
	}
	if wait.Ended != "" {
		wait.Attempts = 0
	}
	wait.SessionID, wait.Ended = r.session.ID, ""
	// A host that opens the session meanwhile goes by the record.
	if err := rename.AppendWait(r.session, wait); err != nil {
		r.screen.Say("If you open the session, its turn will not wait there, as the wait could not be saved: " + text.Line(err.Error()))
	} else {
		r.stopped.Saved = &wait
	}
	return wait
}

func (r *run) result(ctx context.Context) error {
	failed, isFailure := r.outcome.(recovery.Failed)
	switch {
	case r.runner.Outlook().Ended == recovery.NotSaved:
	case r.runner.Subagents.LeftUnfinished():
		r.screen.Say(recovery.SubagentCutOff)
	case r.outcome == recovery.Succeeded && r.leftQueued == 0:
		if r.opts.AfterTurn != nil {
			r.opts.AfterTurn(ctx, r.host, r.mirror)
		}
		return nil
	case r.outcome == recovery.Aborted:
		return errors.New("the turn was aborted")
	case isFailure && !failed.Waitable() && r.hasSession():
		message, _ := r.mirror.Conversation.Failure()
		return fmt.Errorf("the turn failed: %s", text.Cut(redact.Secrets(text.Line(message.Error)), 500))
	}
	return ErrGaveUp
}
