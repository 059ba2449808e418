package plans

import (
	"fmt"
	"strings"
	"testing"
)

func limit(id, scope, hours, amount string) string {
	window := ""
	if hours != "" {
		window = fmt.Sprintf(`"window":{"durationMs":%s,"resetsAt":$HOUR_MS},`, map[string]string{"5": "18000000", "168": "604800000"}[hours])
	}
	return fmt.Sprintf(`{"id":%q,"scope":{%s},%s"amount":{%s}}`, id, scope, window, amount)
}

func TestOMPsReport(t *testing.T) {
	const full, little = `"usedFraction":1`, `"usedFraction":0.29`
	short, week := limit("a:5h", "", "5", little), limit("a:7d", "", "168", little)
	gravity := []string{limit("google-antigravity:google:x", "", "5", full), limit("google-antigravity:anthropic:x", "", "5", little)}
	gemini := []string{limit("a", `"modelId":"gemini-flash"`, "5", full), limit("b", `"modelId":"gemini-flash-lite"`, "5", little)}
	spent := limit("k:credits", "", "5", full)
	grant := func(id, amount string) string {
		return fmt.Sprintf(`{"id":%q,"window":{"resetLabel":"expires","resetsAt":$WEEK_MS},"amount":{%s}}`, id, amount)
	}
	cursor := []string{limit("cursor:requests:gpt-4", "", "168", `"used":0`), limit("cursor:usd:individual-auto", "", "168", little), limit("cursor:usd:individual-api", "", "168", full)}
	factory := []string{limit("factory-droid:core:5h", "", "5", little), limit("factory-droid:standard:5h", "", "5", full)}
	const pools = "weekly Cursor models 29 +1h, weekly other models 100 +1h"
	for _, c := range []struct {
		plan          Plan
		limits        []string
		model, window string
		want          Availability
	}{
		{"new", []string{short}, "m", "5-hour 29 +1h", Available},
		{"new", []string{limit("a", "", "5", `"used":5,"limit":5`)}, "m", "5-hour 100 +1h", Blocked},
		{"new", []string{limit("a", "", "5", `"remainingFraction":0.25`)}, "m", "5-hour 75 +1h", Available},
		{"new", []string{`{"status":"exhausted","window":{"label":"Monthly"}}`}, "m", "monthly 0!", Blocked},
		{"new", []string{`{"status":"ok","window":{"id":"7d"},"amount":{"usedFraction":1}}`}, "m", "weekly 100", Blocked},
		{"new", []string{short, `{"status":"ok","amount":{}}`}, "m", "5-hour 29 +1h", Available},
		{"new", []string{short, limit("b", "", "168", "")}, "m", "5-hour 29 +1h, weekly ? +1h", Unknown},
		{"new", nil, "m", "", Unknown},
		// Money is not quota, whether there is some or none.
		{"new", []string{limit("a:credits", "", "", `"usedFraction":0,"unit":"credits"`)}, "m", "", Unknown},
		{"supergrok", []string{limit("x:credits:1w", "", "168", full), limit("x:on-demand", "", "5", little)}, "m", "weekly 100 +1h", Blocked},
		{Claude, []string{short, week, limit("anthropic:extra", "", "", full)}, "opus", "5-hour 29 +1h, weekly 29 +1h", Available},
		{Claude, []string{week, limit("a", `"tier":"opus"`, "168", full)}, "claude-haiku", "weekly 29 +1h, weekly Opus 100 +1h", Available},
		{Claude, []string{short}, "opus", "5-hour 29 +1h", Available},
		// A grant is no limit. While a free one lasts, it serves in place of the plan.
		{"kiro", []string{short, grant("k:bonus:0", full)}, "m", "5-hour 29 +1h", Available},
		{"new", []string{short, grant("k:welcome", full)}, "m", "5-hour 29 +1h", Available},
		{"new", []string{short, limit("k:trial", "", "168", full)}, "m", "5-hour 29 +1h", Available},
		{"kiro", []string{spent, grant("k:bonus:0", little)}, "m", "5-hour 100 allowed +1h", Available},
		{"kiro", []string{spent, grant("k:add-on:0", little)}, "m", "5-hour 100 +1h", Blocked},
		{"cursor", cursor, "composer-2", pools, Available},
		{"cursor", cursor, "default", pools, Available},
		{"cursor", cursor, "claude-opus", pools, Blocked},
		{"factory-droid", factory, "glm-5", "5-hour core models 29 +1h, 5-hour standard models 100 +1h", Available},
		{"factory-droid", factory, "claude-opus", "5-hour core models 29 +1h, 5-hour standard models 100 +1h", Blocked},
		{ZAI, []string{short, limit("zai:features:zread:1mo", "", "168", full)}, "glm", "5-hour 29 +1h", Available},
		{Copilot, []string{limit("copilot:premium", "", "5", little), limit("copilot:completions", "", "5", full)}, "m", "premium requests 29 +1h", Available},
		{"antigravity", gravity, "claude-opus", "5-hour Gemini 100 +1h, 5-hour Claude 29 +1h", Available},
		{"antigravity", gravity, "gemini-3", "5-hour Gemini 100 +1h, 5-hour Claude 29 +1h", Blocked},
		{"antigravity", gravity[1:], "other", "5-hour Claude 29 +1h", Unknown},
		{"gemini-cli", gemini, "gemini-flash-lite", "5-hour gemini-flash 100 +1h, 5-hour gemini-flash-lite 29 +1h", Available},
	} {
		body := withTimes(`{"limits":[` + strings.Join(c.limits, ",") + "]}")
		usage, err := ParseReport(c.plan, []byte(body), wednesday)
		if got := brief(usage.Windows); got != c.window || usage.For(c.model).State != c.want {
			t.Errorf("%s %s\n got %q, %q (%v)\nwant %q, %q", c.plan, body, got, usage.For(c.model).State, err, c.window, c.want)
		}
	}
}

func TestAClaudeWindowThatOMPDroppedIsUnknown(t *testing.T) {
	body := withTimes(`{"limits":[` + limit("a:7d", "", "168", `"usedFraction":0.01`) + `],"raw":{` + shared(`"many"`, 1) + "}}")
	if usage, err := ParseReport(Claude, []byte(body), wednesday); err != nil || usage.For("opus").State != Unknown {
		t.Errorf("got %s, %v", brief(usage.Windows), err)
	}
}

func TestKimisMonthIsReadThoughOMPLeavesItOut(t *testing.T) {
	body := withTimes(`{"limits":[` + limit("a:5h", "", "5", `"usedFraction":0`) + `],"raw":{"usages":{"limit_month_total":{"used_ratio":1,"reset_time":"$WEEK"}}}}`)
	if usage, err := ParseReport(Kimi, []byte(body), wednesday); usage.For("k3") != blocked("monthly", inAWeek) {
		t.Errorf("got %s, %v", brief(usage.Windows), err)
	}
}
