package local

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/scored"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const fakeKey = "sk-" + "q7Xv2Lm9" + "Tz4Rb8Kc1Wn6Yd3H"

func nameOf(c config.Naming, prompts ...string) string {
	got, ok := Title(c, scored.Case{Prompts: prompts}.Conversation())
	if !ok {
		return ""
	}
	return strings.TrimPrefix(got.Type+"｜"+got.Topic, "｜")
}

func expectNames(t *testing.T, byRequest map[string]string) {
	t.Helper()
	for request, want := range byRequest {
		if got := nameOf(config.DefaultNaming(), request); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

// Run with -v for the figures in docs/naming.md.
func TestScores(t *testing.T) {
	for _, set := range []struct {
		name    string
		cases   []scored.Case
		percent int
	}{
		{"tuning", scored.Tuning(), 80}, {"held out", scored.HeldOut(), 80}, {"messy", scored.Messy(), 80}, {"misread", scored.Misread(), 100},
		{"fresh", scored.Fresh(), 80},
	} {
		var s scored.Score
		for _, c := range set.cases {
			if got, _ := Title(config.DefaultNaming(), c.Conversation()); !s.Add(c, got) {
				t.Logf("%s: %s｜%s", set.name, got.Type, got.Topic)
			}
		}
		t.Logf("%s: %v", set.name, s)
		if s.Total == 0 || s.Fit*100 < s.Total*set.percent || s.WrongType*10 > s.Total {
			t.Errorf("%s: want %d%% to fit, and at most 10%% with a wrong type", set.name, set.percent)
		}
	}
}

// A model wrote the openings. Every word of them counts as a key word, but for the few that may only lead in.
func TestAGoodOpeningKeepsEveryKeyWordOfItsFirst60Characters(t *testing.T) {
	data, err := os.ReadFile("testdata/good-openings.txt")
	if err != nil {
		t.Fatal(err)
	}
	leadIn := strings.Fields("the a an can could would you please i i'd we want need like to let's ok so")
	word := regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{Latin}\p{Cyrillic}\p{Hangul}\p{Arabic}\p{Devanagari}\p{Thai}\pN']+`)
	for line := range strings.Lines(string(data)) {
		request := strings.ReplaceAll(strings.TrimSpace(line), `\n`, "\n")
		keyWords := slices.DeleteFunc(word.FindAllString(strings.ToLower(text.Cut(request, 60)), -1), func(w string) bool { return slices.Contains(leadIn, w) })
		for _, settings := range everySetting() {
			got, _ := Title(settings, scored.Case{Prompts: []string{request, "Now fix the unrelated crash in the exporter"}}.Conversation())
			name := title.Render(settings, got, time.Now())
			for _, w := range keyWords {
				if !strings.Contains(strings.ToLower(name), w) {
					t.Errorf("%s: %q has lost %q of %q", settings.Style, name, w, request)
				}
			}
		}
	}
}

// everySetting returns each style, and a format that has no room for a type.
func everySetting() (all []config.Naming) {
	c := config.DefaultNaming()
	for _, c.Style = range []config.Style{config.Imperative, config.Short, config.Structured} {
		all = append(all, c)
	}
	c.NameFormat = "{date} {topic}"
	return append(all, c)
}

func TestOnlyAVerbOrATagGivesAType(t *testing.T) {
	expectNames(t, map[string]string{
		"Fix the login page":                     "Fix｜Login page",
		"add to cart button is broken on Safari": "Add to cart button is broken on Safari",
		"create order endpoint returns 500":      "Create order endpoint returns 500",
		"add a check that input is valid":        "Feature｜Add a check that input is valid",
		"[bug] login fails":                      "Fix｜Login fails",
		"feat(cli): shell completion":            "Feature｜cli: shell completion",
		"Hi! Could you please add rate limiting to the /api/upload endpoint? Thanks!": "Feature｜Add rate limiting to the /api/upload endpoint",
		"now add a dark theme":                  "Feature｜Now add a dark theme",
		"add a README for the importer":         "Add a README for the importer",
		"Document the retry_budget option":      "Documentation｜retry_budget option",
		"Show failed payments on the dashboard": "Feature｜Show failed payments on the dashboard",
		"Explain the retry logic":               "Exploration｜Explain the retry logic",
		"Profile page loads slowly":             "Profile page loads slowly",
		"Profile the importer":                  "Optimization｜Profile the importer",
		"release notes for 0.14":                "Release notes for 0.14",
		"你好，帮我修复登录页面的跳转问题":                      "修复｜登录页面的跳转问题",
		"ログイン画面のバグを直してください":                     "修正｜ログイン画面のバグを直してください",
		"the export is broken":                  "The export is broken",
		"why is the export slow?":               "Why is the export slow",
		"Build fails on arm64":                  "Build fails on arm64",
		"Design tokens are not loading":         "Design tokens are not loading",
		"show me the open invoices":             "Show me the open invoices",
		"The cart is empty. Fix it.":            "The cart is empty. Fix it",
		"为什么不支持微信登录":                            "为什么不支持微信登录",
		"npm ci hangs on the runner":            "npm ci hangs on the runner",
	})
}

func TestThereIsNoTitleWithoutASubject(t *testing.T) {
	expectNames(t, map[string]string{
		"hello": "", "thanks, continue": "", "fix it": "", "/model": "", "你好": "", "Guten Morgen!": "", "```\nfoo\n```": "", "~/notes/todo.txt": "", fakeKey: "",
	})
}

func TestANameHoldsNoSecretAndNoWholeHash(t *testing.T) {
	expectNames(t, map[string]string{
		"Revert commit 3f786850e387550fdab836ed7e6dc881de23001b": "Revert commit 3f786850e387",
		"Use " + fakeKey + " to log in":                          "Use … to log in",
		"Fix the login with " + fakeKey:                          "Fix｜Login",
	})
}

func TestASkillKeepsItsName(t *testing.T) {
	const skill = "<skill name=\"dep-check\" location=\"/s/SKILL.md\">\nFix whatever is outdated.\n</skill>"
	for args, want := range map[string]string{"": "dep-check", "\n\non the entire codebase": "dep-check on the entire codebase", "\n\nonly lodash": "dep-check only lodash"} {
		if got := nameOf(config.DefaultNaming(), skill+args, "now update the lock file"); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

func TestTypesComeFromTheUsersList(t *testing.T) {
	for _, c := range []struct{ types, language, request, want string }{
		{"feat fix refactor test docs chore", "auto", "[docs] tokenizer options", "docs"},
		{"feat fix refactor test docs chore", "auto", "Refactor the payment service", "refactor"},
		{"新功能 缺陷 文档", "auto", "repair the avatar upload", "缺陷"},
		{"Feature Bug 功能 缺陷", "auto", "修复头像上传", "缺陷"},
		{"🐛Bug ✨Feature", "auto", "Fix the avatar upload", "🐛Bug"},
		{"Frontend Backend", "auto", "Add a backend route for avatars", "Backend"},
		{"Frontend Backend", "auto", "Fix the avatar upload", ""},
		{"Feature Fix", "zh", "Fix the avatar upload", "修复"},
		{"Feature Fix", "en", "修复头像上传", "Fix"},
		{"Feature Fix", "pt-BR", "Add avatar cropping", "Funcionalidade"},
	} {
		settings := config.Naming{Style: config.Structured, Types: strings.Fields(c.types), NameLanguage: c.language}
		if got, _ := Title(settings, scored.Case{Prompts: []string{c.request}}.Conversation()); got.Type != c.want {
			t.Errorf("%q among %s: %+v", c.request, c.types, got)
		}
	}
}

func TestARealSessionKeepsItsName(t *testing.T) {
	file, err := transcript.ReadFile("../../../../shared/data/sessions/pi-v1-real.jsonl")
	if err != nil {
		t.Skip("the reference session is absent")
	}
	names := map[string]bool{}
	for i, m := range file.Conversation {
		if m.Role != transcript.User {
			continue
		}
		if got, ok := Title(config.DefaultNaming(), file.Conversation[:i+1]); ok {
			names[got.Topic] = true
		}
	}
	if t.Log(names); len(names) != 1 {
		t.Errorf("a session on one subject was called %v", names)
	}
}

// checkLimits titles a request under each setting.
func checkLimits(t rapid.TB, request string) {
	message := transcript.Message{Role: transcript.User, Text: request}
	for _, c := range everySetting() {
		got, ok := Title(c, transcript.Conversation{message, message})
		clean := text.Line(got.Topic) == got.Topic && utf8.ValidString(got.Topic) && !strings.Contains(" "+got.Topic, " "+fakeKey)
		if ok && (!clean || got.Topic == "" || text.Cut(got.Topic, 121) != got.Topic) {
			t.Fatalf("%s: %q gives %q", c.Style, request, got)
		}
	}
}

func FuzzTitle(f *testing.F) {
	for _, c := range scored.Tuning() {
		f.Add(c.Prompts[0])
	}
	f.Add("Fix " + fakeKey + " now")
	f.Fuzz(func(t *testing.T, request string) { checkLimits(t, request) })
}

// Random runs of the words that the titler acts on reach corners that random bytes do not.
func TestAnyWordOrderKeepsTheLimits(t *testing.T) {
	word := rapid.SampledFrom(append(strings.Fields(`fix add make why how does doesn't is not the a it this i we you to from and but that when , . ? : - " ( [bug] Task:
		slow fails should need want adding me for login src/a/b.go vs please unrelated let's 的 把 修复 一下 为什么 报错 登录页面跳转逻辑 ， bitte der を`), "\n", "\n\n"))
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			checkLimits(t, strings.Join(rapid.SliceOfN(word, 1, 24).Draw(t, "words"), rapid.SampledFrom([]string{" ", " ", ""}).Draw(t, "space")))
		}
	})
}
