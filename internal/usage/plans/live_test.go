package plans

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

func TestLiveFigures(t *testing.T) {
	codex, claude := login("openai-codex", "https://chatgpt.com", true), login("anthropic", "https://api.anthropic.com", true)
	copilot := login("github-copilot", "", true)
	const (
		primary = "x-codex-primary-used-percent:91.5 x-codex-primary-window-minutes:300 x-codex-primary-reset-at:$HOUR_S "
		spark   = "x-codex-bengalfox-limit-name:Spark-5 x-codex-bengalfox-primary-used-percent:3 x-codex-bengalfox-primary-window-minutes:300 "
		event   = `"rate_limits":{"primary":{"used_percent":91,"window_minutes":10080,"reset_after_seconds":3600},"secondary":null}`
	)
	for _, c := range []struct {
		login                       protocol.Identified
		model, headers, event, want string
	}{
		{codex, "gpt", primary + "x-codex-secondary-used-percent:0 x-codex-secondary-window-minutes:0", "", "5-hour 91.5 +1h"},
		{codex, "gpt", primary + spark + "x-codex-active-limit:premium", "", "5-hour 91.5 +1h, 5-hour Spark-5 3"},
		{codex, "gpt", primary + spark + "x-codex-active-limit:codex_bengalfox", "", "5-hour Spark-5 91.5 +1h"},
		{codex, "gpt-spark", primary, "", "5-hour Spark 91.5 +1h"},
		{codex, "gpt", "x-codex-primary-used-percent:NaN x-codex-primary-window-minutes:300", "", ""},
		{codex, "gpt", "", event, "weekly 91 +1h"},
		{codex, "gpt", "", event + `,"metered_limit_name":"codex_bengalfox"`, "weekly Spark 91 +1h"},
		{codex, "gpt", "", `"additional_rate_limits":{"Fast":{"primary":{"used_percent":2,"window_minutes":300}}}`, "5-hour Fast 2"},
		{claude, "opus", "@5h-utilization:0.29 @5h-reset:$HOUR_S @7d-utilization:1.0 @7d-reset:$WEEK_S", "", "5-hour 29 +1h, weekly 100 +168h"},
		{claude, "claude-fable", "@7d_oi-utilization:0.5 @5h-status:rejected", "", "5-hour 0!, weekly Fable 50"},
		{claude, "opus", "@5h-utilization:-1 @7d-utilization: @status:allowed", "", ""},
		{login("anthropic", "https://api.anthropic.com", false), "opus", "@5h-utilization:0.5", "", ""},
		{login("anthropic", "https://proxy.example.com", true), "opus", "@5h-utilization:0.5", "", ""},
		{
			copilot, "m", "x-usage-ratelimit-weekly:rem=29.7&rst=2026-06-17T12%3A00%3A00Z x-quota-snapshot-chat:ent=-1&rem=100 " +
				"x-quota-snapshot-premium_interactions:ent=300&rem=0 x-quota-snapshot-completions:ent=9&rem=0", "", "weekly 70.3 +168h, premium requests 100",
		},
	} {
		seen := protocol.UsageSeen{Login: c.login, Headers: map[string]string{}, Event: "{" + c.event + "}"}
		seen.Login.Model.ID = c.model
		passed := regexp.MustCompile(OfProvider(c.login.Model.Provider).definition().live.headers)
		for header := range strings.FieldsSeq(strings.ReplaceAll(withTimes(c.headers), "@", claudeHeader)) {
			if name, value, _ := strings.Cut(header, ":"); passed.MatchString(name) {
				seen.Headers[name] = value
			}
		}
		if got := brief(ParseLive(seen, wednesday).Windows); got != c.want {
			t.Errorf("%s%s\n got %q\nwant %q", c.headers, c.event, got, c.want)
		}
	}
}

func TestCodexsTurnStateStaysInTheHost(t *testing.T) {
	for _, pattern := range []string{Codex.definition().live.headers, refusalHeaders} {
		if regexp.MustCompile(pattern).MatchString("x-codex-turn-state") {
			t.Errorf("%s passes it on", pattern)
		}
	}
}
