package title

import (
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
)

func TestRender(t *testing.T) {
	c := config.DefaultNaming()
	c.TimeZone = "Asia/Tokyo"
	created := time.Date(2025, 3, 9, 20, 0, 0, 0, time.UTC)
	titles := []Title{{"Fix", "Login", "testing"}, {"Fix", "Login", ""}, {"", "Login", ""}}
	for format, want := range map[string]string{
		c.NameFormat:                               "0310｜Fix｜Login｜testing;0310｜Fix｜Login;0310｜Login",
		"[{type}] {topic} ({progress})":            "[Fix] Login (testing);[Fix] Login;Login",
		"{progress} - {type}: {topic}":             "testing - Fix: Login;Fix: Login;Login",
		"{date} | {progress} | {topic}":            "0310 | testing | Login;0310 | Login;0310 | Login",
		"{topic} ({type}, {progress})":             "Login (Fix, testing);Login (Fix);Login",
		"{topic} [{progress}/{date}]":              "Login [testing/0310];Login [0310];Login [0310]",
		"{type}({progress}): {topic}":              "Fix(testing): Login;Fix: Login;Login",
		"{date} #{type} {topic} status:{progress}": "0310 #Fix Login status:testing;0310 #Fix Login;0310 Login",
		"【{type}】{topic} → {progress}":             "【Fix】Login → testing;【Fix】Login;Login",
		"{topic} 🔹 {progress}":                     "Login 🔹 testing;Login;Login",
		"📌 {type}｜{topic}":                         "📌 Fix｜Login;📌 Fix｜Login;📌 Login",
		"work/{type}/{topic}":                      "work/Fix/Login;work/Fix/Login;work/Login",
		"<{topic}> {progress}":                     "<Login> testing;<Login>;<Login>",
		"{topic} ‖ {progress}…":                    "Login ‖ testing…;Login;Login",
		"{topic} * {progress}":                     "Login * testing;Login;Login",
		"『{type}』{topic} ⟨{progress}⟩":             "『Fix』Login ⟨testing⟩;『Fix』Login;Login",
		"{progress} #{type} *{topic}*":             "testing #Fix *Login*;#Fix *Login*;*Login*",
		"{progress}":                               "testing;Login;Login",
	} {
		c.NameFormat = format
		var got []string
		for _, name := range titles {
			got = append(got, Render(c, name, created))
		}
		if strings.Join(got, ";") != want {
			t.Errorf("%s: got %q, want %s", format, got, want)
		}
	}
	c.NameFormat = "{topic}｜{progress}"
	if got := Render(c, Title{Topic: "--{date} in C++"}, created); got != "--{date} in C++" {
		t.Errorf("a topic was taken for format: %q", got)
	}
	if got := Render(config.Naming{Style: config.Short}, titles[0], created); got != "Login" {
		t.Errorf("short: %q", got)
	}
}
