package plans

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Kimi is Kimi Code.
const Kimi Plan = "kimi"

func init() { register(kimiPlan) }

func kimiPlan() definition {
	return definition{
		id: Kimi, name: "Kimi", providers: []string{"kimi-coding", "kimi-code"},
		routes:  []route{{"https://api.kimi.com", "https://api.kimi.com/coding/v1/usages"}},
		login:   loginRules{Claims: [][]string{{"sub"}}},
		request: get(),
		keep:    []string{"usage", "limits", "usages"},
		read:    clock.kimiWindows,
		// Some releases of OMP leave the month out of their report.
		report: reportRules{preferRaw: true},
	}
}

// kimiWindows joins the counts and the ratios. A ratio can lag behind its counts.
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
	if week := reply.Get("usage"); len(week.Map()) > 0 {
		windows = addStricter(windows, read(weeklyLabel, week))
	}
	reply.Get("usages").ForEach(func(key, ratio gjson.Result) bool {
		if len(ratio.Map()) > 0 {
			windows = addStricter(windows, c.window(kimiLabel(key.Str), "", 100*numeral(ratio.Get("used_ratio")), ratio.Get("reset_time")))
		}
		return true
	})
	return windows
}

// kimiLabel reads a key such as limit_5h, limit_7d or limit_month_total.
func kimiLabel(key string) string {
	period := strings.TrimPrefix(key, "limit_")
	if strings.HasPrefix(period, "month") {
		return monthlyLabel
	}
	if count, inDays := strings.CutSuffix(period, "d"); inDays {
		if days, err := strconv.ParseFloat(count, 64); err == nil {
			return lengthLabel(days * 24 * 3600)
		}
	}
	if length, err := time.ParseDuration(period); err == nil {
		return lengthLabel(length.Seconds())
	}
	return shown(strings.ReplaceAll(period, "_", " "))
}
