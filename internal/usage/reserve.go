package usage

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Reserve is a shared window that has no more left than reservePercent. It is zero if there is none.
type Reserve struct {
	Window string
	// Left is a percentage.
	Left float64
	// Until is the window's reset, or zero if it states none.
	Until time.Time
}

// IsReached reports whether unattended work must wait.
func (r Reserve) IsReached() bool { return r.Window != "" }

// ReserveOf returns the window that keeps unattended work off a login for longest.
func ReserveOf(shared ledger.Ledger, login protocol.Identified, settings config.Quota, now time.Time) (reserve Reserve) {
	if settings.ReservePercent == 0 {
		return reserve
	}
	for _, l := range mayAnswer(loginsOf(shared, shared.Find(login.Account)), login) {
		for _, w := range l.Usage().Shared() {
			// A block with no reset is a flag of the vendor's, and no figure.
			isOver := !settings.WithSlack(w.ResetAt).After(now) && (!w.ResetAt.IsZero() || w.Exhausted())
			lastsLonger := !reserve.IsReached() || w.ResetAt.IsZero() || (!reserve.Until.IsZero() && w.ResetAt.After(reserve.Until))
			if left := max(0, 100-used(w)); left <= settings.ReservePercent && !w.Unknown && !isOver && lastsLonger {
				reserve = Reserve{w.Label, left, w.ResetAt}
			}
		}
	}
	return reserve
}

// mayAnswer picks, among the logins that a host rotates through, those that its next request may use.
func mayAnswer(logins []Login, login protocol.Identified) []Login {
	verdict := func(l Login) plans.Verdict { return l.Usage().For(login.Physical().ID) }
	open := slices.DeleteFunc(slices.Clone(logins), func(l Login) bool { return verdict(l).State == plans.Blocked })
	if i := slices.IndexFunc(open, func(l Login) bool { return l.Login == login.InUse }); i >= 0 {
		return open[i : i+1]
	}
	if len(open) > 0 || len(logins) == 0 {
		return open
	}
	return []Login{slices.MinFunc(logins, func(a, b Login) int { return verdict(a).ResetAt.Compare(verdict(b).ResetAt) })}
}
