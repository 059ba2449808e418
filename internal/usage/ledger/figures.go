package ledger

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	maxReadings = 64
	maxWarned   = 100
)

// Figures are the latest that is known of one login, from checks and from responses. They are shown, and guard the reserve.
// No wait resumes on them, since a response tells of only some windows, and can succeed at 100%.
type Figures struct {
	// Login is a hash. It is empty for an account's only login.
	Login    string    `json:"login,omitempty"`
	Readings []Reading `json:"readings,omitempty"`
	// Error says why the last check told nothing of this one of several logins.
	Error string `json:"error,omitempty"`
}

// Reading is a window as it was at a time.
type Reading struct {
	plans.UsageWindow
	At time.Time `json:"at"`
	// Warned lists the sessions that have had their notice about the window since it last reset.
	Warned []string `json:"warned,omitempty"`
}

// FiguresOf returns a login's figures, which it adds if need be.
func (a *Account) FiguresOf(login string) *Figures {
	i := slices.IndexFunc(a.Figures, func(f Figures) bool { return f.Login == login })
	if i < 0 {
		i, a.Figures = len(a.Figures), append(a.Figures, Figures{Login: login})
	}
	return &a.Figures[i]
}

// RecordResponse enters the windows that a response told of. The others stay as they were.
func (a *Account) RecordResponse(at time.Time, login string, windows []plans.UsageWindow) {
	a.FiguresOf(login).update(at, windows)
	// Tidy tells when an account was last used by the end of its claims. A claim that has already ended blocks nobody.
	if a.Checker.Until.Before(at) {
		a.Checker = Claim{Until: at}
	}
}

// recordCheck also drops the windows that the account no longer has, as after a change of plan.
func (f *Figures) recordCheck(answer Answer) {
	f.Readings = slices.DeleteFunc(f.Readings, func(r Reading) bool {
		mayRemain := answer.Plan.CheckMayOmit(r.UsageWindow) || r.At.After(answer.At)
		return !slices.ContainsFunc(answer.Windows, r.isOf) && (!mayRemain || !r.ResetAt.After(answer.At) || r.Exhausted())
	})
	f.update(answer.At, answer.Windows)
}

func (f *Figures) update(at time.Time, windows []plans.UsageWindow) {
	for _, w := range windows {
		switch i := slices.IndexFunc(f.Readings, func(r Reading) bool { return r.isOf(w) }); {
		case i < 0 && len(f.Readings) < maxReadings:
			f.Readings = append(f.Readings, Reading{UsageWindow: w, At: at})
		// A reading from over an hour ahead was made before the clock was set back.
		case i >= 0 && (!f.Readings[i].At.After(at) || f.Readings[i].At.Sub(at) > time.Hour):
			f.Readings[i].replace(at, w)
		}
	}
}

func (r Reading) isOf(w plans.UsageWindow) bool { return r.Label == w.Label && r.Scope == w.Scope }

func (r *Reading) replace(at time.Time, w plans.UsageWindow) {
	if HasReset(r.UsageWindow, w, at) {
		r.Warned = nil
	}
	if w.ResetAt.IsZero() && w.Percent >= r.Percent && !w.Exhausted() && r.ResetAt.After(at) {
		w.ResetAt = r.ResetAt
	}
	r.UsageWindow, r.At = w, at
}

// HasReset reports whether a window has begun anew between two readings. A rolling window also falls
// a little now and then, and a stated reset drifts by seconds, so neither is enough.
func HasReset(before, after plans.UsageWindow, now time.Time) bool {
	const fall = 20
	passed := !before.ResetAt.IsZero() && before.ResetAt.Before(now) && after.ResetAt.After(now)
	return !after.Unknown && (passed || after.Percent <= before.Percent-fall)
}

// MarkWarned reports whether the session still had to be warned.
func (r *Reading) MarkWarned(session string) bool {
	if slices.Contains(r.Warned, session) {
		return false
	}
	r.Warned = append(r.Warned[max(0, len(r.Warned)+1-maxWarned):], session)
	return true
}
