package usage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// watcher is a session on Claude that gets responses.
type watcher struct {
	Gauge
	shared   ledger.Ledger
	settings config.Quota
	reset    time.Time
	writes   int
}

func newWatcher(session string, shared ledger.Ledger) *watcher {
	return &watcher{Gauge: Gauge{Session: session}, shared: shared, settings: config.DefaultQuota(), reset: noon.Add(2 * time.Hour)}
}

// respond tells of the five-hour window alone, and returns the footer and any notices.
func (w *watcher) respond(minute int, percent float64) string {
	const prefix = "anthropic-ratelimit-unified-5h-"
	now := noon.Add(time.Duration(minute) * time.Minute)
	seen := protocol.UsageSeen{
		Login:   claudeLogin("pi", "a"),
		Headers: map[string]string{prefix + "utilization": fmt.Sprint(percent / 100), prefix + "reset": fmt.Sprint(w.reset.Unix())},
	}
	if w.See(seen, now) {
		w.writes++
		w.Record(w.shared, seen, now)
	}
	w.shared.Tidy(now, func(proc.Process) bool { return true })
	footer, _ := w.Footer(w.shared, "claude-opus", w.settings, now)
	return strings.Join(append([]string{footer}, w.Warnings(w.shared, "claude-opus", w.settings, now)...), "\n")
}

func TestTheFooterAndTheNotice(t *testing.T) {
	w := newWatcher("one", ledger.Ledger{})
	expect(t, "under 75", w.respond(0, 74.9), "")
	expect(t, "at 75", w.respond(1, 75), "Claude 5-hour 75% · resets 14:00")
	expect(t, "at 90", w.respond(15, 90), "Claude 5-hour 90% · resets 14:00\n"+
		"Claude: 90% of the 5-hour limit is used; it resets at 14:00 (in 1h 45m). At the recent pace the rest lasts about 10m.")
	w.respond(16, 89)
	expect(t, "back over 90", w.respond(17, 97), "Claude 5-hour 97% · resets 14:00")
	expect(t, "opened again", newWatcher("one", w.shared).respond(18, 97), "Claude 5-hour 97% · resets 14:00")
	expect(t, "another session, with one sample", newWatcher("two", w.shared).respond(18, 97), "Claude 5-hour 97% · resets 14:00\n"+
		"Claude: 97% of the 5-hour limit is used; it resets at 14:00 (in 1h 42m).")

	w.reset = noon.Add(7 * time.Hour)
	expect(t, "the next window", strings.Contains(w.respond(400, 95), "95% of the 5-hour limit is used"), true)
}

func TestASlowPaceLastsUntilTheReset(t *testing.T) {
	w := newWatcher("one", ledger.Ledger{})
	w.respond(0, 88)
	w.respond(14, 89)
	expect(t, "the estimate", strings.HasSuffix(w.respond(29, 90), "the rest lasts until then."), true)
}

func TestAlwaysAndNever(t *testing.T) {
	w := newWatcher("one", ledger.Ledger{})
	w.settings.ShowUsageFrom, w.settings.WarnAtPercent = new(0.0), nil
	expect(t, "always", w.respond(0, 0), "Claude 5-hour 0% · resets 14:00")
	w.settings.ShowUsageFrom = nil
	expect(t, "never", w.respond(1, 99), "")
}

func TestTheSameFiguresAreWrittenOnceAMinute(t *testing.T) {
	w := newWatcher("one", ledger.Ledger{})
	for i := range 100 {
		w.respond(i/50, 10)
	}
	expect(t, "writes", w.writes, 2)
}

func TestResponsesNeitherEndAWaitNorEraseAWindow(t *testing.T) {
	shared := ledger.Ledger{}
	a := check(shared, claudeLogin("pi", "a"), noon, claudeReply(100, 80)).Account()
	expect(t, "the footer", newWatcher("one", shared).respond(90, 1), "Claude weekly 80%")
	expect(t, "the verdict", a.Verdict("claude-opus").State, plans.Blocked)
	expect(t, "the time of the check", a.UsageAt.Equal(noon) && a.CheckedAt.Equal(noon), true)

	now := noon.Add(90 * time.Minute)
	heading, bars := Known(shared, now)[0].Describe(now)
	expect(t, "what is shown", heading+"\n"+strings.Join(bars, "\n"), "Claude (Pi), just now\n"+
		"5-hour  ░░░░░░░░░░░░░░░░░░░░   1%  resets 14:00\n"+
		"weekly  ████████████████░░░░  80%  (1h 30m old)")
}

func TestACheckDropsAWindowThatThePlanNoLongerHas(t *testing.T) {
	for _, c := range []struct {
		plan     plans.Plan
		unlisted plans.UsageWindow
		stays    bool
	}{
		{plans.Codex, plans.UsageWindow{Label: "30-day"}, false},
		{plans.Claude, plans.UsageWindow{Label: "weekly Opus", Scope: "opus"}, true},
		{plans.Copilot, plans.UsageWindow{Label: "session"}, true},
	} {
		var a ledger.Account
		c.unlisted.Percent, c.unlisted.ResetAt = 95, noon.Add(24*time.Hour)
		a.RecordResponse(noon, "", []plans.UsageWindow{c.unlisted})
		a.RecordFigures([]ledger.Answer{{Usage: plans.Usage{Plan: c.plan, Windows: []plans.UsageWindow{{Label: "5-hour"}}}, At: noon.Add(time.Minute)}})
		expect(t, c.unlisted.Label+" stays", len(a.FiguresOf("").Readings) == 2, c.stays)
	}
}
