package plans

import "github.com/tidwall/gjson"

// Kimi is Kimi Code.
const Kimi Plan = "kimi"

func init() { register(kimiPlan) }

func kimiPlan() definition {
	return definition{
		id: Kimi, name: "Kimi", providers: []string{"kimi-coding", "kimi-code"},
		routes:   []route{{"https://api.kimi.com", "https://api.kimi.com/coding/v1/usages"}},
		login:    loginRules{Claims: [][]string{{"sub"}}},
		request:  get(),
		keep:     []string{"usage", "limits"},
		read:     clock.kimiWindows,
		required: []string{weeklyLabel},
	}
}

func (c clock) kimiWindows(reply gjson.Result) []UsageWindow {
	// The counts are strings, and one that is zero may be left out.
	read := func(label string, counts gjson.Result) UsageWindow {
		percent := percentOf(numeral(counts.Get("limit")), numeral(counts.Get("used")), numeral(counts.Get("remaining")))
		return c.window(label, "", percent, counts.Get("resetTime"))
	}
	seconds := map[string]float64{"TIME_UNIT_SECOND": 1, "TIME_UNIT_MINUTE": 60, "TIME_UNIT_HOUR": 3600, "TIME_UNIT_DAY": 86400}
	var windows []UsageWindow
	for _, limit := range reply.Get("limits").Array() {
		length := numeral(limit.Get("window.duration")) * seconds[limit.Get("window.timeUnit").Str]
		windows = addStricter(windows, read(lengthLabel(length), limit.Get("detail")))
	}
	return addStricter(windows, read(weeklyLabel, reply.Get("usage")))
}
