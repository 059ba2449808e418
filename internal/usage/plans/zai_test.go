package plans

import "testing"

func TestZAI(t *testing.T) {
	reply := func(limits string) string { return `{"success":true,"data":{"limits":[` + limits + `]}}` }
	const (
		credits = `{"type":"CREDIT_LIMIT","unit":3,"number":5,"usage":1000,"currentValue":996,"remaining":4,"percentage":100,"nextResetTime":$HOUR_MS}`
		tokens  = `{"type":"TOKENS_LIMIT","unit":6,"number":1,"percentage":100}`
		tools   = `{"type":"TIME_LIMIT","unit":5,"number":1,"percentage":100,"usageDetails":[{"modelCode":"web-reader"}]}`
	)
	expectWindows(t, ZAI, map[string]string{
		reply(credits + "," + tools):                                       "5-hour 99.6 +1h",
		reply(credits + "," + tokens):                                      "5-hour 99.6 +1h, weekly 100",
		reply(`{"type":"TIME_LIMIT","unit":5,"number":1,"percentage":7}`):  "monthly 7",
		reply(credits + `,{"type":"NEW_LIMIT"}`):                           "5-hour 99.6 +1h, usage ?",
		reply(tools):                                                       "",
		`{"success":false,"code":401,"data":{"limits":[` + credits + `]}}`: "",
	})
}
