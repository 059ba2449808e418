package plans

import (
	"net/url"

	"github.com/tidwall/gjson"
)

// Copilot is GitHub Copilot. Its usage endpoint wants the GitHub token, which Pi gives to no extension.
const Copilot Plan = "copilot"

const (
	premiumLabel = "premium requests"
	chatLabel    = "chat"
)

func init() { register(copilotPlan) }

func copilotPlan() definition {
	return definition{
		id: Copilot, name: "Copilot", providers: []string{"github-copilot"},
		login:  loginRules{TokenPattern: `^tid=([^;]+)`},
		report: reportRules{ignored: []string{"completions", "model"}, adjust: copilotLimit},
		live:   liveRules{headers: `^x-(usage-ratelimit|quota-snapshot)-`, readHeaders: clock.copilotHeaders, notInChecks: []string{"session", weeklyLabel}},
	}
}

func copilotLimit(limit gjson.Result, w *UsageWindow) {
	switch limit.Get("id").Str {
	case "copilot:premium":
		w.Label = premiumLabel
	case "copilot:chat":
		w.Label = chatLabel
	}
}

// copilotHeaders reads values that are query strings, in which rem is the percentage that remains.
func (c clock) copilotHeaders(headers map[string]string, _ string) []UsageWindow {
	read := func(name, label string) UsageWindow {
		// What can be read of a damaged value is still returned.
		fields, _ := url.ParseQuery(headers[name])
		if unlimited := fields.Get("ent") == "-1"; unlimited {
			return UsageWindow{Unknown: true}
		}
		return c.window(label, "", 100-numeral(literal(fields.Get("rem"))), literal(fields.Get("rst")))
	}
	return []UsageWindow{
		read("x-usage-ratelimit-session", "session"), read("x-usage-ratelimit-weekly", weeklyLabel),
		read("x-quota-snapshot-premium_interactions", premiumLabel), read("x-quota-snapshot-chat", chatLabel),
	}
}
