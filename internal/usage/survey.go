package usage

import (
	"maps"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Survey checks every subscription login of one host, side by side. It is pure, and has a Machine for each
// provider, so its answers land in the ledger exactly where those of a waiting session would.
type Survey struct {
	host string
	// since is the earliest that another process's check may have begun and still stand in for ours.
	since    time.Time
	machines map[string]*Machine
	// Results are the providers that are done with.
	Results []Result
}

// Result is where a provider's usage is in the ledger, or why the host could not name its login.
type Result struct {
	Plan    plans.Plan
	Host    string
	Account string
	Error   string
}

// NewSurvey takes the host's answer to ListPlans. With a plan, only that one is checked.
func NewSurvey(member ledger.Member, listed []protocol.UsableModel, only plans.Plan, since time.Time) *Survey {
	s := &Survey{since: since, machines: map[string]*Machine{}}
	for _, usable := range listed {
		model := usable.Login.Model
		if s.host = usable.Login.Host; only == "" || plans.OfProvider(model.Provider) == only {
			s.machines[model.Provider] = New(member)
			s.machines[model.Provider].Watch(model)
		}
	}
	return s
}

// Done reports whether every login has its result.
func (s *Survey) Done() bool { return len(s.machines) == 0 }

// Step takes an event from the host, or nil when wakeAt has come.
func (s *Survey) Step(event protocol.Event, shared ledger.Ledger, now time.Time) (effects []protocol.Effect, wakeAt time.Time) {
	for _, provider := range slices.Sorted(maps.Keys(s.machines)) {
		m := s.machines[provider]
		m.Begin(now, shared)
		if login, ok := event.(protocol.Identified); ok && login.Model.Provider == provider {
			m.Identified(login)
		} else if fetched, ok := event.(protocol.UsageFetched); ok && fetched.Model.Provider == provider {
			m.Fetched(fetched)
		}
		m.Expire()
		if s.advance(provider, m) {
			delete(s.machines, provider)
			continue
		}
		questions, at := m.End()
		effects, wakeAt = append(effects, questions...), clock.Earliest(wakeAt, at)
	}
	return effects, wakeAt
}

// advance reports whether a provider is done with.
func (s *Survey) advance(provider string, m *Machine) bool {
	switch {
	case m.LacksToken():
		s.Results = append(s.Results, Result{Plan: plans.OfProvider(provider), Host: s.host, Error: "the host has " + m.tokenAdvice()})
	case m.login.Account == "" || m.Asking():
		m.FreshLogin()
		return false
	case m.source.Plan == "":
	case m.CanCheck() && m.Account().CheckedAt.Before(s.since):
		m.Check()
		return false
	default:
		s.Results = append(s.Results, Result{Plan: m.source.Plan, Host: s.host, Account: m.login.Account})
	}
	return true
}

// LoginsIn returns the logins that surveys came upon, whether or not they answered.
func LoginsIn(shared ledger.Ledger, results []Result, now time.Time) []Login {
	var logins []Login
	for _, r := range results {
		found := loginsOf(shared, shared.Find(r.Account))
		if r.Error != "" || found == nil {
			found = []Login{{Hash: r.Account, Figures: ledger.Figures{Error: r.Error}, At: now}}
		}
		for _, l := range found {
			l.Plan, l.Hosts = r.Plan, []string{r.Host}
			logins = append(logins, l)
		}
	}
	return labelled(logins)
}
