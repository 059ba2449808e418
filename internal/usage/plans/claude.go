package plans

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Claude is a Claude Pro, Max or Team subscription.
const Claude Plan = "claude"

const claudeHeader = "anthropic-ratelimit-unified-"

var claudeFamilies = [...]string{"opus", "sonnet", "haiku", "fable", "mythos"}

func init() { register(claudePlan) }

func claudePlan() definition {
	const origin = "https://api.anthropic.com"
	keep := []string{"five_hour", "seven_day", "limits"}
	for _, family := range claudeFamilies {
		keep = append(keep, "seven_day_"+family)
	}
	return definition{
		id: Claude, name: "Claude", providers: []string{"anthropic"},
		routes:      []route{{origin, origin + "/api/oauth/usage"}},
		paidOrigins: []string{origin},
		login:       loginRules{TokenPrefix: "sk-ant-oat", OwnerHeader: "anthropic-organization-id"},
		request:     get("anthropic-beta", "oauth-2025-04-20"),
		keep:        keep,
		read:        clock.claudeWindows,
		// OMP drops a window that it cannot read.
		report:     reportRules{preferRaw: true, adjust: claudeLimit},
		live:       liveRules{headers: "^" + claudeHeader, readHeaders: clock.claudeHeaders},
		windowsFor: Usage.claudeWindowsFor,
	}
}

func claudeLimit(limit gjson.Result, w *UsageWindow) {
	if tier := shown(limit.Get("scope.tier").Str); tier != "" {
		w.Label, w.Scope = familyLabel(w.Label, tier), claudeFamily(tier)
	}
}

// claudeHeaders reads utilization from 0 to 1, unlike the usage reply's.
func (c clock) claudeHeaders(headers map[string]string, modelID string) []UsageWindow {
	read := func(key, label, scope string) UsageWindow {
		prefix := claudeHeader + key + "-"
		w := c.window(label, scope, 100*numeral(literal(headers[prefix+"utilization"])), literal(headers[prefix+"reset"]))
		return w.refusedIf(headers[prefix+"status"] == "rejected")
	}
	// The last is the week of the model that answered.
	family := cmp.Or(claudeFamily(modelID), "fable")
	return []UsageWindow{read("5h", fiveHourLabel, ""), read("7d", weeklyLabel, ""), read("7d_oi", familyLabel(weeklyLabel, family), family)}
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
	first, size := utf8.DecodeRuneInString(family)
	return period + " " + strings.ToUpper(string(first)) + family[size:]
}

// claudeWindows joins the legacy keys and limits[], which most replies have both of.
func (c clock) claudeWindows(reply gjson.Result) []UsageWindow {
	var windows []UsageWindow
	legacy := func(key, label, scope string) {
		if raw := reply.Get(key); raw.Type != gjson.Null {
			windows = append(windows, c.window(label, scope, number(raw.Get("utilization")), raw.Get("resets_at")))
		}
	}
	legacy("five_hour", fiveHourLabel, "")
	legacy("seven_day", weeklyLabel, "")
	for _, family := range claudeFamilies {
		legacy("seven_day_"+family, familyLabel(weeklyLabel, family), family)
	}

	for _, row := range reply.Get("limits").Array() {
		if kind := row.Get("kind").Str; kind != "extra_usage" && kind != "spend" {
			label, scope := claudeRow(kind, row.Get("scope"))
			windows = addStricter(windows, c.window(label, scope, number(row.Get("percent")), row.Get("resets_at")))
		}
	}
	return windows
}

// claudeRow names a row of limits[]. A kind or a scope that is not known covers every model.
func claudeRow(kind string, rowScope gjson.Result) (label, scope string) {
	switch kind {
	case "session":
		return fiveHourLabel, ""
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

// claudeWindowsFor returns the shared windows and the family's. Any window may cover a model of no known family.
func (u Usage) claudeWindowsFor(modelID string) []UsageWindow {
	if family := claudeFamily(modelID); family != "" {
		return u.scoped("", family)
	}
	return u.Windows
}
