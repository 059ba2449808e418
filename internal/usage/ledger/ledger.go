// Package ledger holds what the sessions of an account share across processes: its last usage check,
// and which of them resumes next. Ledger is plain data; Store keeps it in a file that may be deleted at any time.
package ledger

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
)

// Ledger has an Account for each account hash.
type Ledger map[string]*Account

// Account returns an account, which it adds if need be.
func (b Ledger) Account(hash string) *Account {
	if b[hash] == nil {
		b[hash] = &Account{}
	}
	return b[hash]
}

// Member is a session, and the process that decides for it.
type Member struct {
	Session string `json:"session"`
	proc.Process
}

// MemberFor is this process, deciding for a session.
func MemberFor(sessionID string) Member { return Member{Session: sessionID, Process: proc.Self()} }

// Is reports whether both are the same session in the same process.
func (m Member) Is(other Member) bool {
	return m.Session == other.Session && m.Process.Is(other.Process)
}

// Claim keeps the others back until a time, or until its process dies.
type Claim struct {
	Member
	Until time.Time `json:"until"`
}

// Blocks reports whether the claim keeps a member back.
func (c Claim) Blocks(m Member, now time.Time) bool { return !c.Is(m) && now.Before(c.Until) }

// Refusal is the last resumed turn that hit the limit again.
type Refusal struct {
	At time.Time `json:"at"`
	// Until is when the next may try, even if usage says that the quota is back.
	Until time.Time `json:"until"`
	// ResetAt is the reset that the error stated, if any.
	ResetAt time.Time `json:"resetAt,omitzero"`
	Model   string    `json:"model"`
	Window  string    `json:"window,omitempty"`
	// BlindRetries counts the refused retries in a row that were made with no known reset.
	BlindRetries int `json:"blindRetries,omitempty"`
}

// Covers reports whether a session on a model, last blocked by a window, would be refused too.
func (r Refusal) Covers(model, window string) bool {
	return r.Model == model || r.BlindRetries > 0 || (r.Window != "" && r.Window == window)
}

// forgetAfter is how long an account that nobody waits on is remembered: a little over the longest window.
const forgetAfter = 35 * 24 * time.Hour

// Tidy drops what dead processes left, accounts long unused, and whatever a clock that was set back has put in the future.
func (b Ledger) Tidy(now time.Time, alive func(proc.Process) bool) {
	for hash, a := range b {
		if a == nil {
			delete(b, hash)
			continue
		}
		a.Waiters = slices.DeleteFunc(a.Waiters, func(w Waiter) bool { return !alive(w.Process) })
		for _, claim := range []*Claim{&a.Checker, &a.Retrying} {
			if claim.PID != 0 && (!alive(claim.Process) || claim.Until.Sub(now) > 2*Silence) {
				*claim = Claim{}
			}
		}
		if a.CheckedAt.After(now) {
			a.CheckedAt, a.UsageAt = time.Time{}, time.Time{}
		}
		if a.Refusal.At.After(now) {
			a.Refusal = Refusal{}
		}
		lastUsed := slices.MaxFunc([]time.Time{a.CheckedAt, a.Checker.Until, a.Retrying.Until, a.Refusal.At, a.RefusedAt}, time.Time.Compare)
		if len(a.Waiters) == 0 && now.Sub(lastUsed) > forgetAfter {
			delete(b, hash)
		}
	}
}
