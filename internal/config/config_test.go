package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

const (
	namingName = "session-namer.json"
	quotaName  = "quota-auto-continue.json"
)

func dirWith(t *testing.T, name, content string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantProblem(t *testing.T, problems []Problem, unreadable bool, parts ...string) {
	t.Helper()
	if len(problems) != 1 || problems[0].Unreadable != unreadable {
		t.Fatalf("problems = %+v, want one with Unreadable %v", problems, unreadable)
	}
	for _, part := range parts {
		if !strings.Contains(problems[0].Message, part) {
			t.Errorf("%q lacks %q", problems[0].Message, part)
		}
	}
}

func TestWaysOfSavingAFile(t *testing.T) {
	clean := "// mine\n{\n  \"style\": \"short\", /* why */\n  \"types\": [\"修复\", \"Docs\",],\n} // end"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := DefaultNaming()
	want.Style, want.Types = Short, []string{"修复", "Docs"}
	for name, content := range map[string]string{
		"comments":   clean,
		"BOM":        utf8BOM + clean,
		"CRLF":       strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":     utf16,
		"loose":      `{"$schema": "x", "style": " Short", "types": ["修复 ", "Docs"]}`,
		"same twice": `{"style": "short", "style": "short", "types": ["修复", "Docs"]}`,
	} {
		if got, problems := LoadNaming(dirWith(t, namingName, content)); !reflect.DeepEqual(got, want) || problems != nil {
			t.Errorf("%s: got %+v, %v", name, got, problems)
		}
	}
}

func TestNoSettingsMeansDefaults(t *testing.T) {
	dirs := []string{"", t.TempDir(), filepath.Join(t.TempDir(), "absent")}
	for _, content := range []string{"", " \n", utf8BOM, "// later", "{}", `{"continuationPrompt": "go on"}`, `{"quietHours": null, "maxResumeTokens": null}`} {
		dirs = append(dirs, dirWith(t, quotaName, content))
	}
	for i, dir := range dirs {
		if got, problems := LoadQuota(dir); !reflect.DeepEqual(got, DefaultQuota()) || problems != nil {
			t.Errorf("case %d: got %+v, %v", i, got, problems)
		}
	}
}

// valueCases lists, for each setting, JSON values that it takes and that it refuses.
var valueCases = []struct {
	file      file
	key       string
	good, bad []string
}{
	{namingFile(), "enabled", []string{"false"}, []string{`"false"`, "0", "null"}},
	{namingFile(), "redact", []string{"false"}, []string{`"no"`}},
	{namingFile(), "style", []string{`"imperative"`}, []string{`"long"`, `""`, "1", `["short"]`}},
	{namingFile(), "model", []string{`"local"`, `"openrouter/z-ai/glm-5:free"`}, []string{`"haiku"`, `"/id"`, `"provider/"`, `"a / b"`, `"a/b\u001b"`}},
	{namingFile(), "thinkingLevel", []string{`"off"`, `"xhigh"`}, []string{`"none"`, "false"}},
	{namingFile(), "timeZone", []string{`"Asia/Kolkata"`, `"UTC"`}, []string{`""`, `"+08:00"`, `"../zone"`}},
	{namingFile(), "checkEveryTurns", []string{"0", "12"}, []string{"-1", "1.5", `"4"`, "1e30"}},
	{namingFile(), "nameFormat", []string{`"{topic}"`, `"[{type}] {topic}"`}, []string{`"{date}"`, `"{topic} {branch}"`, `"{Topic}"`, `"{date {topic}"`, `"{topic}\n{type}"`}},
	{namingFile(), "types", []string{`["Bug fix","调研"]`}, []string{"[]", `"Fix"`, `[""]`, `["a|b"]`, `["Fix",3]`}},
	{namingFile(), "nameLanguage", []string{`"ja"`, `"zh-Hant-TW"`}, []string{`"Japanese"`, `""`}},
	{quotaFile(), "enabled", []string{"false"}, []string{`"off"`}},
	{quotaFile(), "pollMinutes", []string{"0", "0.25", "60"}, []string{"0.1", "61", "-1", "null", "{}"}},
	{quotaFile(), "resetSlackSeconds", []string{"0", "3600"}, []string{"-1", "3601"}},
	{quotaFile(), "minResumeDelaySeconds", []string{"5", "600"}, []string{"4.9", "601"}},
	{quotaFile(), "maxResumesPerEpisode", []string{"1", "20"}, []string{"0", "21", "2.5"}},
	{quotaFile(), "resumeAtHintIfUsageUnavailable", []string{"false"}, []string{"1"}},
	{quotaFile(), "quietHours", []string{`"23:00-07:00"`, `"9:00 – 24:00"`, `""`}, []string{`"23-7"`, `"25:00-07:00"`, "false", "[]"}},
	{quotaFile(), "maxResumeTokens", []string{"150000", "0"}, []string{"-1", `"150k"`, "[]"}},
	{quotaFile(), "retryIfResetUnknown", []string{"true"}, []string{`"yes"`}},
	{quotaFile(), "showUsageFrom", []string{"0", "100", "null"}, []string{"-1", "101", `"75%"`, "false"}},
	{quotaFile(), "warnAtPercent", []string{"0", "99.5", "null"}, []string{"-1", "101", `"90"`}},
	{quotaFile(), "holdHours", []string{"0", "0.5", "168"}, []string{"-1", "169", "null"}},
	{quotaFile(), "resumeWhenClosed", []string{"true"}, []string{"1"}},
	{quotaFile(), "fallbackModels", []string{"[]", `["zai/glm-5","openrouter/z-ai/glm-5:free"]`}, []string{`"zai/glm-5"`, `["glm-5"]`, `["a/b",1]`}},
	{quotaFile(), "fallbackAfterMinutes", []string{"0", "600"}, []string{"-1", `"15"`}},
	{quotaFile(), "notify", []string{"false"}, []string{`"off"`}},
	{quotaFile(), "notifyCommand", []string{"[]", `["notify-send"," two words ",""]`}, []string{`"notify-send hi"`, `["say",1]`}},
}

// loadJSON returns the settings of the file by key, as JSON.
func loadJSON(f file, dir string) (values map[string]json.RawMessage, problems []Problem) {
	var settings any
	if f.name == namingName {
		settings, problems = LoadNaming(dir)
	} else {
		settings, problems = LoadQuota(dir)
	}
	convert(settings, &values)
	return values, problems
}

func TestValues(t *testing.T) {
	for _, c := range valueCases {
		t.Run(c.key, func(t *testing.T) {
			defaults, _ := loadJSON(c.file, "")
			s, _ := c.file.setting(c.key)
			for _, value := range c.good {
				got, problems := loadJSON(c.file, dirWith(t, c.file.name, fmt.Sprintf("{%q: %s}", c.key, value)))
				if string(got[c.key]) != value || problems != nil {
					t.Errorf("%s: got %s, %v", value, got[c.key], problems)
				}
			}
			for _, value := range c.bad {
				got, problems := loadJSON(c.file, dirWith(t, c.file.name, fmt.Sprintf("{\n%q: %s}", c.key, value)))
				wantProblem(t, problems, false, c.file.name, "line 2", c.key, s.allowed)
				if !reflect.DeepEqual(got, defaults) {
					t.Errorf("%s: got %s, want the default", value, got[c.key])
				}
			}
		})
	}
}

func TestOneWrongValueLeavesTheOthers(t *testing.T) {
	naming, problems := LoadNaming(dirWith(t, namingName, `{"timeZone": "Mars/Olympus", "nameLanguage": "ZH_TW", "checkEveryTurns": 2.0}`))
	wantProblem(t, problems, false, `"timeZone" must be "auto" or an IANA`, `using "auto"`)
	if naming.NameLanguage != "zh-TW" || naming.CheckEveryTurns != 2 {
		t.Errorf("got %+v", naming)
	}
	for _, period := range []string{"07:00-07:00", "00:00-24:00", "23:00-24:30"} {
		_, problems = LoadQuota(dirWith(t, quotaName, `{"quietHours": "`+period+`"}`))
		wantProblem(t, problems, false, "quietHours", "do not resume by themselves until")
	}
}

func TestUnknownKeys(t *testing.T) {
	for typed, nearest := range map[string]string{
		"styel": "style", "time_zone": "timeZone", "mdoel": "model", "language": "nameLanguage", "format": "nameFormat", "namingModel": "model",
	} {
		got, problems := LoadNaming(dirWith(t, namingName, `{"`+typed+`": "short"}`))
		wantProblem(t, problems, false, `"`+typed+`"`, `"`+nearest+`"`)
		if got.Unusable = ""; !reflect.DeepEqual(got, DefaultNaming()) {
			t.Errorf("%s changed a setting: %+v", typed, got)
		}
	}

	var many strings.Builder
	for i := range 500 {
		fmt.Fprintf(&many, `"\u001b[2J%d%s": 1,`, i, strings.Repeat("k", 300))
	}
	_, problems := LoadNaming(dirWith(t, namingName, "{"+many.String()+"}"))
	if len(problems) != maxUnknownKeys+1 || strings.Contains(problems[0].Message, "\x1b") || strings.Contains(problems[0].Message, strings.Repeat("k", 100)) {
		t.Errorf("%d problems, the first %q", len(problems), problems[0].Message)
	}
}

func TestRepeatedKey(t *testing.T) {
	got, problems := LoadQuota(dirWith(t, quotaName, "{\"pollMinutes\": 1,\n\"pollMinutes\": 2,\n\"pollMinutes\": 3}"))
	wantProblem(t, problems, false, "line 1", "pollMinutes", "line 3")
	if got.PollMinutes != 3 {
		t.Errorf("pollMinutes = %v, want the last", got.PollMinutes)
	}
}

func TestBrokenFilesAreReportedAndKept(t *testing.T) {
	for content, cause := range map[string]string{
		"{\n\"enabled\": false\n\"pollMinutes\": 1}": "line 3",
		"{\r\n\"enabled\": false,\r\n“a”: 1}":        "line 3",
		"{\n'enabled': false}":                       "line 2",
		"{\n\"enabled\": \x1b[2J}":                   "line 2",
		"{\"enabled\": false":                        "unexpected EOF",
		"{}\n{}":                                     "line 2",
		"\n[]":                                       "line 2: the settings must be one",
		"{\n// caf\xe9\n}":                           "line 2: not UTF-8",
		strings.Repeat("[", maxFileSize):             "unexpected EOF",
		strings.Repeat(" ", maxFileSize+1):           "larger than",
	} {
		dir := dirWith(t, quotaName, content)
		got, problems := LoadQuota(dir)
		wantProblem(t, problems, true, quotaName, cause)
		want := DefaultQuota()
		if want.Unusable = quotaName + " cannot be read"; !reflect.DeepEqual(got, want) || strings.Contains(problems[0].Message, "\x1b") {
			t.Errorf("got %+v, %q", got, problems[0].Message)
		}
		if err := SetQuota(dir, "enabled", true); err == nil || readQuota(t, dir) != content {
			t.Errorf("SetQuota over a file with %q: %v", cause, err)
		}
	}

	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, quotaName), 0o700); err != nil {
		t.Fatal(err)
	}
	_, problems := LoadQuota(dir)
	wantProblem(t, problems, true, "not a regular file")

}

func TestABrokenLinkIsReported(t *testing.T) {
	dir := t.TempDir()
	usertest.Symlink(t, filepath.Join(dir, "moved.json"), filepath.Join(dir, namingName))
	_, problems := LoadNaming(dir)
	wantProblem(t, problems, true, "moved.json", "does not exist")
}

func TestCommonSlips(t *testing.T) {
	naming, problems := LoadNaming(dirWith(t, namingName, `{"nameLanguage": "CN", "pollMinutes": 5}`))
	if naming.NameLanguage != "zh" {
		t.Errorf("got the language %q, want zh", naming.NameLanguage)
	}
	wantProblem(t, problems, false, "belongs in quota-auto-continue.json")
	_, problems = LoadNaming(dirWith(t, namingName, `{"style": “short”}`))
	wantProblem(t, problems, true, "double quotes")
}

func TestAWrongValueThatHoldsPiValetBackMakesItsFileUnusable(t *testing.T) {
	for content, want := range map[string]bool{
		`{"model": "local",,}`: true, `{"enabled": "no"}`: true, `{"model": "lokal"}`: true, `{"redact": 1}`: true,
		`{"model": "local", "checkEveryTurns": -1, "colour": 1}`: false,
		`{"enable": false}`: true, `{"disabled": true}`: true, `{"mdoel": "local"}`: true, `{"namingModel": "local"}`: true, `{"redactSecrets": true}`: true,
		`{"model": "local", "modelComment": "private"}`: false, `{"styel": "short", "note": "", "notes": ""}`: false, `{"fallbackModels": []}`: false,
	} {
		if got, _ := LoadNaming(dirWith(t, namingName, content)); (got.Unusable != "") != want {
			t.Errorf("%s: unusable is %q", content, got.Unusable)
		}
	}
	for content, want := range map[string]bool{
		`{"enabled": 0}`: true, `{"quietHours": "night"}`: true, `{"maxResumeTokens": "50k"}`: true, `{"pollMinutes": 600}`: false,
		`{"enabled": true, "enable": false}`: true, `{"quiet_hours": "23:00-07:00"}`: true, `{"maxTokens": 9}`: true, `{"QUIETHOURS": "night"}`: true,
		`{"pollMinute": 5}`: false, `{"maxResumes": 2, "maxResumeTokens": 9}`: false, `{"comment": "mine"}`: false,
		`{"resumeAtHintIfUsageUnavailabe": false}`: true, `{"disable": true}`: true, `{"name": "", "label": "", "waitHours": 1, "maxRetries": 1}`: false,
	} {
		if got, _ := LoadQuota(dirWith(t, quotaName, content)); (got.Unusable != "") != want {
			t.Errorf("%s: unusable is %q", content, got.Unusable)
		}
	}
}

func TestAKeyInAnotherLetterCaseIsThatKey(t *testing.T) {
	naming, problems := LoadNaming(dirWith(t, namingName, `{"Model": "local"}`))
	if naming.Model != Local || len(problems) > 0 {
		t.Errorf("got %q, with %v", naming.Model, problems)
	}
	dir := dirWith(t, quotaName, `{"quiethours": "23:00-07:00", "ENABLED": true}`)
	if err := SetQuota(dir, "enabled", false); err != nil {
		t.Fatal(err)
	}
	if quota, problems := LoadQuota(dir); quota.QuietHours != "23:00-07:00" || quota.Enabled || len(problems) > 0 {
		t.Errorf("got %+v, with %v", quota, problems)
	}
}
