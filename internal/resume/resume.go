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
	"time"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/engine"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/redact"
	"github.com/pi-valet/pi-valet/internal/text"
)

// Screen shows the user what happens. Its methods may be called from any goroutine.
type Screen interface {
	// Say prints a line that stays.
	Say(line string)
	// Status shows a line until the next one replaces it.
	Status(line string)
}

// ErrGaveUp means that the wait has ended without a retry, for a reason that the Screen has shown.
var ErrGaveUp = errors.New("the turn was not resumed")

type run struct {
	session catalog.Session
	screen  Screen
	stopped stopped
	guards  guards
	watcher *engine.Watcher
	hosts
	// asking is set while the machine waits for the host's word on the login or its usage.
	asking bool
	// unwritten is the latest record of the wait that was decided while the session was closed.
	unwritten *protocol.Append
	// outcome is how the last run ended, if it has: one of the machine's events.
	outcome any
}

// Run returns the turn's final reply. The given arguments go to the host, and overrule the guards on record.
func Run(ctx context.Context, session catalog.Session, given host.Args, screen Screen) (string, error) {
	r := &run{session: session, screen: screen}
	if err := r.prepare(given); err != nil {
		return "", err
	}
	defer r.closeHost()
	defer r.watcher.Handle(recovery.Closed{})
	if err := r.openProbe(ctx); err != nil {
		return "", err
	}
	screen.Say(fmt.Sprintf("Resuming %q in %s.", text.Cut(session.Label(), 60), session.Cwd))
	screen.Say("Its tools will run unattended, and any dialog will be declined. Ctrl-C stops.")
	if err := r.step(ctx, r.firstEvent()); err != nil {
		return "", err
	}
	for r.watcher.Pending() {
		event, err := r.next(ctx)
		if err == nil && event != nil {
			err = r.step(ctx, event)
		}
		if err != nil {
			return "", err
		}
	}
	return r.result()
}

func (r *run) prepare(given host.Args) (err error) {
	if r.session.OpenNow() {
		return errOpen
	}
	if r.stopped, err = readStopped(r.session.Path); err != nil {
		return err
	}
	if info, err := os.Stat(r.session.Cwd); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's directory, %q, is gone; create it, or open the session from another one", r.session.Cwd)
	}
	if wait := r.stopped.Saved; wait != nil {
		r.stopped.Guards = wait.Guards
	}
	if r.guards, err = planGuards(r.session.Host, r.stopped.Guards, r.stopped.Model, given); err != nil {
		return err
	}
	member := ledger.Member{Session: r.session.ID, PID: os.Getpid()}
	session := recovery.Session{Member: member, Setting: recovery.InCommand, CanRetry: true}
	r.watcher = engine.NewWatcher(session, engine.NewSettings(r.session.AgentDir))
	return nil
}

func (r *run) firstEvent() any {
	failure := r.stopped.Failure
	failure.Guards = r.liveGuards(r.host.Opened.Guards)
	if r.host.Opened.Model != r.guards.model() {
		// The user has chosen another model, of which the limit says nothing.
		return recovery.Now{Failure: &failure}
	}
	if failure.Saved != nil {
		// Asking for this session outranks a cancellation, and makes a fork's inherited wait its own.
		wait := *failure.Saved
		if wait.Ended != "" {
			wait.Attempts = 0
		}
		wait.SessionID, wait.Ended = r.session.ID, ""
		failure.Saved = &wait
	}
	return recovery.Failed{Failure: failure, Reopened: true}
}

// next returns the machine's next event, or nil if what happened is none of its business.
func (r *run) next(ctx context.Context) (any, error) {
	if r.host != nil && !r.asking && (!r.hasSession() || r.outcome != nil) {
		if err := r.leave(); err != nil {
			return nil, err
		}
	}
	if r.host == nil {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-engine.Alarm(r.watcher.WakeAt()):
			return recovery.Tick{}, r.refresh()
		}
	}
	event, err := r.host.Next(ctx, time.Now().Add(leasePoll))
	switch wakeAt := r.watcher.WakeAt(); {
	case err != nil:
		return nil, err
	case r.personArrived():
		return nil, errHandedOver
	case event != nil:
		return r.translate(event), nil
	case !wakeAt.IsZero() && !time.Now().Before(wakeAt):
		return recovery.Tick{}, nil
	}
	return nil, nil
}

func (r *run) translate(event protocol.Event) any {
	switch event := event.(type) {
	case protocol.Identified:
		r.asking = false
		if !r.hasSession() {
			event.ContextTokens = 0
		}
		return event
	case protocol.UsageFetched:
		r.asking = false
		return event
	}
	if !r.hasSession() {
		return nil
	}
	switch event := event.(type) {
	case protocol.Entries:
		if r.host.Mirror.Add(event).Progressed && !event.Replay {
			return recovery.Progressed{}
		}
	case protocol.Started:
		r.outcome = nil
		return event
	case protocol.Settled:
		r.outcome = r.host.Mirror.Outcome(event, r.liveGuards(event.Guards))
		return r.outcome
	case protocol.Output, protocol.Retried:
		return event
	}
	return nil
}

func (r *run) step(ctx context.Context, event any) error {
	for _, effect := range r.watcher.Handle(event) {
		if err := r.perform(ctx, effect); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) perform(ctx context.Context, effect protocol.Effect) error {
	switch effect := effect.(type) {
	case protocol.Notify:
		r.screen.Say(effect.Text)
	case protocol.Footer:
		r.screen.Status(effect.Text)
	case protocol.Append:
		r.unwritten = &effect
		r.writeRecord()
	case protocol.Identify, protocol.FetchUsage:
		if err := r.openProbe(ctx); err != nil {
			return err
		}
		r.asking = true
		r.host.Send(effect)
	case protocol.Retry:
		if err := r.openSession(ctx); err != nil {
			return err
		}
		r.writeRecord()
		r.outcome = nil
		r.host.Send(effect)
	}
	return nil
}

// writeRecord does nothing while the session is closed.
func (r *run) writeRecord() {
	if r.unwritten != nil && r.hasSession() {
		r.host.Mirror.Remember(*r.unwritten)
		r.host.Send(*r.unwritten)
		r.unwritten = nil
	}
}

func (r *run) result() (string, error) {
	switch outcome := r.outcome.(type) {
	case recovery.Ended:
		if outcome == recovery.Succeeded {
			return r.host.LastReply()
		}
		return "", errors.New("the turn was aborted")
	case recovery.Failed:
		if !outcome.Waitable() && r.hasSession() {
			message, _ := r.host.Mirror.Conversation.Failure()
			return "", fmt.Errorf("the turn failed: %s", text.Cut(redact.Secrets(text.Line(message.Error)), 500))
		}
	}
	return "", ErrGaveUp
}
