package plans

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// ZAI is the GLM Coding Plan, from Z.AI or from Zhipu in China.
const ZAI Plan = "zai"

func init() { register(zaiPlan) }

func zaiPlan() definition {
	const path = "/api/monitor/usage/quota/limit"
	return definition{
		id: ZAI, name: "Z.AI", providers: []string{"zai", "zai-coding-cn", "zhipu-coding-plan"},
		routes: []route{
			{"https://api.z.ai", "https://api.z.ai" + path},
			{"https://open.bigmodel.cn", "https://open.bigmodel.cn" + path},
		},
		request: get("Authorization", "{token}"),
		keep:    []string{"success", "data"},
		read:    clock.zaiWindows,
		report:  reportRules{ignored: []string{"features"}},
	}
}

func (c clock) zaiWindows(reply gjson.Result) []UsageWindow {
	// A refusal comes with HTTP 200 too.
	if reply.Get("success").Type != gjson.True {
		return nil
	}
	var windows []UsageWindow
	for _, limit := range reply.Get("data.limits").Array() {
		if isForZAITools(limit) {
			continue
		}
		// "usage" is the allowance. The counts are finer than the percentage, which is a whole number.
		percent := percentOf(number(limit.Get("usage")), number(limit.Get("currentValue")), number(limit.Get("remaining")))
		if math.IsNaN(percent) {
			percent = number(limit.Get("percentage"))
		}
		windows = addStricter(windows, c.window(zaiLabel(limit), "", percent, limit.Get("nextResetTime")))
	}
	return windows
}

func isForZAITools(limit gjson.Result) bool {
	tools := limit.Get("usageDetails").Raw
	return limit.Get("type").Str == "TIME_LIMIT" &&
		slices.ContainsFunc([]string{"search-prime", "web-reader", "zread"}, func(tool string) bool { return strings.Contains(tools, tool) })
}

func zaiLabel(limit gjson.Result) string {
	const hours, days, months, week = 3, 4, 5, 6
	switch count := limit.Get("number").Num; limit.Get("unit").Num {
	case hours:
		return lengthLabel(count * 3600)
	case days:
		return lengthLabel(count * 86400)
	case months:
		return monthlyLabel
	case week:
		return weeklyLabel
	}
	return lengthLabel(0)
}
