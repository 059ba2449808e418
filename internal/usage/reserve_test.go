package usage

import (
	"fmt"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

func window(label string, percent float64, resetIn time.Duration) ledger.Reading {
	r := ledger.Reading{UsageWindow: plans.UsageWindow{Label: label, Percent: percent}, At: noon}
	if resetIn != 0 {
		r.ResetAt = noon.Add(resetIn)
	}
	return r
}

func TestWhichWindowHasTheReserve(t *testing.T) {
	const day = 24 * time.Hour
	opus, unknown := window("weekly Opus", 95, day), window("weekly", 0, day)
	opus.Scope, unknown.Unknown = "opus", true
	low, fresh, full := []ledger.Reading{window("weekly", 85, day)}, []ledger.Reading{window("weekly", 5, day)}, []ledger.Reading{window("5-hour", 100, time.Hour)}
	for name, c := range map[string]struct {
		logins [][]ledger.Reading
		want   string
	}{
		"the later of two":            {[][]ledger.Reading{{window("weekly", 80, day), window("5-hour", 90, time.Hour)}}, "weekly 20"},
		"just above":                  {[][]ledger.Reading{{window("weekly", 79.9, day)}}, " 0"},
		"with no reset":               {[][]ledger.Reading{{window("monthly", 90, 0), window("weekly", 80, day)}}, "monthly 10"},
		"past its reset":              {[][]ledger.Reading{{window("weekly", 90, -time.Minute)}}, " 0"},
		"one model's own, or unknown": {[][]ledger.Reading{{opus, unknown}}, " 0"},
		"the login in use has room":   {[][]ledger.Reading{fresh, low}, " 0"},
		"the login in use is low":     {[][]ledger.Reading{low, fresh}, "weekly 15"},
		"the host may pick a low one": {[][]ledger.Reading{full, fresh, low}, "weekly 15"},
		"the host can only pick room": {[][]ledger.Reading{full, fresh}, " 0"},
	} {
		account, login, settings := &ledger.Account{Plan: plans.Claude}, claudeLogin("omp", "all"), config.DefaultQuota()
		for i, readings := range c.logins {
			account.Figures = append(account.Figures, ledger.Figures{Login: fmt.Sprint(i), Readings: readings})
		}
		login.InUse, settings.ReservePercent = "0", 20
		got := ReserveOf(ledger.Ledger{"all": account}, login, settings, noon)
		expect(t, name, fmt.Sprint(got.Window, " ", got.Left), c.want)
	}
}

func TestAWeeksPace(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		reading ledger.Reading
		age     time.Duration
		want    string
	}{
		{window("weekly", 50, 5*day), 0, "at this pace it runs out on " + noon.Add(2*day).Weekday().String()},
		{window("weekly", 95, 5*day), 0, "at this pace it runs out today"},
		{window("weekly", 95, 5*day), day, "at this pace it has run out since"},
		{window("weekly", 20, 5*day), 0, "at this pace it lasts until the reset"},
		{window("weekly", 5, week-time.Hour), 0, ""},
		{window("weekly", 100, day), 0, ""},
		{window("weekly", 50, 0), 0, ""},
		{window("weekly", 50, day), 2 * day, ""},
		{window("5-hour", 50, time.Hour), 0, ""},
	} {
		expect(t, fmt.Sprint(c.reading.UsageWindow), weeklyPace(c.reading, noon.Add(c.age)), c.want)
	}
}

func TestTheLineGivesTheResetOfAFullWindow(t *testing.T) {
	logins := []Login{{Plan: plans.Claude, Figures: ledger.Figures{Readings: []ledger.Reading{window("5-hour", 100, 3*time.Hour)}}}}
	expect(t, "while it is full", Line(logins, noon.Add(2*time.Hour)), "Claude 5-hour 100% until 15:00")
	expect(t, "past its reset", Line(logins, noon.Add(4*time.Hour)), "Claude 5-hour 100% (old)")
}
