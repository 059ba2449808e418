package quota

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	claudeProvider = "anthropic"
	claudeHost     = "api.anthropic.com"
	claudeHeader   = "anthropic-ratelimit-unified-"
	sessionLabel   = "5-hour"
	weeklyLabel    = "weekly"
)

var claudeFamilies = [...]string{"opus", "sonnet", "haiku", "fable", "mythos"}

func claudeEndpoint() Endpoint {
	keep := []string{"five_hour", "seven_day", "limits"}
	for _, family := range claudeFamilies {
		keep = append(keep, "seven_day_"+family)
	}
	return Endpoint{
		Plan:    Claude,
		URL:     "https://" + claudeHost + "/api/oauth/usage",
		Headers: map[string]string{"Accept": "application/json", "User-Agent": userAgent, "anthropic-beta": "oauth-2025-04-20"},
		Keep:    keep,
	}
}

// claudeFamily returns the family in a model's id or display name, or "" if none is known.
func claudeFamily(name string) string {
	for _, family := range claudeFamilies {
		if strings.Contains(strings.ToLower(name), family) {
			return family
		}
	}
	return ""
}

func familyLabel(period, family string) string {
	return period + " " + strings.ToUpper(family[:1]) + family[1:]
}

// claudeWindows joins the legacy keys and limits[], which most replies have both of.
func (c clock) claudeWindows(reply gjson.Result) []UsageWindow {
	var windows []UsageWindow
	legacy := func(key, label, scope string) {
		if raw := reply.Get(key); raw.Type != gjson.Null {
			windows = append(windows, c.window(label, scope, raw.Get("utilization"), raw.Get("resets_at")))
		}
	}
	legacy("five_hour", sessionLabel, "")
	legacy("seven_day", weeklyLabel, "")
	for _, family := range claudeFamilies {
		legacy("seven_day_"+family, familyLabel(weeklyLabel, family), family)
	}

	weeklyRow, wellFormed := false, true
	for _, row := range reply.Get("limits").Array() {
		kind := row.Get("kind").Str
		if kind == "extra_usage" || kind == "spend" {
			continue
		}
		label, scope := claudeRow(kind, row.Get("scope"))
		w := c.window(label, scope, row.Get("percent"), row.Get("resets_at"))
		windows = addStricter(windows, w)
		weeklyRow = weeklyRow || strings.HasPrefix(kind, "weekly")
		wellFormed = wellFormed && kind != "" && !w.Unknown
	}

	require := func(label string) {
		if !slices.ContainsFunc(windows, func(w UsageWindow) bool { return w.Label == label }) {
			windows = append(windows, UsageWindow{Label: label, Unknown: true})
		}
	}
	// Some plans have no five-hour window, and this is the one way in which they say so.
	if reply.Get("five_hour").Raw != "null" || !weeklyRow || !wellFormed {
		require(sessionLabel)
	}
	require(weeklyLabel)
	return windows
}

// claudeRow names a row of limits[]. A kind or a scope that is not known covers every model.
func claudeRow(kind string, rowScope gjson.Result) (label, scope string) {
	switch kind {
	case "session":
		return sessionLabel, ""
	case "weekly_all":
		return weeklyLabel, ""
	case "weekly_scoped":
		label = weeklyLabel
	default:
		label = cmp.Or(shown(strings.ReplaceAll(kind, "_", " ")), "other")
	}
	name := shown(rowScope.Get("model.display_name").Str)
	if scope = claudeFamily(name + " " + rowScope.Get("model.id").Str); scope != "" {
		return familyLabel(label, scope), scope
	}
	if label == weeklyLabel {
		name = cmp.Or(name, "scoped")
	}
	return strings.TrimSpace(label + " " + name), ""
}

// addStricter keeps one window for each label: of two accounts of it, the one that promises less.
func addStricter(windows []UsageWindow, w UsageWindow) []UsageWindow {
	i := slices.IndexFunc(windows, func(old UsageWindow) bool { return old.Label == w.Label && old.Scope == w.Scope })
	if i < 0 {
		return append(windows, w)
	}
	kept, other := windows[i], w
	if w.Percent > kept.Percent {
		kept, other = other, kept
	}
	if kept.ResetAt.IsZero() || other.Exhausted() {
		kept.ResetAt = latest(kept.ResetAt, other.ResetAt)
	}
	kept.Unknown = (kept.Unknown || other.Unknown) && !kept.Exhausted()
	windows[i] = kept
	return windows
}

// claudeWindowsFor returns the shared windows and the family's. Any window may cover a model of no known family.
func (u Usage) claudeWindowsFor(modelID string) []UsageWindow {
	if family := claudeFamily(modelID); family != "" {
		return u.scoped("", family)
	}
	return u.Windows
}

// claudeExhausted returns the latest reset among the windows that response headers show as used up.
// Utilization runs from 0 to 1 here, unlike in the usage reply.
func (c clock) claudeExhausted(headers map[string]string) time.Time {
	var reset time.Time
	for _, prefix := range []string{claudeHeader, claudeHeader + "5h-", claudeHeader + "7d-"} {
		if headers[prefix+"status"] == "rejected" || atLeast(headers[prefix+"utilization"], 1) {
			at, _ := c.read(headers[prefix+"reset"])
			reset = latest(reset, at)
		}
	}
	return reset
}
