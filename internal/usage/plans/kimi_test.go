package plans

import "testing"

func TestKimi(t *testing.T) {
	const week = `"usage":{"limit":"2048","used":"512","remaining":"1536","resetTime":"$WEEK"}`
	short := func(detail string) string {
		return `"limits":[{"window":{"duration":300,"timeUnit":"TIME_UNIT_MINUTE"},"detail":{` + detail + `,"resetTime":"$HOUR"}}]`
	}
	expectWindows(t, Kimi, map[string]string{
		"{" + week + "}": "weekly 25 +168h",
		"{" + week + "," + short(`"limit":"200","used":"200"`) + "}":               "5-hour 100 +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":"200","remaining":"200"`) + "}":          "5-hour 0 +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":200,"used":50`) + "}":                    "5-hour 25 +1h, weekly 25 +168h",
		"{" + week + "," + short(`"limit":"200","used":"1","remaining":"0"`) + "}": "5-hour 100 +1h, weekly 25 +168h",
		"{" + short(`"limit":"200","used":"200"`) + "}":                            "5-hour 100 +1h, weekly ?",
		"{" + week + "," + short(`"limit":"200"`) + "}":                            "",
		"{" + week + "," + short(`"limit":"0","used":"0"`) + "}":                   "",
		"{" + week + "," + short(`"limit":"Infinity","used":"1"`) + "}":            "",
		"{" + short(`"limit":"200","used":"1"`) + "}":                              "",
	})
}
