package backfill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/naming/prompt"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/rename"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

const (
	mostAtOnce = 4
	// mostFailures in a row mean that the fault is with the model or the host, so asking stops.
	mostFailures = 8
)

// batch is the sessions that go through one host, and so use its logins.
type batch struct {
	kind     host.Kind
	agentDir string
	tasks    []task
}

// byLogin gives each session to its own host, or to the preferred one that is installed if its own is not.
func byLogin(tasks []task) []batch {
	installed := slices.DeleteFunc(host.Kinds(), func(kind host.Kind) bool {
		_, err := host.Command(kind)
		return err != nil
	})
	var batches []batch
	for _, t := range tasks {
		kind, agentDir := t.session.Host, t.session.AgentDir
		if len(installed) > 0 && !slices.Contains(installed, kind) {
			kind = installed[0]
			agentDir, _ = host.AgentDir(kind)
		}
		i := slices.IndexFunc(batches, func(b batch) bool { return b.kind == kind && b.agentDir == agentDir })
		if i < 0 {
			i, batches = len(batches), append(batches, batch{kind: kind, agentDir: agentDir})
		}
		batches[i].tasks = append(batches[i].tasks, t)
	}
	return batches
}

type request struct {
	task
	id       int
	deadline time.Time
}

// asker puts a batch's questions to its host, a few at a time.
type asker struct {
	*Work
	host     connection
	queue    []task
	inFlight []request
	atOnce   int
	lastID   int
	failures int
	// stop is why no more is asked. The requests under way still end.
	stop error
}

func (w *Work) ask(ctx context.Context, b batch) error {
	h, err := headless.Start(ctx, headless.Options{Kind: b.kind, AgentDir: b.agentDir, Args: []string{"--no-session"}})
	if err != nil {
		return fmt.Errorf("%w\n--local names sessions without a host", err)
	}
	defer h.Close()
	if h.Opened.Lacks(protocol.AskModel) {
		return fmt.Errorf("this release of %s gives pi-valet no way to ask a model\n--local names sessions without one", b.kind)
	}
	return w.askThrough(ctx, h, b.tasks)
}

func (w *Work) askThrough(ctx context.Context, h connection, tasks []task) error {
	a := &asker{Work: w, host: h, queue: tasks, atOnce: mostAtOnce}
	for a.fill(); len(a.inFlight) > 0; a.fill() {
		first := slices.MinFunc(a.inFlight, func(x, y request) int { return x.deadline.Compare(y.deadline) })
		event, err := h.Next(ctx, first.deadline)
		if err != nil {
			return err
		}
		if reply, ok := event.(protocol.Completed); ok {
			a.answered(reply)
		} else if !time.Now().Before(first.deadline) {
			a.timedOut(first)
		}
	}
	return a.stop
}

func (a *asker) fill() {
	for a.stop == nil && len(a.queue) > 0 && len(a.inFlight) < a.atOnce {
		a.lastID++
		r := request{task: a.queue[0], id: a.lastID}
		r.deadline = time.Now().Add(r.question.Timeout())
		a.queue, a.inFlight = a.queue[1:], append(a.inFlight, r)
		a.host.Send(r.question.Effect(r.id))
	}
}

// timedOut first tries the requests one at a time: a model on the user's own machine may have kept them in a queue.
func (a *asker) timedOut(first request) {
	if len(a.inFlight) == 1 {
		a.host.Send(protocol.Cancel{ID: first.id})
		a.answered(protocol.Completed{ID: first.id, Model: first.question.Models[0], Error: first.question.TimedOut()})
		return
	}
	for _, r := range slices.Backward(a.inFlight) {
		a.host.Send(protocol.Cancel{ID: r.id})
		a.queue = slices.Insert(a.queue, 0, r.task)
	}
	a.inFlight, a.atOnce = nil, 1
}

func (a *asker) answered(reply protocol.Completed) {
	i := slices.IndexFunc(a.inFlight, func(r request) bool { return r.id == reply.ID })
	if i < 0 {
		return
	}
	t := a.inFlight[i].task
	a.inFlight = slices.Delete(a.inFlight, i, i+1)
	outcome := t.question.Answer(reply)
	if reply.Error != "" {
		a.failed(t, reply, outcome.Reason)
		return
	}
	a.failures = 0
	switch {
	case outcome.Kind == prompt.Again:
		a.queue = slices.Insert(a.queue, 0, t)
	case outcome.Kind == prompt.Named:
		a.apply(t, outcome.Title, false, "")
	case a.opts.Stale && outcome.Kind == prompt.Failed:
		a.report.Done(Result{Session: t.session, Err: errors.New(outcome.Reason)})
	case a.opts.Stale:
		a.write(t, t.old.Name, t.known.Title, t.known.Local, "")
	case outcome.Kind == prompt.Failed && t.local != (title.Title{}):
		a.apply(t, t.local, true, outcome.Reason)
	default:
		a.report.Done(Result{Session: t.session, Err: skipNoTask})
	}
}

// failed leaves the session as it is, since a local title would keep the next run from asking again.
func (a *asker) failed(t task, reply protocol.Completed, reason string) {
	if reply.Model == (protocol.Model{}) {
		a.noModel(t)
		return
	}
	now := time.Now()
	cause := failure.Read(failure.Failure{Provider: reply.Model.Provider, Text: reply.Error, At: now})
	switch {
	case cause.Kind == failure.Window && cause.ResetAt.IsZero():
		a.stop = fmt.Errorf("the quota of %s is used up", reply.Model)
	case cause.Kind == failure.Window:
		a.stop = fmt.Errorf("the quota of %s is used up until %s", reply.Model, text.Clock(cause.ResetAt, now))
	case cause.Kind.Incurable():
		a.stop = fmt.Errorf("%s refuses: %s", reply.Model, cause.Kind.Describe())
	default:
		a.report.Done(Result{Session: t.session, Err: errors.New(reason)})
		if a.failures++; a.failures == mostFailures {
			a.stop = fmt.Errorf("%d requests in a row have failed", mostFailures)
		}
	}
}

func (a *asker) noModel(t task) {
	model := t.question.Models[0]
	if a.opts.Model != "" {
		a.stop = fmt.Errorf("the host does not know %s, or has no login for it", model)
		return
	}
	// No other model is asked: the session may have been kept from it on purpose.
	a.report.Done(Result{Session: t.session, Err: rename.Skip(fmt.Sprintf("the host cannot use its model, %s; give --model or --local", model))})
}
