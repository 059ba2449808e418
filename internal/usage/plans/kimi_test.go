package plans

import "testing"

func TestKimi(t *testing.T) {
	const week = `"usage":{"limit":"2048","used":"512","remaining":"1536","resetTime":"$WEEK"}`
	const month = `"limit_month_total":{"used_ratio":1,"reset_time":"$WEEK"},"limit_month_code":{"used_ratio":0.4,"reset_time":"$WEEK"}`
	short := func(detail string) string {
		return `"limits":[{"window":{"duration":300,"timeUnit":"TIME_UNIT_MINUTE"},"detail":{` + detail + `,"resetTime":"$HOUR"}}]`
	}
	expectWindows(t, Kimi, map[string]string{
		"{" + week + "}": "weekly 25 +168h",
		"{" + week + "," + short(`"limit":"200","used":"200"`) + "}":               "5-hour 100 +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":"200","remaining":"200"`) + "}":          "5-hour 0 +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":200,"used":50`) + "}":                    "5-hour 25 +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":"200","used":"1","remaining":"0"`) + "}": "5-hour 100 +1h, weekly 25 +168h",
		"{" + short(`"limit":"200","used":"200"`) + "}":                            "5-hour 100 +1h",
		"{" + week + "," + short(`"limit":"200"`) + "}":                            "5-hour ? +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":"0","used":"0"`) + "}":                   "5-hour ? +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":"Infinity","used":"1"`) + "}":            "5-hour ? +1h, weekly 25 +168h",
		"{" + short(`"limit":"200","used":"1"`) + "}":                              "5-hour 0.5 +1h",

		`{"usages":{"limit_5h":{"used_ratio":"0.25"},"limit_7d":{"used_ratio":0.5},"limit_1d":{"used_ratio":0},"note":null}}`: "5-hour 25, weekly 50, daily 0",
		"{" + short(`"limit":"200","used":"200"`) + `,"usages":{"limit_5h":{"used_ratio":0},` + month + "}}":                  "5-hour 100 +1h, monthly 100 +168h",
		"{" + week + `,"usages":{"limit_7d":{},` + month + "}}":                                                               "weekly 25 +168h, monthly 100 +168h",
		`{"usage":{},"usages":{` + month + "}}":                                                                               "monthly 100 +168h",
		`{"usages":{}}`:                                                                                                       "",
	})
}
