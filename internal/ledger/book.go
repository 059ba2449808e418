// Package ledger holds what the sessions of an account share across processes: its last usage check,
// and whose turn it is to resume. Book is plain data; Store keeps it in a file that may be deleted at any time.
package ledger

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/quota"
)

// Book has an Account for each account hash.
type Book map[string]*Account

// Account returns an account's page, which it adds if need be.
func (b Book) Account(hash string) *Account {
	if b[hash] == nil {
		b[hash] = &Account{}
	}
	return b[hash]
}

// Account is one login, or all the logins that a host rotates among.
type Account struct {
	// Usages are the last good replies, one for each login, asked for at UsageAt.
	Usages  []quota.Usage `json:"usages,omitempty"`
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
	// Turn is held by the session that resumed last.
	Turn    Claim    `json:"turn,omitzero"`
	Refusal Refusal  `json:"refusal,omitzero"`
	Waiters []Waiter `json:"waiters,omitempty"`
}

// Member is a session, and the process that decides for it.
type Member struct {
	Session string `json:"session"`
	PID     int    `json:"pid"`
}

// Claim keeps the others back until a time, or until its process dies.
type Claim struct {
	Member
	Until time.Time `json:"until"`
}

// Bars reports whether the claim keeps a member back.
func (c Claim) Bars(m Member, now time.Time) bool { return c.Member != m && now.Before(c.Until) }

// Refusal is the last resumed turn that hit the limit again.
type Refusal struct {
	At time.Time `json:"at"`
	// Until is when the next may try, even if usage shows room.
	Until time.Time `json:"until"`
	// ResetAt is the reset that the error stated, if any.
	ResetAt time.Time `json:"resetAt,omitzero"`
	Model   string    `json:"model"`
	Window  string    `json:"window,omitempty"`
}

// Covers reports whether a session on a model, last blocked by a window, would be refused too.
func (r Refusal) Covers(model, window string) bool {
	return r.Model == model || (r.Window != "" && r.Window == window)
}

// Verdict is what the last good replies say of a model: room on any login, or else the earliest reset.
func (a *Account) Verdict(model string) quota.Verdict {
	var best quota.Verdict
	for i, usage := range a.Usages {
		if v := usage.For(model); i == 0 || better(v, best) {
			best = v
		}
	}
	return best
}

func better(v, than quota.Verdict) bool {
	order := []quota.Availability{quota.Available, quota.Unknown, quota.Blocked}
	if v.State != than.State {
		return slices.Index(order, v.State) < slices.Index(order, than.State)
	}
	return !v.ResetAt.IsZero() && (than.ResetAt.IsZero() || v.ResetAt.Before(than.ResetAt))
}

// RecordUsage enters the replies to a check that began at a time.
func (a *Account) RecordUsage(at time.Time, usages []quota.Usage) {
	overdue := a.Overdue + 1
	a.Usages, a.UsageAt, a.CheckedAt = usages, at, at
	a.Error, a.Offline, a.Failures, a.Timeouts, a.Overdue, a.Checker = "", false, 0, 0, 0, Claim{}
	for _, usage := range usages {
		for _, w := range usage.Windows {
			if w.Exhausted() && !w.ResetAt.IsZero() && !w.ResetAt.After(at) {
				a.Overdue = overdue
			}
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

// forgetAfter is how long an account that nobody waits on is remembered: a little over the longest window.
const forgetAfter = 35 * 24 * time.Hour

// Tidy drops what dead processes left, accounts long unused, and whatever a clock that was set back has put in the future.
func (b Book) Tidy(now time.Time, alive func(pid int) bool) {
	for hash, a := range b {
		if a == nil {
			delete(b, hash)
			continue
		}
		a.Waiters = slices.DeleteFunc(a.Waiters, func(w Waiter) bool { return !alive(w.PID) })
		for _, claim := range []*Claim{&a.Checker, &a.Turn} {
			if claim.PID != 0 && (!alive(claim.PID) || claim.Until.Sub(now) > 2*Silence) {
				*claim = Claim{}
			}
		}
		if a.CheckedAt.After(now) {
			a.CheckedAt, a.UsageAt = time.Time{}, time.Time{}
		}
		if a.Refusal.At.After(now) {
			a.Refusal = Refusal{}
		}
		lastUsed := slices.MaxFunc([]time.Time{a.CheckedAt, a.Checker.Until, a.Turn.Until, a.Refusal.At}, time.Time.Compare)
		if len(a.Waiters) == 0 && now.Sub(lastUsed) > forgetAfter {
			delete(b, hash)
		}
	}
}
