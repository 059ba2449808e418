package ledger

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Account is one login, or all the logins that a host rotates among.
type Account struct {
	Plan plans.Plan `json:"plan,omitempty"`
	// Hosts are the kinds of host that have been seen with this login.
	Hosts []string `json:"hosts,omitempty"`
	// Aliases are the other hashes that stand for it.
	Aliases []string `json:"aliases,omitempty"`
	// Temporary means that the account is known only by a token that will be replaced.
	Temporary bool      `json:"temporary,omitempty"`
	Figures   []Figures `json:"figures,omitempty"`
	// LastModel gave the last response that had figures.
	LastModel protocol.Model `json:"lastModel,omitzero"`
	// RefusedAt is when a turn last stopped on its quota, which outdates the figures from before.
	RefusedAt time.Time `json:"refusedAt,omitzero"`
	// Stop is what that turn's error said.
	Stop Stop `json:"stop,omitzero"`

	// Usages are the last good replies, one for each login, asked for at UsageAt. A wait resumes on these alone,
	// so they are kept apart from Figures, which responses overwrite.
	Usages  []plans.Usage `json:"usages,omitempty"`
	UsageAt time.Time     `json:"usageAt,omitzero"`
	// CheckedAt is when the last finished check began, good or not.
	CheckedAt time.Time `json:"checkedAt,omitzero"`
	// Error says why that check told nothing, and Offline that it got no answer at all.
	Error   string `json:"error,omitempty"`
	Offline bool   `json:"offline,omitempty"`
	// Failures counts the checks in a row that have failed in that way.
	Failures int `json:"failures,omitempty"`
	// Timeouts counts those in a row that went unanswered until their time was up.
	Timeouts int `json:"timeouts,omitempty"`
	// Overdue counts the checks in a row that showed a full window past its reset.
	Overdue int `json:"overdue,omitempty"`

	// Checker is asking the provider now.
	Checker Claim `json:"checker,omitzero"`
	// Retrying is held by the session that resumed last, until it has had its head start.
	Retrying Claim    `json:"turn,omitzero"`
	Refusal  Refusal  `json:"refusal,omitzero"`
	Waiters  []Waiter `json:"waiters,omitempty"`
}

// Stop is a refusal of a model. Until is zero if it stated no reset.
type Stop struct {
	Model protocol.Model `json:"model"`
	Until time.Time      `json:"until,omitzero"`
}

// RecordStop enters a turn that its quota has stopped, unless a later one is known.
func (a *Account) RecordStop(at time.Time, model protocol.Model, until time.Time) {
	if at.After(a.RefusedAt) {
		a.RefusedAt, a.Stop = at, Stop{model, until}
	}
}

// Verdict is what the last good replies say of a model: available if any login is, or else the earliest reset.
func (a *Account) Verdict(model string) plans.Verdict {
	var best plans.Verdict
	for i, usage := range a.Usages {
		if v := usage.For(model); i == 0 || better(v, best) {
			best = v
		}
	}
	return best
}

func better(v, than plans.Verdict) bool {
	order := []plans.Availability{plans.Available, plans.Unknown, plans.Blocked}
	if v.State != than.State {
		return slices.Index(order, v.State) < slices.Index(order, than.State)
	}
	if (v.Cap == "") != (than.Cap == "") {
		return v.Cap == ""
	}
	return !v.ResetAt.IsZero() && (than.ResetAt.IsZero() || v.ResetAt.Before(than.ResetAt))
}

// Describe records what the account is, for the label that people see.
func (a *Account) Describe(plan plans.Plan, host string, temporary bool) {
	a.Plan, a.Temporary = plan, temporary && len(a.Aliases) == 0
	a.addHost(host)
}

func (a *Account) addHost(host string) {
	if host != "" && !slices.Contains(a.Hosts, host) {
		a.Hosts = append(a.Hosts, host)
		slices.Sort(a.Hosts)
	}
}

// Answer is what a check learnt of one login.
type Answer struct {
	// Login is as in Figures.
	Login string
	plans.Usage
	// At is when the figures were true. A host's cached report can be older than the check.
	At time.Time
	// Error says why there are no figures, or only old ones.
	Error string
}

// RecordAnswers enters a check that began at a time, and learnt something of at least one login.
func (a *Account) RecordAnswers(at time.Time, answers []Answer) {
	overdue := a.Overdue + 1
	a.Usages, a.UsageAt, a.CheckedAt = nil, at, at
	a.Error, a.Offline, a.Failures, a.Timeouts, a.Overdue, a.Checker = "", false, 0, 0, 0, Claim{}
	for i := range answers {
		answers[i].Usage = a.sinceFull(answers[i], at)
		answer := answers[i]
		a.Usages = append(a.Usages, answer.Usage)
		if len(answer.Windows) > 0 && answer.At.Before(a.UsageAt) {
			a.UsageAt, a.Error = answer.At, answer.Error
		}
		for _, w := range answer.Windows {
			if w.Exhausted() && !w.ResetAt.IsZero() && !w.ResetAt.After(at) {
				a.Overdue = overdue
			}
		}
	}
	a.RecordFigures(answers)
}

// RecordFigures keeps what a check said of each login for people to read. A login that it left out is gone.
func (a *Account) RecordFigures(answers []Answer) {
	a.Figures = slices.DeleteFunc(a.Figures, func(f Figures) bool {
		return !slices.ContainsFunc(answers, func(answer Answer) bool { return answer.Login == f.Login })
	})
	for _, answer := range answers {
		figures := a.FiguresOf(answer.Login)
		if figures.Error = answer.Error; len(answer.Windows) > 0 {
			figures.recordCheck(answer)
		}
	}
}

// RecordFailure enters a check that told nothing. What was known stays.
func (a *Account) RecordFailure(at time.Time, reason string, offline bool) {
	if offline != a.Offline {
		a.Failures = 0
	}
	a.Failures++
	a.CheckedAt, a.Error, a.Offline, a.Checker = at, reason, offline, Claim{}
}
