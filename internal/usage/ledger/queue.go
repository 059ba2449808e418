package ledger

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// Gap is the pause between one session's first output and the next session's retry.
	Gap = 3 * time.Second
	// Silence is how long a session that shows no sign of life keeps the others waiting.
	Silence = time.Minute
	// grace keeps the order among sessions whose delays or rounded resets differ a little.
	grace = 30 * time.Second
)

// Waiter is a session that waits for the account's quota.
type Waiter struct {
	Member
	Model    string    `json:"model"`
	FailedAt time.Time `json:"failedAt"`
	// ResetAt, if known, and NotBefore say when it expects to resume.
	ResetAt   time.Time `json:"resetAt,omitzero"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Skipped marks one that nobody should wait for: its host is busy, or only its user can resume it.
	Skipped bool `json:"aside,omitempty"`
}

// Enqueue adds a waiter, or brings it up to date.
func (a *Account) Enqueue(w Waiter) {
	if i := slices.IndexFunc(a.Waiters, func(o Waiter) bool { return o.Is(w.Member) }); i >= 0 {
		a.Waiters[i] = w
		return
	}
	a.Waiters = append(a.Waiters, w)
}

// Dequeue takes a member off the queue.
func (a *Account) Dequeue(m Member) {
	a.Waiters = slices.DeleteFunc(a.Waiters, func(w Waiter) bool { return w.Is(m) })
}

// HasOthers reports whether anyone else waits, and so keeps the usage current.
func (a *Account) HasOthers(m Member) bool {
	return slices.ContainsFunc(a.Waiters, func(w Waiter) bool { return !w.Is(m) })
}

// MayGo reports whether a waiter that has been ready since a time may resume now:
// the last one has had its head start, and none that failed earlier is about to go.
func (a *Account) MayGo(me Waiter, readySince, now time.Time) bool {
	if a.Retrying.Blocks(me.Member, now) {
		return false
	}
	if now.Sub(readySince) >= Silence && now.Sub(a.Retrying.Until) >= Silence {
		return true
	}
	soon := now.Add(grace)
	return !slices.ContainsFunc(a.Waiters, func(w Waiter) bool {
		earlier := w.FailedAt.Before(me.FailedAt) || (w.FailedAt.Equal(me.FailedAt) && w.Session < me.Session)
		quotaIsBack := a.Verdict(w.Model).State == plans.Available || (!w.ResetAt.IsZero() && w.ResetAt.Before(soon))
		return earlier && quotaIsBack && !w.Skipped && w.NotBefore.Before(soon)
	})
}
