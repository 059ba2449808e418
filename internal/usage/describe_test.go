package usage

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

func TestBars(t *testing.T) {
	now := time.Date(2026, time.June, 10, 14, 0, 0, 0, time.FixedZone("", 7200))
	login := Login{Label: "Codex", At: now}
	for _, w := range []plans.UsageWindow{
		{Label: "5-hour", Percent: 100, ResetAt: now.Add(time.Hour).UTC()},
		{Label: "weekly", Percent: 99.9, ResetAt: now.Add(week).UTC()},
		{Label: "daily", Percent: 50, ResetAt: now.Add(-time.Hour).UTC()},
		{Label: "account", Refused: true},
		{Label: "other", Unknown: true},
	} {
		login.Readings = append(login.Readings, ledger.Reading{UsageWindow: w, At: now})
	}
	want := []string{
		"Codex, just now:",
		"5-hour   ████████████████████ 100%  resets 15:00",
		"weekly   ███████████████████░  99%  resets Wed Jun 17 14:00",
		"daily    ██████████░░░░░░░░░░  50%  was due to reset 13:00",
		"account  ████████████████████ blocked",
		"other    ░░░░░░░░░░░░░░░░░░░░ unknown",
	}
	if got := Lines([]Login{login}, now); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
