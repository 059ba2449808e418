package plans

import "testing"

func TestOpenCodeGo(t *testing.T) {
	reply := func(rolling string) string {
		return `{"usage":{"rolling":` + rolling + `,"weekly":{"status":"ok","percent":41,"resetsAt":"$WEEK"},"monthly":{"status":"ok","percent":20}}}`
	}
	const others = ", weekly 41 +168h, monthly 20"
	expectWindows(t, OpenCodeGo, map[string]string{
		reply(`{"status":"ok","percent":0,"resetsAt":"$HOUR"}`):             "5-hour 0 +1h" + others,
		reply(`{"status":"rate-limited","percent":100,"resetsAt":"$HOUR"}`): "5-hour 100 +1h" + others,
		reply(`{"status":"rate-limited","percent":99,"resetsAt":"$HOUR"}`):  "5-hour 99! +1h" + others,
		reply(`{"status":"paused","percent":5}`):                            "5-hour ?" + others,
		reply(`{"status":"ok"}`):                                            "5-hour ?" + others,
		reply("null"):                                                       others[2:],
		reply(`{"status":"ok","percent":100}`):                              "5-hour 100 allowed" + others,
	})
}
