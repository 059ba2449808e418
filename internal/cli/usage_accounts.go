package cli

import (
	"cmp"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const noUsageKnown = "No usage is known. `pi-valet usage` asks for it."

type accountJSON struct {
	Account    string       `json:"account"`
	Plan       plans.Plan   `json:"plan"`
	CheckedAt  time.Time    `json:"checkedAt"`
	AgeSeconds int          `json:"ageSeconds"`
	Error      *string      `json:"error"`
	Windows    []windowJSON `json:"windows"`
	Label      string       `json:"label"`
	Hosts      []string     `json:"hosts"`
}

type windowJSON struct {
	Label     string     `json:"label"`
	Percent   *float64   `json:"percent"`
	Exhausted bool       `json:"exhausted"`
	ResetAt   *time.Time `json:"resetAt"`
}

func accountsJSON(shared ledger.Ledger, now time.Time) []accountJSON {
	return loginsJSON(usage.Known(shared, now), now)
}

func loginsJSON(logins []usage.Login, now time.Time) []accountJSON {
	list := []accountJSON{}
	for _, l := range logins {
		at := cmp.Or(l.At, now)
		account := accountJSON{
			Account: l.Hash, Plan: l.Plan, CheckedAt: jsonTime(at), AgeSeconds: int(now.Sub(at).Seconds()),
			Error: orNull(l.Error), Windows: []windowJSON{}, Label: l.Label, Hosts: append([]string{}, l.Hosts...),
		}
		for _, r := range l.Readings {
			window := windowJSON{Label: r.Label, Exhausted: r.Exhausted(), ResetAt: jsonTimeOrNull(r.ResetAt)}
			if !r.Unknown {
				window.Percent = &r.Percent
			}
			account.Windows = append(account.Windows, window)
		}
		list = append(list, account)
	}
	return list
}

// accountLines begins with an empty line, to follow the rest of `status`.
func accountLines(streams *streams, shared ledger.Ledger, now time.Time) []string {
	if logins := usage.Known(shared, now); len(logins) > 0 {
		return loginLines(streams, logins, now)
	}
	return []string{"", noUsageKnown}
}

// loginLines puts an empty line before each login.
func loginLines(streams *streams, logins []usage.Login, now time.Time) []string {
	var lines []string
	for _, l := range usage.ByLabel(logins) {
		heading, bars := l.Describe(now)
		lines = append(lines, "", streams.styled(ansi.Style{}.Bold(), heading))
		for _, bar := range bars {
			lines = append(lines, "  "+bar)
		}
	}
	return lines
}
