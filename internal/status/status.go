// Package status works out, from the session files and the shared ledger, who waits and what usage was last seen.
package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/quota"
)

// Wait is a session that is stopped on a quota.
type Wait struct {
	catalog.Session
	// ResumeAt allows for slack, delays and quiet hours. It is zero if no reset is known.
	ResumeAt time.Time
	// Watched means that a running process will resume it.
	Watched bool
}

// Waiting returns the sessions whose waits stand, earliest failure first.
func Waiting(sessions []catalog.Session, book ledger.Book, now time.Time) []Wait {
	waiters := map[string]ledger.Waiter{}
	for _, account := range book {
		for _, waiter := range account.Waiters {
			waiters[waiter.Session] = waiter
		}
	}
	var waits []Wait
	for _, s := range sessions {
		waiter, watched := waiters[s.ID]
		if !watched && !s.Waiting(now) {
			continue
		}
		settings, _ := config.LoadQuota(s.AgentDir)
		at := cmp.Or(waiter.ResetAt, settings.WithSlack(s.ResetAt))
		if !at.IsZero() {
			at = settings.QuietUntil(slices.MaxFunc([]time.Time{at, waiter.NotBefore}, time.Time.Compare).In(now.Location()))
		}
		waits = append(waits, Wait{Session: s, ResumeAt: at, Watched: watched && !waiter.Aside})
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return a.FailedAt.Compare(b.FailedAt) })
	return waits
}

// Account is a login's last good usage check.
type Account struct {
	Hash string
	quota.Usage
	CheckedAt time.Time
	// Error says why a later check told nothing.
	Error string
}

// Accounts returns the logins whose usage is known, the latest checked first.
func Accounts(book ledger.Book) []Account {
	var accounts []Account
	for hash, a := range book {
		for _, usage := range a.Usages {
			if usage.Plan != "" && !a.UsageAt.IsZero() && !superseded(book, a, usage) {
				accounts = append(accounts, Account{Hash: hash, Usage: usage, CheckedAt: a.UsageAt, Error: a.Error})
			}
		}
	}
	slices.SortStableFunc(accounts, func(a, b Account) int { return cmp.Or(b.CheckedAt.Compare(a.CheckedAt), cmp.Compare(a.Hash, b.Hash)) })
	return accounts
}

// superseded hides the earlier tokens of a Claude login, each of which has a hash of its own.
func superseded(book ledger.Book, a *ledger.Account, usage quota.Usage) bool {
	if usage.Plan != quota.Claude || len(a.Waiters) > 0 {
		return false
	}
	for _, other := range book {
		if other.UsageAt.After(a.UsageAt) && slices.ContainsFunc(other.Usages, func(u quota.Usage) bool { return u.Plan == quota.Claude }) {
			return true
		}
	}
	return false
}
