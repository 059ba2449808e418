package plans

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// MiniMax is MiniMax's Token Plan. On Pi a paid key has the same provider, and only the endpoint can tell them apart.
const MiniMax Plan = "minimax"

func init() { register(miniMaxPlan) }

func miniMaxPlan() definition {
	const path = "/v1/token_plan/remains"
	return definition{
		id: MiniMax, name: "MiniMax", providers: []string{"minimax", "minimax-cn", "minimax-code", "minimax-code-cn"},
		routes: []route{
			{"https://api.minimax.io", "https://api.minimax.io" + path},
			{"https://api.minimaxi.com", "https://api.minimaxi.com" + path},
		},
		request: get(),
		keep:    []string{"base_resp", "model_remains"},
		read:    clock.miniMaxWindows,
		// OMP's report does not tell the rows for chat from the others.
		report: reportRules{preferRaw: true},
	}
}

// miniMaxChatRow matches "general", and a row named after chat models. The other rows are for speech, images and video.
var miniMaxChatRow = text.Pattern(`(?i)^general$`, `(?i)^(?:minimax-)?m[\d*]`)

func (c clock) miniMaxWindows(reply gjson.Result) []UsageWindow {
	// A refusal comes with HTTP 200 too.
	if number(reply.Get("base_resp.status_code")) != 0 {
		return nil
	}
	rows := slices.DeleteFunc(reply.Get("model_remains").Array(), func(row gjson.Result) bool {
		return !miniMaxChatRow().MatchString(row.Get("model_name").Str)
	})
	var windows []UsageWindow
	for _, row := range rows {
		// A plan's only row covers all its models, whichever of them it is named after.
		scope := strings.ToLower(strings.TrimSuffix(shown(row.Get("model_name").Str), "*"))
		if len(rows) == 1 || scope == "general" {
			scope = ""
		}
		windows = append(windows, c.miniMaxRow(row, scope)...)
	}
	return windows
}

func (c clock) miniMaxRow(row gjson.Result, scope string) []UsageWindow {
	const normal, exhausted, unlimited = 1, 2, 3
	var windows []UsageWindow
	read := func(label, prefix, end string) {
		status, left := row.Get(prefix+"status"), row.Get(prefix+"remaining_percent")
		if status.Num == unlimited || !status.Exists() && !left.Exists() {
			return
		}
		w := c.window(strings.TrimSpace(label+" "+scope), scope, 100-number(left), row.Get(end))
		w.Unknown = (w.Unknown || status.Exists() && status.Num != normal) && !w.Exhausted()
		windows = append(windows, w.allowedIf(status.Num == normal).refusedIf(status.Num == exhausted))
	}
	read(lengthLabel((number(row.Get("end_time"))-number(row.Get("start_time")))/1000), "current_interval_", "end_time")
	read(weeklyLabel, "current_weekly_", "weekly_end_time")
	// Two unlimited windows with no allowance mean that chat is not in the plan.
	allowance := row.Get("current_interval_total_count").Num + row.Get("current_weekly_total_count").Num
	if windows == nil && row.Get("current_interval_status").Num == unlimited && allowance > 0 {
		return []UsageWindow{{Label: accountLabel, Scope: scope}}
	}
	return windows
}
