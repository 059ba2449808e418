// Package survey asks every installed host for the usage of all its logins, for `pi-valet usage`.
package survey

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const listTimeout = 45 * time.Second

// run is what the hosts of one survey share.
type run struct {
	only  plans.Plan
	began time.Time

	mu sync.Mutex
	// store is shared so that all the answers are in one ledger even where its file cannot be written.
	store    ledger.Store
	results  []usage.Result
	problems []error
}

// Run starts the hosts side by side, with no session and no model request. With a plan, only that one is asked about.
// The problems are those of hosts that could not be asked, or not about all their logins.
func Run(ctx context.Context, only plans.Plan) (logins []usage.Login, problems []error) {
	r := &run{only: only, began: time.Now().Round(0)}
	var absent []error
	var hosts sync.WaitGroup
	kinds := host.Kinds()
	for _, kind := range kinds {
		if _, err := host.Command(kind); err != nil {
			absent = append(absent, err)
			continue
		}
		for _, agentDir := range host.AgentDirs(kind) {
			hosts.Go(func() {
				if err := r.ask(ctx, kind, agentDir); err != nil {
					r.complain(fmt.Errorf("cannot check the logins in %s: %w", agentDir, err))
				}
			})
		}
	}
	hosts.Wait()
	if len(absent) == len(kinds) {
		return nil, absent
	}
	r.store.Update(func(shared ledger.Ledger, now time.Time) { logins = usage.LoginsIn(shared, r.results, now) })
	return logins, r.problems
}

func (r *run) complain(problem error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems = append(r.problems, problem)
}

func (r *run) ask(ctx context.Context, kind host.Kind, agentDir string) error {
	// A host that has never been run has no login, and would make its folders now.
	if _, err := os.Stat(agentDir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	h, err := headless.Start(ctx, headless.Options{Kind: kind, AgentDir: agentDir, Args: []string{"--no-session"}})
	if headless.LacksLogin(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer h.Close()
	for _, missing := range h.Opened.Missing {
		switch lack := fmt.Errorf("this release of %s lacks %s", kind, missing.Call); missing.Ability {
		case protocol.ReadSession, protocol.ReadLogin:
			return lack
		case protocol.ReadAllLogins:
			r.complain(fmt.Errorf("%w, so some of its logins may be missing", lack))
		default:
		}
	}
	listed, err := listPlans(ctx, h)
	if err != nil {
		return err
	}
	s := usage.NewSurvey(ledger.MemberFor(fmt.Sprint("usage through ", h.Hello.PID)), listed, r.only, r.began)
	for event := protocol.Event(nil); err == nil; {
		effects, wakeAt := r.step(s, event)
		if s.Done() {
			break
		}
		for _, effect := range effects {
			h.Send(effect)
		}
		event, err = h.Next(ctx, wakeAt)
	}
	return err
}

func (r *run) step(s *usage.Survey, event protocol.Event) (effects []protocol.Effect, wakeAt time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store.Update(func(shared ledger.Ledger, now time.Time) { effects, wakeAt = s.Step(event, shared, now) })
	r.results, s.Results = append(r.results, s.Results...), nil
	return effects, wakeAt
}

func listPlans(ctx context.Context, h *headless.Host) ([]protocol.UsableModel, error) {
	h.Send(protocol.ListPlans{})
	for deadline := time.Now().Add(listTimeout); time.Now().Before(deadline); {
		event, err := h.Next(ctx, deadline)
		if listed, ok := event.(protocol.PlansListed); ok || err != nil {
			return listed.Models, err
		}
	}
	return nil, errors.New("the host did not list its logins in time")
}
