package plans

import "github.com/tidwall/gjson"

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
	}
}

func (c clock) miniMaxWindows(reply gjson.Result) []UsageWindow {
	const normal, exhausted, unlimited = 1, 2, 3
	// A refusal comes with HTTP 200 too. The other rows are for speech, images and video.
	row := reply.Get(`model_remains.#(model_name=="general")`)
	if number(reply.Get("base_resp.status_code")) != 0 || !row.Exists() {
		return nil
	}
	var windows []UsageWindow
	read := func(label, prefix, end string) {
		status := row.Get(prefix + "status")
		if status.Num == unlimited {
			return
		}
		w := c.window(label, "", 100-number(row.Get(prefix+"remaining_percent")), row.Get(end))
		w.Unknown = (w.Unknown || status.Exists() && status.Num != normal) && !w.Exhausted()
		windows = append(windows, w.refusedIf(status.Num == exhausted))
	}
	read(lengthLabel((number(row.Get("end_time"))-number(row.Get("start_time")))/1000), "current_interval_", "end_time")
	read(weeklyLabel, "current_weekly_", "weekly_end_time")
	// Two unlimited windows with no allowance mean that chat is not in the plan.
	if windows == nil && row.Get("current_interval_total_count").Num+row.Get("current_weekly_total_count").Num > 0 {
		return []UsageWindow{{Label: accountLabel}}
	}
	return windows
}
