package resume

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/rename"
)

// next waits for something to happen, and returns what the machine makes of it.
func (r *run) next(ctx context.Context) ([]protocol.Effect, error) {
	if len(r.answers) > 0 {
		answer := r.answers[0]
		r.answers = r.answers[1:]
		return r.runner.Handle(answer), nil
	}
	if r.host != nil && r.questions == 0 && (!r.hasSession() || r.runner.Waiting()) {
		if err := r.closeUntilNeeded(); err != nil {
			return nil, err
		}
	}
	if r.host == nil {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-clock.Alarm(r.runner.WakeAt()):
		}
		if err := r.refresh(); err != nil {
			return nil, err
		}
		return r.runner.Tick(), nil
	}
	event, err := r.host.Next(ctx, time.Now().Add(leasePoll))
	switch {
	case err != nil && ctx.Err() == nil && !r.hasSession():
		// The machine takes a question that goes unanswered for a failed check.
		r.closeHost()
		return nil, nil
	case err != nil:
		return nil, err
	case r.hasSession() && r.othersHaveSession():
		return nil, errHandedOver
	case event == nil:
		return r.runner.Tick(), nil
	}
	meaning := r.translate(event)
	if meaning == recovery.Succeeded {
		reply, err := r.host.LastReply()
		if err != nil {
			return nil, err
		}
		r.opts.OnReply(reply)
	}
	return r.runner.Handle(meaning), nil
}

// translate returns nil for an event that is none of the machine's business.
func (r *run) translate(event protocol.Event) recovery.Event {
	if _, isReport := event.(protocol.GuardsChanged); isReport && !r.hasSession() {
		return nil
	}
	meaning := r.runner.EventFor(event, r.mirror.Observe(event))
	switch event := event.(type) {
	case protocol.Fault:
		r.screen.Say("An error in the extension: " + event.String())
	case protocol.Identified:
		if !r.hasSession() {
			event.ContextTokens = 0
		}
		r.questions--
		return event
	case protocol.UsageFetched, protocol.ModelsDescribed:
		r.questions--
		return meaning
	case protocol.ModelSwitched:
		r.useModel(event.Model)
	case protocol.Entries:
		if tools := r.mirror.Conversation.LastStep().Tools; len(tools) > 0 {
			r.screen.Status("running " + strings.Join(tools, ", "))
		}
	case protocol.Started:
		r.outcome = nil
		r.screen.Status("running")
	case protocol.Settled:
		if r.hasSession() {
			r.outcome, r.leftQueued = meaning, r.runner.Queued
		}
	default:
	}
	if !r.hasSession() {
		return nil
	}
	return meaning
}

// useModel has the hosts from now on start with a model.
func (r *run) useModel(model protocol.Model) {
	r.launch.Provider, r.launch.Model = model.Provider, model.ID
}

func (r *run) perform(ctx context.Context, effect protocol.Effect) error {
	switch effect := effect.(type) {
	case protocol.Notify:
		switch {
		case effect.Text == recovery.KeptAwake:
			r.screen.SayOnce(effect.Text)
		case recovery.IsRoutine(effect):
			r.screen.Progress(effect.Text)
		default:
			r.screen.Say(effect.Text)
		}
	case protocol.Alert:
		r.screen.Alert(effect.Sequence)
	case protocol.Footer:
		if effect.Key == "" && effect.Text != "" {
			r.screen.Status(strings.TrimPrefix(effect.Text, "quota: "))
		}
	case protocol.Append:
		r.sendOnceOpen(effect.CustomType, effect)
		if wait, ok := effect.Data.(record.Wait); ok && wait.Ended != "" && !r.hasSession() {
			// A host that has the session open writes its own.
			if err := rename.AppendWait(r.session, wait); !errors.Is(err, rename.SkipOpen) {
				return err
			}
		} else if saved := r.stopped.Saved; ok && !r.hasSession() && saved != nil && record.Stale(r.stopped.At, saved.ResetAt, wait.ResetAt) {
			// Without the later reset, the session would pass for stale if this process were ended meanwhile.
			_ = rename.AppendWait(r.session, wait)
		}
	case protocol.ReturnToModel:
		r.sendOnceOpen(protocol.Method(effect), effect)
	case protocol.SwitchModel:
		err := r.closeUntilNeeded()
		r.useModel(effect.Model)
		r.answers = append(r.answers, protocol.ModelSwitched(effect))
		return err
	case protocol.Identify:
		return r.ask(ctx, effect, protocol.Identified{Failed: true})
	case protocol.FetchUsage:
		return r.ask(ctx, effect, protocol.UsageFetched{})
	case protocol.DescribeModels:
		return r.ask(ctx, effect, protocol.ModelsDescribed{})
	case protocol.SetQueue, protocol.SaveQueue:
		// Each host is told to keep the queue as it opens the session. What is left when it closes stays on record.
	case protocol.Retry:
		return r.retry(ctx, effect)
	case protocol.Welcome, protocol.Ack, protocol.Complete, protocol.Cancel, protocol.SetName, protocol.HostTitler, protocol.BlockInput,
		protocol.Reload, protocol.ShowNewestWork, protocol.KeepOpen, protocol.ExitNotice, protocol.WatchFile, protocol.Choose, protocol.LendTerminal,
		protocol.SwitchSession, protocol.Paste, protocol.SendPrompt, protocol.ListPlans, protocol.CheckPlan:
		return fmt.Errorf("the recovery machine does not ask for %s", protocol.Method(effect))
	}
	return nil
}

// ask puts a question to a host. If none can be started just now, the machine gets the given answer.
func (r *run) ask(ctx context.Context, question protocol.Effect, otherwise recovery.Event) error {
	err := r.openWithoutSession(ctx)
	if _, mayPass := errors.AsType[startError](err); mayPass {
		r.answers = append(r.answers, otherwise)
		return nil
	}
	if err == nil {
		r.questions++
		r.host.Send(question)
	}
	return err
}

func (r *run) retry(ctx context.Context, request protocol.Retry) error {
	starting, stop := r.untilCancelled(ctx)
	opened, err := r.openSession(starting)
	stop()
	_, mayPass := errors.AsType[startError](err)
	switch {
	case r.runner.Listed.CancelRequested(), errors.Is(err, errDirectoryFreed):
		return r.decline(protocol.Stale)
	case mayPass || (err == nil && !opened):
		return r.decline(protocol.Busy)
	case err != nil:
		return err
	}
	// The host that will run the turn has only now told what it allows, and its start took time.
	if err := r.runner.Check(r.runner.RanUnder()).Err(r.command()); err != nil {
		return err
	}
	for _, kind := range slices.Sorted(maps.Keys(r.deferred)) {
		r.sendOnceOpen(kind, r.deferred[kind])
	}
	if err := r.directory.Announce(r.session.ID, r.session.Mention()); err != nil {
		r.screen.Say("The sessions that are open in its directory cannot be told of the turn: " + text.Line(err.Error()))
	}
	r.outcome = nil
	r.host.Send(protocol.SetQueue{State: protocol.QueueKept, Count: r.runner.Queued})
	r.host.Send(request)
	return nil
}

// decline answers a request for a retry in the host's place.
func (r *run) decline(result protocol.RetryResult) error {
	r.closeHost()
	r.answers = append(r.answers, protocol.Retried{Result: result})
	return nil
}

// sendOnceOpen keeps an effect back while the session is closed.
func (r *run) sendOnceOpen(kind string, effect protocol.Effect) {
	if !r.hasSession() {
		r.deferred[kind] = effect
		return
	}
	delete(r.deferred, kind)
	if entry, ok := effect.(protocol.Append); ok {
		r.mirror.Remember(entry)
	}
	r.host.Send(effect)
}
