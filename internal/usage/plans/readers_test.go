package plans

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// brief lists windows as "label percent", with ! for a refusal, ? for no figure, and the hours until the reset.
func brief(windows []UsageWindow) string {
	var parts []string
	for _, w := range windows {
		part := fmt.Sprint(w.Label, " ", w.Percent)
		if w.Refused {
			part += "!"
		}
		if w.Allowed {
			part += " allowed"
		}
		if w.Unknown {
			part = w.Label + " ?"
		}
		if !w.ResetAt.IsZero() {
			part += fmt.Sprintf(" +%vh", w.ResetAt.Sub(wednesday).Hours())
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// withTimes fills in $HOUR and $WEEK, the resets in an hour and in a week, as dates, and with _MS or _S as epochs.
func withTimes(text string) string {
	return strings.NewReplacer(
		"$NOW_MS", fmt.Sprint(wednesday.UnixMilli()),
		"$HOUR_MS", fmt.Sprint(inAnHour.UnixMilli()), "$HOUR_S", fmt.Sprint(inAnHour.Unix()), "$HOUR", "2026-06-10T13:00:00.000839300Z",
		"$WEEK_MS", fmt.Sprint(inAWeek.UnixMilli()), "$WEEK_S", fmt.Sprint(inAWeek.Unix()), "$WEEK", "2026-06-17T12:00:00Z",
	).Replace(text)
}

// expectWindows reads each reply as the extension passes it on. Wanting no windows means wanting it to be unknown.
func expectWindows(t *testing.T, plan Plan, cases map[string]string) {
	t.Helper()
	for reply, want := range cases {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(withTimes(reply)), &fields); err != nil {
			t.Fatalf("%s: %v", reply, err)
		}
		maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool { return !slices.Contains(plan.definition().keep, key) })
		body, _ := json.Marshal(fields)
		usage, err := ParseUsage(plan, 200, body, wednesday)
		if got := brief(usage.Windows); got != want || (err != nil) != (want == "") {
			t.Errorf("%s\n got %q (%v)\nwant %q", reply, got, err, want)
		}
	}
}
