package plans

import (
	"fmt"
	"strings"
	"testing"
)

func TestMiniMax(t *testing.T) {
	reply := func(code, left, status, weekStatus, total int) string {
		return fmt.Sprintf(`{"base_resp":{"status_code":%d},"model_remains":[{"model_name":"video","current_interval_status":2},`+
			`{"model_name":"general","start_time":$NOW_MS,"end_time":$HOUR_MS,"current_interval_remaining_percent":%d,"current_interval_status":%d,`+
			`"weekly_end_time":$WEEK_MS,"current_weekly_remaining_percent":62,"current_weekly_status":%d,"current_weekly_total_count":%d}]}`,
			code, left, status, weekStatus, total)
	}
	rows := func(names ...string) string {
		for i, name := range names {
			names[i] = fmt.Sprintf(`{"model_name":%q,"current_weekly_remaining_percent":90}`, name)
		}
		return `{"base_resp":{"status_code":0},"model_remains":[` + strings.Join(names, ",") + "]}"
	}
	expectWindows(t, MiniMax, map[string]string{
		reply(0, 90, 1, 1, 0):    "1-hour 10 +1h, weekly 38 +168h",
		reply(0, 0, 2, 1, 0):     "1-hour 100 +1h, weekly 38 +168h",
		reply(0, 0, 1, 1, 0):     "1-hour 100 allowed +1h, weekly 38 +168h",
		reply(0, 90, 2, 3, 0):    "1-hour 10! +1h",
		reply(0, 100, 3, 3, 500): "account 0",
		reply(0, 100, 3, 3, 0):   "",
		reply(0, 90, 4, 1, 0):    "1-hour ? +1h, weekly 38 +168h",
		rows("MiniMax-M9", "MiniMax-Hailuo-9", "minimax-music"): "weekly 10",
		rows("MiniMax-M*", "MiniMax-M9"):                        "weekly minimax-m 10, weekly minimax-m9 10",
		rows("speech-hd", "Text to Speech HD"):                  "",
		reply(1004, 90, 1, 1, 0):                                "",
		`{"model_remains":[{"model_name":"general","current_interval_remaining_percent":9,"current_weekly_remaining_percent":9}]}`: "",
	})
}
