package failure

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/resettime"
)

// wednesday is 10 June 2026, 12:00 UTC.
var wednesday = time.Unix(1781092800, 0).UTC()

func instant(t testing.TB, s string) time.Time {
	t.Helper()
	if s == "" {
		return time.Time{}
	}
	parsed, err := time.Parse(time.DateTime, s)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func kindCases(t testing.TB) map[string]Kind {
	t.Helper()
	data, err := os.ReadFile("testdata/kinds.txt")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]Kind{}
	var kind Kind
	for line := range strings.Lines(string(data)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			kind = Kind(strings.Trim(line, "[]"))
		default:
			cases[line] = kind
		}
	}
	return cases
}

func TestKinds(t *testing.T) {
	described := map[string]Kind{}
	for text, want := range kindCases(t) {
		if got := Read(Failure{Text: text, At: wednesday}).Kind; got != want {
			t.Errorf("%s\n\tis %s, want %s", text, got, want)
		}
		described[want.Describe()] = want
	}
	if len(described) != 13 {
		t.Errorf("every kind needs cases and a description of its own: %v", described)
	}
}

// resetCases follow "Usage limit reached. ", at noon UTC on Wednesday 10 June 2026.
var resetCases = map[string]string{
	"Try again in ~95 min.":                           "2026-06-10 13:35:30",
	"Try again in ~0 min.":                            "2026-06-10 12:00:30",
	"Try again in ~1,500 min.":                        "2026-06-11 13:00:30",
	"Resets in 4hr 5min. 2 days of trial remain.":     "2026-06-10 16:05:00",
	"It will reset after 1h2m3.0s.":                   "2026-06-10 13:02:03",
	"Try again in 2 days, 3 hours and 5 minutes":      "2026-06-12 15:05:00",
	"Please wait about an hour.":                      "2026-06-10 13:00:30",
	"Available again in 1.5 hours":                    "2026-06-10 13:30:00",
	"Resets in 01:30:00":                              "2026-06-10 13:30:00",
	"Resets in PT2H5M":                                "2026-06-10 14:05:00",
	"Retry in 30s. Your quota refreshes in 1 week":    "2026-06-17 12:00:00",
	"∙ resets 6pm":                                    "2026-06-10 18:00:00",
	"resets 12am":                                     "2026-06-11 00:00:00",
	"resets 11:58am":                                  "2026-06-10 12:00:00",
	"resets 11am":                                     "2026-06-11 11:00:00",
	"Try again at 4:07\u202fp.m.":                     "2026-06-10 16:07:00",
	"Resets at 17:45":                                 "2026-06-10 17:45:00",
	"Resets tomorrow at noon":                         "2026-06-11 12:00:00",
	"Try again tomorrow.":                             "2026-06-11 00:00:00",
	"Resets daily at midnight Pacific Time":           "2026-06-11 07:00:00",
	"resets 9pm (Asia/Kathmandu)":                     "2026-06-10 15:15:00",
	"resets 9am (America/Argentina/Buenos_Aires)":     "2026-06-10 12:00:00",
	"resets 9am (Etc/GMT+7).":                         "2026-06-10 16:00:00",
	"resets 9pm UTC+5:30":                             "2026-06-10 15:30:00",
	"resets 9pm (GMT-3)":                              "2026-06-11 00:00:00",
	"resets 9am PDT":                                  "2026-06-10 16:00:00",
	"resets 5pm CEST":                                 "2026-06-10 15:00:00",
	"resets Fri 8am":                                  "2026-06-12 08:00:00",
	"resets Wednesday at 9am":                         "2026-06-17 09:00:00",
	"resets 9am on Sunday":                            "2026-06-14 09:00:00",
	"resets Jun 13 at 7pm (Europe/London)":            "2026-06-13 18:00:00",
	"resets on 1st of July":                           "2026-07-01 00:00:00",
	"try again at June 22nd, 2026 12:15 AM.":          "2026-06-22 00:15:00",
	"Resets Sat, 13 Jun 2026 08:00:00 GMT":            "2026-06-13 08:00:00",
	"Resets on 6/15/2026, 3:00:00 PM":                 "2026-06-15 15:00:00",
	"Resets 03/07/2026 9am":                           "2026-07-03 09:00:00",
	"Resets on 7/3/2026.":                             "2026-07-03 00:00:00",
	"Resets on 11/7/2026.":                            "2026-07-11 00:00:00",
	"Resets on 1/2/2027.":                             "2027-01-02 00:00:00",
	"Resets on 7/3":                                   "2026-07-03 00:00:00",
	"Resets on 6/10/2026.":                            "2026-06-10 23:59:59",
	"Resets on June 10":                               "2026-06-10 23:59:59",
	"Resets 15.06.2026 15:00":                         "2026-06-15 15:00:00",
	"Resets at 2026-06-11T03:04:05.678+02:00":         "2026-06-11 01:04:05",
	"Resets at 2026-06-11 03:04:05 +0800 CST":         "2026-06-10 19:04:05",
	"Blocked until 2026-06-11T03:04:05Z.":             "2026-06-11 03:04:05",
	"Resets at 2026-06-10 09:00":                      "2026-06-10 09:00:00",
	"reached|1781100000":                              "2026-06-10 14:00:00",
	`{"resets_in_seconds":60,"resets_at":1781100000}`: "2026-06-10 14:00:00",
	`"{\"resetsAt\": 1781100000000}"`:                 "2026-06-10 14:00:00",
	`{"resets_at":null,"resets_in_seconds":600}`:      "2026-06-10 12:10:00",
	`{"quotaResetTimeStamp": "2026-06-10T20:00:00Z"}`: "2026-06-10 20:00:00",
	`{"retryDelay": "3600s"}`:                         "2026-06-10 13:00:00",
	`{"X-RateLimit-Reset":"1781100000000"}`:           "2026-06-10 14:00:00",
	`{"retry_after_seconds":5400}`:                    "2026-06-10 13:30:00",
	"It will reset for all models in 3 hours.":        "2026-06-10 15:00:00",
	"It lifts in 2h 10m.":                             "2026-06-10 14:10:00",
	"Next window opens at 2026-06-11T01:00:00Z.":      "2026-06-11 01:00:00",
	"3 days remaining until reset.":                   "2026-06-13 12:00:00",
	"2h 5m until your limit resets":                   "2026-06-10 14:05:00",
	"Try again in 1 hr. 30 min.":                      "2026-06-10 13:30:00",
	"retry-after-ms=5400000":                          "2026-06-10 13:30:00",
	"Try again in ~90 min. retry-after-ms=5420000":    "2026-06-10 13:30:20",
	"Try again in ~90 min. retry-after-ms=1000":       "2026-06-10 13:30:30",
	"Try again in ~90 min. retry-after-ms=5370000":    "2026-06-10 13:29:30",
	"It will reset at 06-12 09:18:00 UTC.":            "2026-06-12 09:18:00",
	"额度将于 06-12 09:18 UTC+8 重置":                       "2026-06-12 01:18:00",
	"Server requested 7200s retry delay (max: 60s)":   "2026-06-10 14:00:00",
	"已达到 5 小时的使用上限。您的限额将在 2026-06-10 23:30:00 重置。": "2026-06-10 15:30:00",
	"5 小时额度已用完，请在 2 小时 15 分钟后重试":                   "2026-06-10 14:15:00",
	"额度将于6月12日下午3点（北京时间）恢复":                        "2026-06-12 07:00:00",
	"额度已用完，重置时间：明天 08:00":                          "2026-06-11 08:00:00",

	"Try again in 10-12 minutes":    "",
	"0 requests left until reset":   "",
	"It resets every 5 hours.":      "",
	"Try again later today.":        "",
	"Resets 03/04/2026 9am":         "",
	"resets 9pm (Asia/Nowhere)":     "",
	"resets Feb 30, 9am":            "",
	"resets 25:61":                  "",
	"Try again in 99999999999 days": "",
	`{"resets_at":0}`:               "",
	"已达到 5 小时的上限，稍后重试":              "",
}

func TestResets(t *testing.T) {
	for text, want := range resetCases {
		got := Read(Failure{Text: "Usage limit reached. " + text, At: wednesday})
		if got.Kind != Window || !got.ResetAt.Equal(instant(t, want)) {
			t.Errorf("%s: got %s until %v, want %q", text, got.Kind, got.ResetAt, want)
		}
	}
}

func TestResetsByPlaceAndSeason(t *testing.T) {
	for _, c := range []struct{ provider, zone, at, text, want string }{
		{"", "Asia/Tokyo", "2026-06-10 16:00:00", "resets 5am", "2026-06-10 20:00:00"},
		{"", "Asia/Shanghai", "2026-06-10 01:00:00", "resets 5pm CST", "2026-06-10 09:00:00"},
		{"", "UTC", "2026-12-30 10:00:00", "resets Jan 2, 9am", "2027-01-02 09:00:00"},
		{"", "UTC", "2026-12-30 10:00:00", "will reset at 01-03 16:00:00 UTC", "2027-01-03 16:00:00"},
		{"", "UTC", "2027-01-01 00:01:00", "resets Dec 31, 11:59pm", "2027-01-01 00:01:00"},
		{"", "UTC", "2026-06-11 00:01:00", "resets 11:59pm", "2026-06-11 00:01:00"},
		{"", "America/New_York", "2026-03-08 01:00:00", "resets 8am", "2026-03-08 12:00:00"},
		{"", "America/New_York", "2026-03-08 06:00:00", "resets 2:30am", "2026-03-08 07:30:00"},
		{"", "America/New_York", "2026-11-01 05:00:00", "resets 1:30am", "2026-11-01 05:30:00"},
		{"", "America/New_York", "2026-11-01 05:50:00", "resets 1:30am", "2026-11-01 06:30:00"},
		{"zai-coding-cn", "Europe/Paris", "2026-06-10 12:00:00", "Resets at 2026-06-11 02:00:00", "2026-06-10 18:00:00"},
		{"zai", "UTC", "2026-06-10 12:00:00", "Resets at 2026-06-11T02:00:00Z", "2026-06-11 02:00:00"},
		{"mine", "UTC", "2026-06-10 12:00:00", "Weekly/Monthly Limit Exhausted. It will reset at 2026-06-15 08:00:00", "2026-06-15 00:00:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		got := Read(Failure{Provider: c.provider, Text: "Usage limit. " + c.text, At: instant(t, c.at).In(zone)})
		if !got.ResetAt.Equal(instant(t, c.want)) {
			t.Errorf("%+v: got %v", c, got.ResetAt.UTC())
		}
	}
}

func TestHeaders(t *testing.T) {
	const (
		account = "This would exceed your account's rate limit."
		codex   = "x-codex-primary-reset-at=1781100000 x-codex-secondary-reset-at=1781200800 "
		claude  = claudeHeader + "5h-reset=1781100000 " + claudeHeader + "7d-reset=1781200800 "
		soon    = "2026-06-10 14:00:00"
		late    = "2026-06-11 18:00:00"
	)
	for _, c := range []struct {
		text, headers string
		kind          Kind
		want          string
	}{
		{account, "retry-after=7200", Window, soon},
		{account, "retry-after=Wed,_10_Jun_2026_14:00:00_GMT", Window, soon},
		{account, "retry-after=NaN", Window, ""},
		{account, claudeHeader + "reset=1781100000", Window, soon},
		{account, claude + claudeHeader + "5h-utilization=1.0 " + claudeHeader + "7d-utilization=0.99", Window, soon},
		{account, claude + claudeHeader + "5h-utilization=1.02 " + claudeHeader + "7d-utilization=1 retry-after=5", Window, late},
		{"Usage limit", codex + "x-codex-primary-used-percent=100 x-codex-secondary-used-percent=1", Window, soon},
		{"Usage limit", codex + "x-codex-primary-used-percent=100 x-codex-secondary-used-percent=100", Window, late},
		{"Usage limit", codex + "x-codex-primary-used-percent=50", Window, ""},
		{`Usage limit {"resets_at":1781100000}`, codex + "x-codex-secondary-used-percent=100", Window, soon},
		{`Usage limit {"X-Codex-Primary-Reset-At":"1781100000","X-Codex-Secondary-Used-Percent":"100","X-Codex-Secondary-Reset-At":"1781200800"}`, "", Window, late},
		{"429", claude + claudeHeader + "reset=1781100000 " + claudeHeader + "5h-utilization=0.2", Throttle, ""},
		{"429", claude + claudeHeader + "7d-status=rejected", Window, late},
		{"429", "retry-after=120", Window, "2026-06-10 12:02:00"},
		{"That would exceed your monthly spend limit.", claude + claudeHeader + "5h-status=rejected", Window, soon},
		{"That would exceed your monthly spend limit.", claudeHeader + "status=rejected " + claudeHeader + "reset=1781100000", SpendCap, ""},
		{"fetch failed", "retry-after=7200", Network, ""},
	} {
		headers := map[string]string{}
		for pair := range strings.FieldsSeq(c.headers) {
			name, value, _ := strings.Cut(pair, "=")
			headers[name] = strings.ReplaceAll(value, "_", " ")
		}
		if got := Read(Failure{Text: c.text, Headers: headers, At: wednesday}); got.Kind != c.kind || !got.ResetAt.Equal(instant(t, c.want)) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestLongTextKeepsBothEnds(t *testing.T) {
	got := Read(Failure{Text: "Usage limit. " + strings.Repeat("x ", 5<<20) + "retry-after-ms=60000", At: wednesday})
	if got.Kind != Window || !got.ResetAt.Equal(wednesday.Add(time.Minute)) {
		t.Errorf("got %+v", got)
	}
}

func TestOneWordingMeansWhatItsVendorMeans(t *testing.T) {
	const text = "429 You exceeded your current quota, please check your plan and billing details."
	for provider, want := range map[string]Kind{"openai": Billing, "google": PerMinute, "alibaba": PerMinute} {
		if got := Read(Failure{Provider: provider, Text: text, At: wednesday}).Kind; got != want {
			t.Errorf("from %s it is %s, want %s", provider, got, want)
		}
	}
}

func TestGooglesDailyQuotaEndsAtMidnightPacific(t *testing.T) {
	for _, c := range []struct {
		period, hint string
		want         Reading
	}{
		{"Day", "Please retry in 36.4s.", Reading{Kind: Window, ResetAt: instant(t, "2026-06-11 07:00:00")}},
		{"Day", "", Reading{Kind: Window, ResetAt: instant(t, "2026-06-11 07:00:00")}},
		{"Day", "Please retry in 3h.", Reading{Kind: Window, ResetAt: instant(t, "2026-06-10 15:00:00")}},
		{"Minute", "Please retry in 36.4s.", Reading{Kind: PerMinute}},
	} {
		text := `429 You exceeded your current quota. ` + c.hint + ` {\"quotaId\": \"GenerateRequestsPer` + c.period + `PerProjectPerModel\", \"quotaValue\": \"20\"}`
		if got := Read(Failure{Provider: "google", Text: text, At: wednesday}); got.Kind != c.want.Kind || !got.ResetAt.Equal(c.want.ResetAt) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestADailyMetricOfGooglesNeedsNoQuotaID(t *testing.T) {
	const text = "You exceeded your current quota. Quota exceeded for metric: generativelanguage.googleapis.com/requests_per_model_per_day, limit: 50. Please retry in 9.5s."
	got := Read(Failure{Provider: "my-gateway", Text: text, At: wednesday})
	if got.Kind != Window || !got.ResetAt.Equal(instant(t, "2026-06-11 07:00:00")) {
		t.Errorf("got %+v", got)
	}
	const minute = "Quota exceeded for quota metric 'Requests per minute'. The free tier has 1500 requests per day. Please retry in 12s."
	if got := Read(Failure{Provider: "google", Text: minute, At: wednesday}); got.ResetAt.After(wednesday.Add(time.Minute)) {
		t.Errorf("a daily limit that is only mentioned gives %+v", got)
	}
}

func TestAThrottleKeepsTheTimeThatItAsksFor(t *testing.T) {
	for text, want := range map[string]string{
		"429 Too many requests. Try again in 20 seconds.":                          "2026-06-10 12:00:20",
		"Requests are being limited (not your usage limit). Try again in 2 hours.": "2026-06-10 14:00:00",
		"429 Too many requests": "",
	} {
		if got := Read(Failure{Text: text, At: wednesday}); got.Kind != Throttle || !got.RetryAt.Equal(instant(t, want)) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestReportedErrors(t *testing.T) {
	var data []byte
	for _, name := range []string{"errors.jsonl", "misread/errors.jsonl", "misread-0.2.0/errors.jsonl"} {
		rows, err := os.ReadFile("../../../../shared/data/" + name)
		if err != nil {
			t.Skip("no collection of reported errors beside the checkout")
		}
		data = append(data, rows...)
	}
	for line := range strings.Lines(string(data)) {
		var row struct {
			Failure
			Reading
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		got := Read(row.Failure)
		if got.Kind == Network || got.Kind == Server {
			got.Kind = Other
		}
		if strings.Contains(row.Text, "again in ~") {
			row.ResetAt = row.ResetAt.Add(30 * time.Second) // the label has the middle of the rounding interval
		}
		if strings.HasPrefix(string(row.Kind), "window if usage") && got.Kind.Incurable() {
			continue // the recovery machine checks usage after such an error
		}
		if got.Kind != row.Kind || !got.ResetAt.Equal(row.ResetAt) {
			t.Errorf("got %+v for %s", got, line)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range kindCases(f) {
		f.Add(text, "")
	}
	for text := range resetCases {
		f.Add("Usage limit. "+text, text)
	}
	f.Fuzz(func(t *testing.T, text, header string) {
		headers := map[string]string{"retry-after": header, "x-codex-primary-used-percent": header, "x-codex-primary-reset-at": header}
		got := Read(Failure{Text: text, Headers: headers, At: wednesday})
		if !got.ResetAt.IsZero() && got.ResetAt.Sub(wednesday).Abs() > resettime.Horizon {
			t.Errorf("unbelievable reset %v", got.ResetAt)
		}
	})
}

const claudeHeader = "anthropic-ratelimit-unified-"

func TestResetFromEpoch(t *testing.T) {
	inTwoHours := wednesday.Add(2 * time.Hour)
	for n, want := range map[float64]time.Time{
		1781100000: inTwoHours, 1781100000000: inTwoHours,
		0: {}, -1781100000: {}, 7200: {}, 1781100000000000: {}, math.Inf(1): {}, math.NaN(): {},
	} {
		if got := ResetFromEpoch(n, wednesday); !got.Equal(want) {
			t.Errorf("%v: got %v, want %v", n, got, want)
		}
	}
}
