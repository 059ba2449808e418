package plans

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

var (
	// wednesday is 10 June 2026, 12:00 UTC.
	wednesday = time.Unix(1781092800, 0).UTC()
	inAnHour  = wednesday.Add(time.Hour)
	inAWeek   = wednesday.Add(7 * day)
	available = Verdict{State: Available}
)

func blocked(window string, reset time.Time) Verdict {
	return Verdict{State: Blocked, ResetAt: reset, Window: window}
}

const creditsCap, spendCap = "the workspace's credits are used up", "the workspace's spend limit is reached"

func capped(window, why string) Verdict { return Verdict{State: Blocked, Window: window, Cap: why} }

func spendControl(reached bool, percent int) string {
	return fmt.Sprintf(`"spend_control":{"reached":%t,"individual_limit":{"limit":"100","used_percent":%d,"reset_at":%d}}`, reached, percent, inAWeek.Unix())
}

func reachedType(kind string) string {
	return fmt.Sprintf(`,"rate_limit_reached_type":{"type":%q}`, kind)
}

func codexFigure(percent any, length time.Duration, reset time.Time) string {
	return fmt.Sprintf(`{"used_percent":%v,"limit_window_seconds":%.0f,"reset_at":%d}`, percent, length.Seconds(), reset.Unix())
}

func meter(short, long any) string {
	return fmt.Sprintf(`"rate_limit":{"allowed":true,"primary_window":%s,"secondary_window":%s}`,
		codexFigure(short, 5*time.Hour, inAnHour), codexFigure(long, 7*day, inAWeek))
}

func extraMeter(name, feature string, percent int) string {
	return fmt.Sprintf(`,"additional_rate_limits":[{"limit_name":%q,"metered_feature":%q,%s}]`, name, feature, meter(percent, 0))
}

func legacy(key string, percent any, reset time.Time) string {
	return fmt.Sprintf(`%q:{"utilization":%v,"resets_at":%q}`, key, percent, reset.Add(123*time.Millisecond).Format(time.RFC3339Nano))
}

func row(kind, model string, percent any) string {
	return fmt.Sprintf(`{"kind":%q,"percent":%v,"resets_at":%q,"is_active":false,"scope":{"model":{"display_name":%q}}}`,
		kind, percent, inAWeek.Format(time.RFC3339), model)
}

func limits(rows ...string) string { return `"limits":[` + strings.Join(rows, ",") + "]" }

func shared(short, long any) string {
	return legacy("five_hour", short, inAnHour) + "," + legacy("seven_day", long, inAWeek)
}

var fullButAllowed = `"rate_limit":{"allowed":true,"limit_reached":false,"primary_window":` + codexFigure(100, 7*day, inAWeek) + "}"

// The exhausted Claude replies are derived from the shape of available ones; no real one is known.
var usageCases = []struct {
	name   string
	plan   Plan
	fields string
	model  string
	want   Verdict
}{
	{"quota left", Codex, meter(99.9, 3), "gpt-5.5", available},
	{"short window", Codex, meter(100, 3) + `,"credits":{"has_credits":true,"unlimited":true}`, "gpt-5.5", blocked("5-hour", inAnHour)},
	{"full, but allowed", Codex, fullButAllowed, "gpt-5.5", available},
	{"allowed, with no credits left", Codex, fullButAllowed + `,"credits":{"has_credits":false,"balance":"0"}`, "gpt-5.5", available},
	{"allowed on credits", Codex, fullButAllowed + `,"credits":{"has_credits":true,"balance":null}`, "gpt-5.5", blocked("weekly", inAWeek)},
	{"allowed on a balance", Codex, fullButAllowed + `,"credits":{"balance":"12.5"}`, "gpt-5.5", blocked("weekly", inAWeek)},
	{"the later of two", Codex, meter(100, 100), "gpt-5.5", blocked("weekly", inAWeek)},
	{"by length", Codex, `"rate_limit":{"primary_window":` + codexFigure(100, 30*day, inAWeek) + "}", "", blocked("30-day", inAWeek)},
	{"relative reset", Codex, `"rate_limit":{"primary_window":{"used_percent":100,"reset_after_seconds":3600}}`, "", blocked("usage", inAnHour)},
	{"not allowed", Codex, `"rate_limit":{"allowed":false,"primary_window":null}`, "", blocked("account", time.Time{})},
	{"flag alone", Codex, `"rate_limit":{"limit_reached":true,"primary_window":` + codexFigure(7, day, inAWeek) + "}", "", blocked("account", time.Time{})},
	{"allowed, no windows", Codex, `"rate_limit":{"allowed":true}`, "", available},
	{"no meter", Codex, `"rate_limit":null`, "", Verdict{}},
	{"malformed figure", Codex, meter(`"3"`, 3), "", Verdict{}},
	{"malformed beside exhausted", Codex, meter("null", 100), "", blocked("weekly", inAWeek)},
	{"spark has quota", Codex, meter(100, 3) + extraMeter("Fast", "codex_bengalfox", 1), "gpt-5.3-codex-spark", available},
	{"spark is exhausted", Codex, meter(1, 3) + extraMeter("Spark", "", 100), "gpt-5.3-codex-spark", blocked("5-hour Spark", inAnHour)},
	{"another model's meter", Codex, meter(1, 3) + extraMeter("Spark", "", 100), "gpt-5.5", available},
	{"own meter", Codex, meter(1, 3) + extraMeter("GPT-6 Pro", "x", 100), "gpt-6-pro", blocked("5-hour GPT-6 Pro", inAnHour)},
	{"only a spend limit", Codex, `"rate_limit":null,` + spendControl(false, 5), "gpt-5.5", available},
	{"a spend limit that resets", Codex, `"rate_limit":{"allowed":false},` + spendControl(true, 100) + reachedType("workspace_member_usage_limit_reached"), "", blocked("spend limit", inAWeek)},
	{"a spend limit that does not", Codex, `"rate_limit":null,"spend_control":{"reached":true}`, "", capped("spend limit", spendCap)},
	{"the workspace's limit, not the member's", Codex, meter(100, 3) + "," + spendControl(true, 5), "", capped("spend limit", spendCap)},
	{"no credits", Codex, `"rate_limit":{"allowed":false}` + reachedType("workspace_member_credits_depleted"), "", capped("account", creditsCap)},
	{"no credits and no meter", Codex, `"rate_limit":null` + reachedType("workspace_owner_credits_depleted"), "", capped("account", creditsCap)},
	{"an owner's cap", Codex, `"rate_limit":{"allowed":false}` + reachedType("workspace_owner_usage_limit_reached"), "", capped("account", spendCap)},
	{"no credits at a window", Codex, meter(100, 3) + reachedType("workspace_member_credits_depleted"), "", blocked("5-hour", inAnHour)},
	{"no credits, but quota", Codex, meter(1, 3) + reachedType("workspace_member_credits_depleted"), "", available},

	{"1.0 is one percent", Claude, shared("1.0", "1.0") + `,"code_name":{"utilization":100},"extra_usage":{"utilization":100}`, "claude-opus-4", available},
	{"derived: five-hour", Claude, shared(100, 9) + `,"extra_usage":{"is_enabled":true}`, "claude-opus-4", blocked("5-hour", inAnHour)},
	{"derived: both", Claude, shared(104, 100), "claude-opus-4", blocked("weekly", inAWeek)},
	{"derived: own family", Claude, shared(1, 1) + "," + legacy("seven_day_opus", 100, inAWeek), "claude-opus-4", blocked("weekly Opus", inAWeek)},
	{"derived: other family", Claude, shared(1, 1) + "," + limits(row("weekly_scoped", "Fable 5", 100)), "claude-haiku-4", available},
	{"derived: unknown family", Claude, shared(1, 1) + "," + limits(row("weekly_scoped", "Fable", 100)), "claude-saga-1", blocked("weekly Fable", inAWeek)},
	{"derived: unknown scope", Claude, shared(1, 1) + "," + limits(row("weekly_scoped", "Sa\tga", 100)), "claude-opus-4", blocked("weekly Sa ga", inAWeek)},
	{"derived: unknown kind", Claude, shared(1, 1) + "," + limits(row("monthly_all", "", 100)), "claude-opus-4", blocked("monthly all", inAWeek)},
	{"derived: the forms disagree", Claude, shared(1, 99) + "," + limits(row("weekly_all", "", 100)), "claude-opus-4", blocked("weekly", inAWeek)},
	{"rows alone", Claude, limits(row("session", "", 1), row("weekly_all", "", 1), row("spend", "", 100)), "claude-opus-4", available},
	{"plan with no five-hour window", Claude, `"five_hour":null,` + limits(row("weekly_all", "", 1)), "claude-opus-4", available},
	{"five_hour absent", Claude, limits(row("weekly_all", "", 1)), "claude-opus-4", available},
	{"five_hour null, no rows", Claude, `"five_hour":null,` + legacy("seven_day", 1, inAWeek), "claude-opus-4", available},
	{"five_hour null, bad rows", Claude, `"five_hour":null,` + limits(row("weekly_all", "", 1), "7"), "claude-opus-4", Verdict{}},
	{"no weekly window", Claude, legacy("five_hour", 1, inAnHour), "claude-opus-4", available},
	{"a seat with no shared week", Claude, `"seven_day":null,` + limits(row("session", "", 29), row("weekly_scoped", "Fable", 0)), "claude-fable-5", available},
	{"malformed figure", Claude, shared(-1, 1), "claude-opus-4", Verdict{}},
	{"malformed family", Claude, shared(1, 1) + "," + legacy("seven_day_opus", "null", inAWeek), "claude-opus-4", Verdict{}},
}

func TestVerdicts(t *testing.T) {
	for _, c := range usageCases {
		usage, err := ParseUsage(c.plan, 200, []byte("{"+c.fields+"}"), wednesday)
		if got := usage.For(c.model); got != c.want {
			t.Errorf("%s, %s: got %+v (%v), want %+v", c.plan, c.name, got, err, c.want)
		}
	}
}

func TestUnknownUsageSaysWhyWithoutTheBody(t *testing.T) {
	for _, c := range []struct {
		status    int
		body, why string
	}{
		{429, "{" + shared(1, 1) + "}", "rate-limited"},
		{401, `"private"`, "login"},
		{302, "private", "HTTP 302"},
		{200, "<html>private</html>", "not JSON"},
		{200, "{" + shared(1, 1), "not JSON"},
		{200, `{"email":"private"}`, "lacks"},
		{200, `["private"]`, "lacks"},
		{200, strings.Repeat(" ", maxReply+1), "larger"},
	} {
		for _, plan := range All() {
			_, err := ParseUsage(plan, c.status, []byte(c.body), wednesday)
			if err == nil || !strings.Contains(err.Error(), c.why) || strings.Contains(err.Error(), "private") {
				t.Errorf("%s, HTTP %d: got %v, want %q", plan, c.status, err, c.why)
			}
		}
	}
}

func TestKeptKeysAreEnough(t *testing.T) {
	for _, c := range usageCases {
		var reply map[string]json.RawMessage
		if err := json.Unmarshal([]byte("{"+c.fields+"}"), &reply); err != nil {
			t.Fatal(err)
		}
		maps.DeleteFunc(reply, func(key string, _ json.RawMessage) bool { return !slices.Contains(c.plan.definition().keep, key) })
		body, _ := json.Marshal(reply)
		if usage, _ := ParseUsage(c.plan, 200, body, wednesday); usage.For(c.model) != c.want {
			t.Errorf("%s, %s: a needed key is not kept", c.plan, c.name)
		}
	}
}

func TestReportedUsage(t *testing.T) {
	paths, _ := filepath.Glob("../../../../shared/data/usage/*.json")
	if len(paths) == 0 {
		t.Skip("no collection of reported replies beside the checkout")
	}
	exceptions := map[string]Verdict{
		"codex-plus-weekly-exhausted":         blocked("weekly", time.Unix(1780208142, 0).UTC()),
		"codex-prolite-allowed-but-exhausted": blocked("weekly", time.Unix(1787818710, 0).UTC()),
		"codex-workspace-credits-depleted":    capped("account", creditsCap),
		"claude-http429":                      {},
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		plan, _, _ := strings.Cut(name, "-")
		want, ok := exceptions[name]
		if !ok {
			want = available
		}
		body, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if usage, err := ParseUsage(Plan(plan), 200, body, wednesday); usage.For("any") != want {
			t.Errorf("%s: got %+v, %v", name, usage, err)
		}
	}
}

func FuzzParseUsage(f *testing.F) {
	for _, c := range usageCases {
		f.Add(string(c.plan), []byte("{"+c.fields+"}"), c.model)
	}
	f.Fuzz(func(t *testing.T, plan string, body []byte, model string) {
		usage, err := ParseUsage(Plan(plan), 200, body, wednesday)
		if err != nil {
			return
		}
		var shared Usage
		data, err := json.Marshal(usage)
		if err != nil || json.Unmarshal(data, &shared) != nil || !reflect.DeepEqual(shared, usage) || shared.For(model) != usage.For(model) {
			t.Errorf("%+v does not survive JSON: %v", usage, err)
		}
		for _, w := range usage.Windows {
			if strings.ContainsAny(w.Label+w.Cap, "\x1b\n") {
				t.Errorf("controls in %+v", w)
			}
		}
	})
}

func TestAReportedBusinessReply(t *testing.T) {
	body, err := os.ReadFile("../../../../shared/data/misread/codex-business-spend-control.json")
	if err != nil {
		t.Skip("no collection of reported replies beside the checkout")
	}
	reset := time.Unix(1788220800, 0).UTC()
	usage, err := ParseUsage(Codex, 200, body, reset.Add(-17*day))
	if want := []UsageWindow{{Label: "spend limit", Percent: 5, ResetAt: reset}}; !slices.Equal(usage.Windows, want) {
		t.Errorf("got %+v, %v", usage, err)
	}
}

func TestRepliesThatWereOnceMisread(t *testing.T) {
	for name, c := range map[string]struct {
		plan     Plan
		at, bars string
		want     Availability
	}{
		"kimi-monthly-plan":            {Kimi, "2026-09-23T04:00:00Z", "5-hour 44, monthly 78.77", Available},
		"kimi-month-used-up":           {Kimi, "2026-09-23T04:00:00Z", "5-hour 0, monthly 100", Blocked},
		"kimi-month-used-up-with-week": {Kimi, "2026-09-23T04:00:00Z", "5-hour 0, weekly 31, monthly 100", Blocked},
		"kimi-5h-full-ratio-zero":      {Kimi, "2026-09-23T04:00:00Z", "5-hour 100, monthly 7.95", Blocked},
		"claude-team-no-shared-week":   {Claude, "2026-10-23T20:00:00Z", "5-hour 29, weekly Fable 0", Available},
		"codex-team-100-but-allowed":   {Codex, "2026-08-04T16:00:00Z", "weekly 100 allowed", Available},
		"codex-luna-reserve":           {Codex, "2026-08-04T16:00:00Z", "5-hour 100, weekly 40, weekly gpt-reserve 0", Blocked},
		"minimax-row-named-by-model":   {MiniMax, "2026-08-16T12:00:00Z", "5-hour 8, weekly 2", Available},
		"omp-report-kiro-spent-bonus":  {"kiro", "2026-09-10T12:00:00Z", "30-day 10", Available},
	} {
		body, err := os.ReadFile("../../../../shared/data/misread-0.2.0/usage/" + name + ".json")
		if err != nil {
			t.Skip("no collection of reported replies beside the checkout")
		}
		at, _ := time.Parse(time.RFC3339, c.at)
		usage, err := ParseUsage(c.plan, 200, body, at)
		if strings.HasPrefix(name, "omp-report") {
			usage, err = ParseReport(c.plan, body, at)
		}
		state := usage.For("gpt-5.6-luna").State
		for i := range usage.Windows {
			usage.Windows[i].ResetAt = time.Time{}
		}
		if got := brief(usage.Windows); got != c.bars || state != c.want {
			t.Errorf("%s: got %q, %q (%v)", name, got, state, err)
		}
	}
}
