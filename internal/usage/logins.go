package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// trustedFor is how long a figure counts as current.
	trustedFor = time.Hour
	// tokenLifetime is the longest that the token of a sign-in is known to last.
	tokenLifetime = 8 * time.Hour
)

// Login is one login's usage, as people see it.
type Login struct {
	Hash string
	// Label is the plan and the host, with a number if there are several.
	Label string
	Plan  plans.Plan
	Hosts []string
	ledger.Figures
	// At is the time of the latest figure, or without one, of the last check.
	At time.Time
	// temporary is set if nothing waits on the login, and its hash will change with its token.
	temporary bool
	refusedAt time.Time
}

// Known returns every login of which a figure is known, the latest first.
func Known(shared ledger.Ledger, now time.Time) []Login {
	var logins []Login
	for hash := range shared {
		logins = append(logins, loginsOf(shared, hash)...)
	}
	logins = slices.DeleteFunc(logins, func(l Login) bool { return len(l.Readings) == 0 })
	all := slices.Clone(logins)
	return labelled(slices.DeleteFunc(logins, func(l Login) bool {
		// Its token has expired, and the host has gone on under another hash.
		return l.temporary && now.Sub(l.At) > tokenLifetime && slices.ContainsFunc(all, func(later Login) bool {
			return later.Plan == l.Plan && slices.Equal(later.Hosts, l.Hosts) && later.At.After(l.At)
		})
	}))
}

func loginsOf(shared ledger.Ledger, hash string) []Login {
	a := shared[hash]
	if a == nil {
		return nil
	}
	figures := a.Figures
	if len(figures) == 0 {
		figures = []ledger.Figures{{}}
	}
	logins := make([]Login, len(figures))
	for i, f := range figures {
		l := Login{Hash: hash, Plan: a.Plan, Hosts: a.Hosts, Figures: f, At: a.CheckedAt, temporary: a.Temporary && len(a.Waiters) == 0, refusedAt: a.RefusedAt}
		if f.Login != "" {
			l.Hash = shared.Find(f.Login)
		}
		if len(f.Readings) > 0 {
			l.At = slices.MaxFunc(f.Readings, func(a, b ledger.Reading) int { return a.At.Compare(b.At) }).At
		}
		if l.Error = cmp.Or(l.Error, a.Error); l.At.After(a.CheckedAt) {
			l.Error = ""
		}
		logins[i] = l
	}
	return logins
}

// labelled keeps the latest figures of a login that several accounts have, and gives each login its label.
func labelled(all []Login) []Login {
	slices.SortStableFunc(all, func(a, b Login) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Hash, b.Hash)) })
	var logins []Login
	for _, l := range all {
		i := slices.IndexFunc(logins, func(o Login) bool { return o.Hash == l.Hash && l.Hash != "" })
		if i < 0 {
			logins = append(logins, l)
			continue
		}
		hosts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(logins[i].Hosts, l.Hosts))))
		if len(logins[i].Readings) == 0 {
			logins[i] = l
		}
		logins[i].Hosts = hosts
	}
	for i := range logins {
		logins[i].Label = logins[i].planAndHost() + numberAmong(logins, i)
	}
	return logins
}

// numberAmong tells apart the logins of a plan that share a host. It goes by their hashes, so each keeps its number.
func numberAmong(logins []Login, i int) string {
	me, number, several := logins[i], 1, false
	for j, other := range logins {
		shareHost := slices.Equal(me.Hosts, other.Hosts) || slices.ContainsFunc(me.Hosts, func(h string) bool { return slices.Contains(other.Hosts, h) })
		if j == i || other.Plan != me.Plan || !shareHost {
			continue
		}
		if several = true; cmp.Or(cmp.Compare(other.Hash, me.Hash), j-i) < 0 {
			number++
		}
	}
	if !several {
		return ""
	}
	return fmt.Sprint(" ", number)
}

func (l Login) planAndHost() string {
	var hosts []string
	for _, kind := range host.Kinds() {
		if slices.Contains(l.Hosts, string(kind)) {
			hosts = append(hosts, kind.Descriptor().Name)
		}
	}
	if hosts == nil {
		return l.Plan.Name()
	}
	return l.Plan.Name() + " (" + strings.Join(hosts, ", ") + ")"
}

// ByLabel sorts logins into an order that stays the same from one look to the next.
func ByLabel(logins []Login) []Login {
	slices.SortStableFunc(logins, func(a, b Login) int { return cmp.Compare(a.Label, b.Label) })
	return logins
}

// Usage returns the windows that are known.
func (l Login) Usage() plans.Usage {
	usage := plans.Usage{Plan: l.Plan}
	for _, r := range l.Readings {
		usage.Windows = append(usage.Windows, r.UsageWindow)
	}
	return usage
}

// readingsOf returns the readings of some of the login's windows.
func (l Login) readingsOf(windows []plans.UsageWindow) []ledger.Reading {
	return slices.DeleteFunc(slices.Clone(l.Readings), func(r ledger.Reading) bool { return !slices.Contains(windows, r.UsageWindow) })
}

func isOld(r ledger.Reading, now time.Time) bool {
	return now.Sub(r.At) > trustedFor || r.At.Sub(now) > time.Minute
}

// refusedSince reports whether the provider has refused a turn since it gave a figure that showed quota left.
func (l Login) refusedSince(now time.Time) bool {
	return l.refusedAt.After(l.At) && !l.refusedAt.After(now) && !slices.ContainsFunc(l.Readings, func(r ledger.Reading) bool { return r.Exhausted() })
}

func hasEnded(r ledger.Reading, now time.Time) bool {
	return !r.ResetAt.IsZero() && r.ResetAt.Before(now)
}

// HasLeft reports whether each shared window is known to have a percentage left.
func (l Login) HasLeft(percent float64, now time.Time) bool {
	shared := l.Usage().Shared()
	readings := l.readingsOf(shared)
	return len(shared) > 0 && len(readings) == len(shared) && !l.refusedSince(now) && !slices.ContainsFunc(readings, func(r ledger.Reading) bool {
		return r.Unknown || isOld(r, now) || 100-used(r.UsageWindow) < percent
	})
}

func used(w plans.UsageWindow) float64 {
	if w.Exhausted() {
		return 100
	}
	return w.Percent
}

// tightest returns the fullest window with a figure. One whose reset has passed comes last.
func tightest(readings []ledger.Reading, now time.Time) (ledger.Reading, bool) {
	readings = slices.DeleteFunc(readings, func(r ledger.Reading) bool { return r.Unknown })
	if len(readings) == 0 {
		return ledger.Reading{}, false
	}
	rank := func(r ledger.Reading) float64 {
		if hasEnded(r, now) {
			return -1
		}
		return used(r.UsageWindow)
	}
	return slices.MaxFunc(readings, func(a, b ledger.Reading) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.ResetAt.Compare(b.ResetAt))
	}), true
}
