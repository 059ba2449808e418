package usage

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Room says how much of a login's fullest window for its model is used, and reports false if it is known to be exhausted.
// Of several logins, the one that the host may use next counts.
func Room(shared ledger.Ledger, login protocol.Identified, now time.Time) (words string, hasRoom bool) {
	account, model := shared.Find(login.Account), login.Physical().ID
	if standingStop(shared[account], now) != (ledger.Stop{}) {
		return "", false
	}
	logins := mayAnswer(loginsOf(shared, account), login)
	if len(logins) == 0 {
		return "usage unknown", true
	}
	l := logins[0]
	if v := l.Usage().For(model); v.State == plans.Blocked && (v.ResetAt.IsZero() || v.ResetAt.After(now)) {
		return "", false
	}
	if r, known := tightest(l.readingsOf(l.Usage().WindowsFor(model)), now); known && !isOld(r, now) && !hasEnded(r, now) {
		return figure(r.UsageWindow) + " used", true
	}
	return "usage unknown", true
}
