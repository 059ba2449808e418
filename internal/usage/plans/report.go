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
	// pools are set if the plan splits its models among allowances that only their ids tell apart.
	pools []pool
}

// pool is an allowance that some of a plan's models share.
type pool struct {
	// id is a word in the ids of its limits.
	id, label string
	// models are parts of its models' ids. The last pool has none, and takes the rest.
	models []string
}

func poolOf(pools []pool, modelID string) string {
	covers := func(part string) bool { return strings.Contains(strings.ToLower(modelID), part) }
	return pools[slices.IndexFunc(pools, func(p pool) bool { return p.models == nil || slices.ContainsFunc(p.models, covers) })].id
}

// These plans are known through OMP's report alone.
func init() {
	register(
		reported("antigravity", "Antigravity", reportRules{perModel: true, adjust: antigravityLimit}, "google-antigravity"),
		reported("gemini-cli", "Gemini CLI", reportRules{perModel: true}, "google-gemini-cli"),
		reported("supergrok", "SuperGrok", reportRules{ignored: []string{"product"}}, "xai-oauth"),
		reported("cursor", "Cursor", reportRules{perModel: true, pools: []pool{
			{"auto", "Cursor models", []string{"default", "auto", "composer", "grok"}}, {"api", "other models", nil},
		}}, "cursor"),
		reported("factory-droid", "Factory", reportRules{perModel: true, pools: []pool{
			{"core", "core models", []string{"glm", "kimi", "deepseek", "minimax", "qwen", "mistral", "nemotron"}}, {"standard", "standard models", nil},
		}}, "factory-droid"),
		reported("kiro", "Kiro", reportRules{}, "kiro"),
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
	if d.report.preferRaw {
		if windows := d.read(c, report.Get("raw")); len(windows) > 0 {
			return checked(Usage{Plan: plan, Windows: windows})
		}
	}
	u, limits := Usage{Plan: plan}, report.Get("limits").Array()
	hasGrantLeft := slices.ContainsFunc(limits, func(limit gjson.Result) bool {
		return isGrant(limit) && !isMoney(limit) && !c.reportedWindow(limit).Exhausted()
	})
	for _, limit := range limits {
		w, id, status := c.reportedWindow(limit), limit.Get("id").Str, limit.Get("status").Str
		// OMP gives a limit that is unlimited no figure, and either calls it ok or only counts its use.
		isUnlimited := w.Unknown && (status == "ok" || status == "" && limit.Get("amount.used").Type == gjson.Number)
		if isMoney(limit) || isGrant(limit) || isUnlimited || hasWord(id, d.report.ignored...) {
			continue
		}
		// OMP also calls a full window usable when money would pay for the request, so its word alone is not enough.
		w = w.allowedIf(hasGrantLeft && status != "exhausted")
		if i := slices.IndexFunc(d.report.pools, func(p pool) bool { return hasWord(id, p.id) }); i >= 0 {
			w.Label, w.Scope = w.Label+" "+d.report.pools[i].label, d.report.pools[i].id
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
	return hasWord(limit.Get("id").Str, "extra", "demand", "ondemand", "overage", "balance", "add", "addon") || !refills && (unit == "usd" || unit == "credits")
}

// isGrant reports an allowance that is given once, beside the plan. Its end refills nothing, so a spent one is no limit.
func isGrant(limit gjson.Result) bool {
	return limit.Get("window.resetLabel").Str == "expires" ||
		hasWord(limit.Get("id").Str+" "+limit.Get("window.id").Str, "bonus", "grant", "trial", "promo", "gift")
}

func hasWord(id string, words ...string) bool {
	parts := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}
