package fake

import (
	"fmt"
	"net/http"
	"time"
)

// keyPlan is a plan beyond Codex and Claude. Its replies are made up from descriptions; none comes from its vendor.
type keyPlan struct {
	usagePaths []string
	report     func(short, long window) object
	// status and refusal answer a turn while the quota is used up. None of them states a reset.
	status  int
	refusal string
}

var keyPlans = map[string]keyPlan{
	KimiHost: {
		[]string{"/coding/v1/usages"}, kimiReport, http.StatusForbidden,
		`{"error":{"type":"access_terminated_error","message":"You've reached your usage limit for this billing cycle. Your quota will be refreshed in the next cycle."}}`,
	},
	OpenCodeHost: {
		[]string{"/inference/go/v1/usage", "/zen/go/v1/usage"}, openCodeReport, http.StatusTooManyRequests,
		`{"type":"error","error":{"type":"GoUsageLimitError","message":"5-hour usage limit reached."}}`,
	},
	ZAIHost: {
		[]string{"/api/monitor/usage/quota/limit"}, zaiReport, http.StatusTooManyRequests,
		`{"error":{"code":"1308","message":"Usage limit reached for 5 hour."}}`,
	},
	MiniMaxHost: {
		[]string{"/v1/token_plan/remains"}, miniMaxReport, http.StatusTooManyRequests,
		`{"type":"error","error":{"type":"rate_limit_error","message":"usage limit exceeded, 5-hour usage limit reached for Token Plan Max (2056)"}}`,
	},
	CopilotHost: {
		status: http.StatusTooManyRequests, refusal: `{"error":{"code":"user_weekly_rate_limited","message":"You have exceeded your weekly rate limit."}}`,
	},
}

func kimiReport(short, long window) object {
	counts := func(w window) object {
		return object{"limit": "200", "used": fmt.Sprint(2 * w.percent), "remaining": fmt.Sprint(200 - 2*w.percent), "resetTime": w.resetText()}
	}
	return object{
		"user": object{"email": Email}, "usage": counts(long),
		"limits": []object{{"window": object{"duration": 300, "timeUnit": "TIME_UNIT_MINUTE"}, "detail": counts(short)}},
	}
}

func openCodeReport(short, long window) object {
	meter := func(w window) object {
		status := "ok"
		if w.percent == 100 {
			status = "rate-limited"
		}
		return object{"status": status, "percent": w.percent, "resetsAt": w.resetText()}
	}
	return object{"usage": object{"rolling": meter(short), "weekly": meter(long), "monthly": meter(window{percent: 20, resetAt: long.resetAt.Add(week)})}}
}

func zaiReport(short, long window) object {
	limit := func(w window, unit, number int) object {
		return object{
			"type": "CREDIT_LIMIT", "unit": unit, "number": number, "usage": 1000, "currentValue": 10 * w.percent,
			"remaining": 1000 - 10*w.percent, "percentage": w.percent, "nextResetTime": w.resetAt.UnixMilli(),
		}
	}
	return object{"success": true, "code": 200, "data": object{"level": "pro", "limits": []object{limit(short, 3, 5), limit(long, 6, 1)}}}
}

func miniMaxReport(short, long window) object {
	return object{"base_resp": object{"status_code": 0}, "model_remains": []object{{
		"model_name": "general",
		"start_time": short.resetAt.Add(-fiveHours).UnixMilli(), "end_time": short.resetAt.UnixMilli(),
		"current_interval_remaining_percent": 100 - short.percent, "current_interval_status": 1 + short.percent/100,
		"weekly_start_time": long.resetAt.Add(-week).UnixMilli(), "weekly_end_time": long.resetAt.UnixMilli(),
		"current_weekly_remaining_percent": 100 - long.percent, "current_weekly_status": 1 + long.percent/100,
	}}}
}

// withFigures adds to model output the usage that its vendor sends along.
func (q *quota) withFigures(r Request, reply Reply) Reply {
	short, long := q.windows(r.Time)
	switch r.Host {
	case ClaudeHost:
		for name, w := range map[string]window{"5h": short, "7d": long} {
			prefix := "anthropic-ratelimit-unified-" + name
			reply = reply.WithHeader(prefix+"-utilization", fmt.Sprint(float64(w.percent)/100)).WithHeader(prefix+"-reset", fmt.Sprint(w.resetAt.Unix()))
		}
	case CodexHost:
		limits := object{"allowed": true, "limit_reached": false}
		for name, w := range map[string]window{"primary": short, "secondary": long} {
			limits[name] = object{"used_percent": w.percent, "window_minutes": w.length.Minutes(), "reset_at": w.resetAt.Unix()}
			prefix := "x-codex-" + name
			reply = reply.WithHeader(prefix+"-used-percent", fmt.Sprint(w.percent)).
				WithHeader(prefix+"-window-minutes", fmt.Sprint(w.length.Minutes())).WithHeader(prefix+"-reset-at", fmt.Sprint(w.resetAt.Unix()))
		}
		if r.WebSocket {
			reply.firstEvent = object{"type": "codex.rate_limits", "plan_type": "plus", "rate_limits": limits}
		}
	case CopilotHost:
		for name, w := range map[string]window{"session": short, "weekly": long} {
			reply = reply.WithHeader("x-usage-ratelimit-"+name, fmt.Sprintf("ent=0&ov=0.0&rem=%d&rst=%s", 100-w.percent, w.resetAt.UTC().Format(time.RFC3339)))
		}
	}
	return reply
}
