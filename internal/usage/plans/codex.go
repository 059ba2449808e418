package plans

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/usage/resettime"
)

// Codex is a ChatGPT subscription.
const Codex Plan = "codex"

const (
	sparkScope  = "spark"
	codexHeader = "x-codex-"
)

func init() { register(codexPlan) }

func codexPlan() definition {
	const origin, claims = "https://chatgpt.com", "https://api.openai.com/auth"
	return definition{
		id: Codex, name: "Codex", providers: []string{"openai-codex", "openai"},
		routes:      []route{{origin, origin + "/backend-api/wham/usage"}},
		paidOrigins: []string{origin, "https://api.openai.com"},
		login:       loginRules{Claims: [][]string{{claims, "chatgpt_account_id"}, {claims, "chatgpt_user_id"}}},
		request:     get("ChatGPT-Account-Id", "{account}"),
		keep:        []string{"rate_limit", "additional_rate_limits", "spend_control", "rate_limit_reached_type", "credits"},
		read:        clock.codexWindows,
		// OMP's report counts credits as quota.
		report: reportRules{unusable: true},
		live: liveRules{
			headers:     `^x-codex-(active-limit|.*limit-name|(.*-)?(primary|secondary)-(used-percent|window-minutes|reset-at|reset-after-seconds))$`,
			readHeaders: clock.codexHeaders,
			event:       "codex.rate_limits",
			eventKeep:   []string{"rate_limits", "additional_rate_limits", "metered_limit_name"},
			readEvent:   clock.codexEvent,
		},
		windowsFor: Usage.codexWindowsFor,
	}
}

// codexMeter is a set of windows. The zero value is the account's own, which all models share.
type codexMeter struct{ name, scope string }

func namedMeter(name, feature string) codexMeter {
	name = cmp.Or(shown(name), shown(feature), "other")
	if codexScope(feature) == sparkScope {
		return codexMeter{name, sparkScope}
	}
	return codexMeter{name, codexScope(name)}
}

func (c clock) codexWindow(m codexMeter, seconds, percent float64, resetAt, resetAfter gjson.Result) UsageWindow {
	w := c.window(strings.TrimSpace(lengthLabel(seconds)+" "+m.name), m.scope, percent, resetAt)
	if after := numeral(resetAfter); w.ResetAt.IsZero() && !math.IsNaN(after) {
		w.ResetAt = resettime.After(c.now, after).Round(time.Second).UTC()
	}
	return w
}

func (c clock) codexWindows(reply gjson.Result) []UsageWindow {
	hasCredits := codexHasCredits(reply.Get("credits"))
	windows := c.withWorkspaceLimits(c.codexMeterWindows(reply.Get("rate_limit"), codexMeter{}, hasCredits), reply)
	for _, extra := range reply.Get("additional_rate_limits").Array() {
		meter := namedMeter(extra.Get("limit_name").Str, extra.Get("metered_feature").Str)
		windows = append(windows, c.codexMeterWindows(extra.Get("rate_limit"), meter, hasCredits)...)
	}
	return windows
}

func codexHasCredits(credits gjson.Result) bool {
	held := credits.Get("has_credits").Bool() || credits.Get("unlimited").Bool() || numeral(credits.Get("balance")) > 0
	return held && !credits.Get("overage_limit_reached").Bool()
}

func (c clock) codexMeterWindows(limit gjson.Result, m codexMeter, hasCredits bool) []UsageWindow {
	allowed, reached := limit.Get("allowed").Type, limit.Get("limit_reached").Raw
	// With credits, a full window may be allowed only because the user's money pays for it.
	isFree := allowed == gjson.True && reached == "false" && !hasCredits
	var windows []UsageWindow
	for _, key := range []string{"primary_window", "secondary_window"} {
		if raw := limit.Get(key); raw.Type != gjson.Null {
			windows = append(windows, c.codexWindow(m, number(raw.Get("limit_window_seconds")), number(raw.Get("used_percent")),
				raw.Get("reset_at"), raw.Get("reset_after_seconds")).allowedIf(isFree))
		}
	}

	// The flags can speak for a meter whose windows do not.
	whole := UsageWindow{Label: cmp.Or(m.name, accountLabel), Scope: m.scope}
	whole.Refused = allowed == gjson.False || reached == "true"
	if whole.Refused && !slices.ContainsFunc(windows, UsageWindow.Exhausted) || allowed == gjson.True && windows == nil {
		windows = append(windows, whole)
	}
	return windows
}

// withWorkspaceLimits adds a workspace's spend limit, and explains a refusal that no window accounts for.
func (c clock) withWorkspaceLimits(windows []UsageWindow, reply gjson.Result) []UsageWindow {
	const spendCap = "the workspace's spend limit is reached"
	reached := reply.Get("spend_control.reached").Type == gjson.True
	if raw := reply.Get("spend_control.individual_limit"); raw.IsObject() || reached {
		percent := number(raw.Get("used_percent"))
		if math.IsNaN(percent) {
			percent = percentOf(numeral(raw.Get("limit")), numeral(raw.Get("used")), math.NaN())
		}
		w := c.codexWindow(codexMeter{}, 0, percent, raw.Get("reset_at"), raw.Get("reset_after_seconds"))
		w = w.allowedIf(reply.Get("spend_control.reached").Raw == "false")
		w.Label = "spend limit"
		// If the member's own limit is not what was reached, its reset lifts nothing.
		if reached && !w.Exhausted() {
			w.ResetAt = time.Time{}
		}
		if w = w.refusedIf(reached); w.Exhausted() {
			// The meter's flags say no more than this window does.
			windows = slices.DeleteFunc(windows, func(other UsageWindow) bool { return other.Refused })
			if w.ResetAt.IsZero() {
				w.Cap = spendCap
			}
		}
		windows = append(windows, w)
	}

	// A member with no credits gets the same type at an ordinary window, whose reset does end the block.
	kind := cmp.Or(reply.Get("rate_limit_reached_type.type").Str, reply.Get("rate_limit_reached_type").Str)
	explained := slices.ContainsFunc(windows, func(w UsageWindow) bool { return w.Percent >= 100 && !w.Allowed || w.Cap != "" })
	allowed := reply.Get("rate_limit.allowed").Type == gjson.True && !slices.ContainsFunc(windows, UsageWindow.Exhausted)
	if !strings.HasPrefix(kind, "workspace") || explained || allowed {
		return windows
	}
	refusal := UsageWindow{Label: accountLabel, Refused: true, Cap: spendCap}
	if strings.Contains(kind, "credits") {
		refusal.Cap = "the workspace's credits are used up"
	}
	return append(slices.DeleteFunc(windows, func(w UsageWindow) bool { return w.Label == accountLabel }), refusal)
}

// meterInForce says whose figures a response gives without naming them. On a Spark turn they are Spark's.
func meterInForce(active, name, modelID string) codexMeter {
	switch {
	case name != "" && active != "codex":
		return namedMeter(name, active)
	case codexScope(cmp.Or(active, modelID)) == sparkScope:
		return codexMeter{"Spark", sparkScope}
	case strings.HasPrefix(active, "codex_"):
		return namedMeter("", active)
	}
	return codexMeter{}
}

func (c clock) codexHeaders(headers map[string]string, modelID string) []UsageWindow {
	var windows []UsageWindow
	read := func(prefix string, m codexMeter) {
		for _, slot := range []string{"primary-", "secondary-"} {
			value := func(name string) gjson.Result { return literal(headers[prefix+slot+name]) }
			// A length of 0 means that there is no such window.
			if minutes := numeral(value("window-minutes")); minutes > 0 {
				windows = addStricter(windows, c.codexWindow(m, minutes*60, numeral(value("used-percent")), value("reset-at"), value("reset-after-seconds")))
			}
		}
	}
	active := headers[codexHeader+"active-limit"]
	read(codexHeader, meterInForce(active, headers["x-"+strings.ReplaceAll(active, "_", "-")+"-limit-name"], modelID))
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if prefix, ok := strings.CutSuffix(name, "primary-used-percent"); ok && prefix != codexHeader {
			read(prefix, namedMeter(headers[prefix+"limit-name"], strings.Trim(strings.TrimPrefix(prefix, codexHeader), "-")))
		}
	}
	return windows
}

func (c clock) codexEvent(event gjson.Result, modelID string) []UsageWindow {
	var windows []UsageWindow
	read := func(limits gjson.Result, m codexMeter) {
		for _, key := range []string{"primary", "secondary"} {
			if raw := limits.Get(key); raw.Get("window_minutes").Num > 0 {
				windows = addStricter(windows, c.codexWindow(m, raw.Get("window_minutes").Num*60, number(raw.Get("used_percent")),
					raw.Get("reset_at"), raw.Get("reset_after_seconds")))
			}
		}
	}
	read(event.Get("rate_limits"), meterInForce(event.Get("metered_limit_name").Str, "", modelID))
	event.Get("additional_rate_limits").ForEach(func(name, limits gjson.Result) bool {
		read(limits, namedMeter(name.Str, ""))
		return true
	})
	return windows
}

// codexScope gives a meter's name and the id of its model the same spelling.
func codexScope(name string) string {
	name = strings.ToLower(name)
	if strings.Contains(name, sparkScope) || strings.Contains(name, "bengalfox") {
		return sparkScope
	}
	return strings.ReplaceAll(strings.ReplaceAll(name, " ", "-"), "_", "-")
}

// codexWindowsFor returns the model's own meter if it has one, and the shared one otherwise.
func (u Usage) codexWindowsFor(modelID string) []UsageWindow {
	if own := u.scoped(codexScope(modelID)); len(own) > 0 {
		return own
	}
	return u.scoped("")
}
