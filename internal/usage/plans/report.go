package plans

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

// reportRules say how to read OMP's own usage report for a plan. The zero value suits most, and any that OMP adds later.
type reportRules struct {
	// unusable keeps the report from being asked for.
	unusable bool
	// preferRaw has the plan's own reader take the vendor's reply, where OMP passes that on.
	preferRaw bool
	// ignored are words in the ids of limits that do not stop a model.
	ignored []string
	// perModel marks a plan in which every window belongs to some models only.
	perModel bool
	// adjust corrects the label or scope of a limit's window.
	adjust func(limit gjson.Result, w *UsageWindow)
}

// These plans are known through OMP's report alone.
func init() {
	register(
		reported("antigravity", "Antigravity", reportRules{perModel: true, adjust: antigravityLimit}, "google-antigravity"),
		reported("gemini-cli", "Gemini CLI", reportRules{perModel: true}, "google-gemini-cli"),
		reported("supergrok", "SuperGrok", reportRules{ignored: []string{"product"}}, "xai-oauth"),
		reported("cursor", "Cursor", reportRules{}, "cursor"),
		reported("muse", "Muse", reportRules{}, "muse-code"),
		reported("qwen", "Qwen", reportRules{}, "alibaba-token-plan"),
		reported("cline-pass", "ClinePass", reportRules{}, "cline-pass"),
		reported("synthetic", "Synthetic", reportRules{}, "synthetic"),
		reported("umans", "Umans", reportRules{ignored: []string{"soft", "concurrency"}}, "umans"),
		reported("devin", "Devin", reportRules{ignored: []string{"credits"}}, "devin"),
		// The reports of these two hold no window, so a wait on them would never learn anything.
		reported("ollama", "Ollama", reportRules{unusable: true}, "ollama", "ollama-cloud"),
		reported("charm-hyper", "Charm Hyper", reportRules{unusable: true}, "charm-hyper"),
	)
}

func reported(id Plan, name string, rules reportRules, providers ...string) func() definition {
	return func() definition { return definition{id: id, name: name, providers: providers, report: rules} }
}

// antigravityLimit finds the family of models in the second part of a limit's id.
func antigravityLimit(limit gjson.Result, w *UsageWindow) {
	for vendor, family := range map[string]string{"google": "Gemini", "anthropic": "Claude", "openai": "GPT"} {
		if strings.HasPrefix(limit.Get("id").Str, "google-antigravity:"+vendor+":") {
			w.Label, w.Scope = w.Label+" "+family, strings.ToLower(family)
		}
	}
}

// ParseReport reads one login's part of OMP's usage report. An error means that usage is unknown.
func ParseReport(plan Plan, body []byte, now time.Time) (Usage, error) {
	d, report, c := plan.definition(), gjson.ParseBytes(body), clock{now}
	if raw := report.Get("raw"); d.report.preferRaw && raw.IsObject() {
		return checked(Usage{Plan: plan, Windows: d.read(c, raw)})
	}
	u := Usage{Plan: plan}
	for _, limit := range report.Get("limits").Array() {
		w := c.reportedWindow(limit)
		// OMP gives a limit that is unlimited no figure, and calls it ok.
		if isMoney(limit) || hasWord(limit.Get("id").Str, d.report.ignored...) || w.Unknown && limit.Get("status").Str == "ok" {
			continue
		}
		if d.report.adjust != nil {
			d.report.adjust(limit, &w)
		}
		u.Windows = addStricter(u.Windows, w)
	}
	return checked(u)
}

func (c clock) reportedWindow(limit gjson.Result) UsageWindow {
	amount := limit.Get("amount")
	percent := 100 * number(amount.Get("usedFraction"))
	for _, otherwise := range []float64{
		percentOf(number(amount.Get("limit")), number(amount.Get("used")), number(amount.Get("remaining"))),
		100 - 100*number(amount.Get("remainingFraction")),
	} {
		if math.IsNaN(percent) {
			percent = otherwise
		}
	}
	label := cmp.Or(strings.ToLower(shown(limit.Get("window.label").Str)), lengthLabel(0))
	if length := limit.Get("window.durationMs").Num; length > 0 {
		label = lengthLabel(length / 1000)
	} else if limit.Get("window.id").Str == "7d" {
		label = weeklyLabel
	}
	model := strings.ToLower(shown(limit.Get("scope.modelId").Str))
	w := c.window(strings.TrimSpace(label+" "+model), model, percent, limit.Get("window.resetsAt"))
	return w.refusedIf(limit.Get("status").Str == "exhausted")
}

// isMoney reports paid use beyond a plan, or a balance that no time refills. Neither is quota, full or empty.
func isMoney(limit gjson.Result) bool {
	refills := limit.Get("window.resetsAt").Exists() || limit.Get("window.durationMs").Exists()
	unit := limit.Get("amount.unit").Str
	return hasWord(limit.Get("id").Str, "extra", "demand", "ondemand", "overage", "balance") || !refills && (unit == "usd" || unit == "credits")
}

func hasWord(id string, words ...string) bool {
	parts := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}
