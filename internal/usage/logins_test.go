package usage

import (
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

func TestOnlyAnExpiredTokenIsLeftOut(t *testing.T) {
	shared := ledger.Ledger{}
	for account, hoursAgo := range map[string]time.Duration{"new": 1, "recent": 2, "expired": 9, "awaited": 10, "lasting": 11} {
		login := claudeLogin("pi", account)
		login.Temporary = account != "lasting"
		check(shared, login, noon.Add(-hoursAgo*time.Hour), claudeReply(1, 1))
	}
	shared["awaited"].Enqueue(ledger.Waiter{})
	shared["unchecked"] = &ledger.Account{}
	got := ""
	for _, l := range Known(shared, noon) {
		got += l.Hash + " "
	}
	expect(t, "accounts", got, "new recent awaited lasting ")
}

func TestALoginOfBothHostsIsShownOnce(t *testing.T) {
	shared := ledger.Ledger{}
	check(shared, claudeLogin("pi", "one"), noon.Add(-time.Minute), claudeReply(10, 1))
	check(shared, claudeLogin("omp", "both"), noon, ompReport("one", 20, noon), ompReport("two", 30, noon))
	logins := Known(shared, noon)
	expect(t, "labels", labels(logins), "Claude (Pi, OMP) 1; Claude (OMP) 2")
	expect(t, "line", Line(logins, noon), "Claude (OMP) 2 5-hour 30% · Claude (Pi, OMP) 1 5-hour 20%")
}

func TestWhatIsEnough(t *testing.T) {
	reading := func(label, scope string, percent float64, age time.Duration) ledger.Reading {
		return ledger.Reading{UsageWindow: plans.UsageWindow{Label: label, Scope: scope, Percent: percent}, At: noon.Add(-age)}
	}
	week := reading("weekly", "", 10, 0)
	for _, c := range []struct {
		name     string
		plan     plans.Plan
		readings []ledger.Reading
		enough   bool
	}{
		{"exactly", plans.Claude, []ledger.Reading{week, reading("5-hour", "", 70, time.Hour)}, true},
		{"one short", plans.Claude, []ledger.Reading{week, reading("5-hour", "", 70.1, 0)}, false},
		{"one old", plans.Claude, []ledger.Reading{week, reading("5-hour", "", 0, 61*time.Minute)}, false},
		{"from the future", plans.Claude, []ledger.Reading{reading("weekly", "", 0, -time.Hour)}, false},
		{"a model's own is full", plans.Claude, []ledger.Reading{week, reading("weekly Opus", "opus", 100, 0)}, true},
		{"a seat with no week", plans.Claude, []ledger.Reading{reading("5-hour", "", 0, 0)}, true},
		{"unknown", plans.Codex, []ledger.Reading{week, {UsageWindow: plans.UsageWindow{Unknown: true}, At: noon}}, false},
		{"refused", plans.Codex, []ledger.Reading{week, {UsageWindow: plans.UsageWindow{Refused: true}, At: noon}}, false},
		{"only a model's own", plans.Codex, []ledger.Reading{reading("5-hour Spark", "spark", 0, 0)}, false},
		{"a plan with no shared window", "antigravity", []ledger.Reading{reading("5-hour Gemini", "gemini", 0, 0)}, true},
		{"nothing", plans.Codex, nil, false},
	} {
		expect(t, c.name, Login{Plan: c.plan, Figures: ledger.Figures{Readings: c.readings}}.HasLeft(30, noon), c.enough)
	}
}
