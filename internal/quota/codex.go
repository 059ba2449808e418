package quota

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	codexHost  = "chatgpt.com"
	openAIHost = "api.openai.com"
	sparkScope = "spark"
)

func isOpenAI(provider string) bool { return provider == "openai-codex" || provider == "openai" }

func codexEndpoint() Endpoint {
	return Endpoint{
		Plan:          Codex,
		URL:           "https://" + codexHost + "/backend-api/wham/usage",
		Headers:       map[string]string{"Accept": "application/json", "User-Agent": userAgent},
		AccountHeader: "ChatGPT-Account-Id",
		Keep:          []string{"rate_limit", "additional_rate_limits"},
	}
}

// codexWindows never looks at credits: they are the user's money.
func (c clock) codexWindows(reply gjson.Result) []UsageWindow {
	windows := c.codexMeter(reply.Get("rate_limit"), "", "")
	for _, meter := range reply.Get("additional_rate_limits").Array() {
		name, feature := shown(meter.Get("limit_name").Str), shown(meter.Get("metered_feature").Str)
		name = cmp.Or(name, feature, "other")
		scope := codexScope(name)
		if codexScope(feature) == sparkScope {
			scope = sparkScope
		}
		windows = append(windows, c.codexMeter(meter.Get("rate_limit"), name, scope)...)
	}
	return windows
}

func (c clock) codexMeter(meter gjson.Result, name, scope string) []UsageWindow {
	var windows []UsageWindow
	for _, key := range []string{"primary_window", "secondary_window"} {
		raw := meter.Get(key)
		if raw.Type == gjson.Null {
			continue
		}
		label := strings.TrimSpace(lengthLabel(raw.Get("limit_window_seconds").Num) + " " + name)
		w := c.window(label, scope, raw.Get("used_percent"), raw.Get("reset_at"))
		if after := raw.Get("reset_after_seconds"); w.ResetAt.IsZero() && after.Type == gjson.Number {
			w.ResetAt = c.later(after.Num).Round(time.Second).UTC()
		}
		windows = append(windows, w)
	}

	// The flags can speak for a meter whose windows do not.
	allowed := meter.Get("allowed").Type
	whole := UsageWindow{Label: cmp.Or(name, "account"), Scope: scope}
	whole.Refused = allowed == gjson.False || meter.Get("limit_reached").Type == gjson.True
	if whole.Refused && !slices.ContainsFunc(windows, UsageWindow.Exhausted) || allowed == gjson.True && windows == nil {
		windows = append(windows, whole)
	}
	return windows
}

// lengthLabel names a window by its length, since the primary one can be hours, a week or a month.
func lengthLabel(seconds float64) string {
	switch hours := math.Round(seconds / 3600); {
	case seconds < 60 || seconds > horizon.Seconds():
		return "usage"
	case seconds < 3570:
		return fmt.Sprintf("%.0f-minute", seconds/60)
	case hours == 24:
		return "daily"
	case hours == 7*24:
		return "weekly"
	case hours >= 48:
		return fmt.Sprintf("%.0f-day", hours/24)
	default:
		return fmt.Sprintf("%.0f-hour", hours)
	}
}

// codexScope gives a meter's name and the id of its model the same spelling.
func codexScope(name string) string {
	name = strings.ToLower(name)
	if strings.Contains(name, sparkScope) || strings.Contains(name, "bengalfox") {
		return sparkScope
	}
	return strings.NewReplacer(" ", "-", "_", "-").Replace(name)
}

// codexWindowsFor returns the model's own meter if it has one, and the shared one otherwise.
func (u Usage) codexWindowsFor(modelID string) []UsageWindow {
	if own := u.scoped(codexScope(modelID)); len(own) > 0 {
		return own
	}
	return u.scoped("")
}

// codexExhausted returns the latest reset among the windows that response headers show as used up.
func (c clock) codexExhausted(headers map[string]string) time.Time {
	var reset time.Time
	for _, prefix := range []string{"x-codex-primary-", "x-codex-secondary-"} {
		if atLeast(headers[prefix+"used-percent"], 100) {
			at, _ := c.read(headers[prefix+"reset-at"])
			reset = latest(reset, firstKnown(at, c.in(headers[prefix+"reset-after-seconds"], time.Second)))
		}
	}
	return reset
}
