package local

import (
	"flag"
	"os"
	"strings"
	"testing"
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
	for name, cases := range map[string][]scored.Case{"tuning": scored.Tuning(), "held out": scored.HeldOut(), "messy": scored.Messy()} {
		var s scored.Score
		for _, c := range cases {
			if got, _ := Title(config.DefaultNaming(), c.Conversation()); !s.Add(c, got) {
				t.Logf("%s: %s｜%s", name, got.Type, got.Topic)
			}
		}
		t.Logf("%s: %v", name, s)
		if s.Total == 0 || s.Fit*100 < s.Total*85 || s.RightType*2 < s.Total || s.WrongType*10 > s.Total {
			t.Errorf("%s: want 85%% to fit, half with a right type and at most 10%% with a wrong one", name)
		}
	}
}

func TestTheUsersWordsAreChosenAndTrimmed(t *testing.T) {
	expectNames(t, map[string]string{
		"Fix the login page": "Fix｜Login page",
		"[bug] login fails":  "Fix｜Login fails",
		"Hi! Could you please add rate limiting to the /api/upload endpoint? Thanks!": "Feature｜Add rate limiting to the /api/upload endpoint",
		"Don't touch the tests. Convert the callbacks in lib/db.js to async/await.":   "Optimization｜Convert the callbacks in lib/db.js to async/await",
		"The search box is too narrow. Make it wider.":                                "The search box is too narrow",
		"explain /home/me/src/shop/internal/cart/totals.go":                           "Exploration｜Explain totals.go",
		"Review https://github.com/acme/widgets/pull/482":                             "Exploration｜Review #482",
		"Summarize https://example.com/blog/on-queues?ref=abc":                        "Exploration｜Summarize on-queues",
		"pause an endpoint after 50 failures":                                         "Pause an endpoint after 50 failures",
		"Revert commit 3f786850e387550fdab836ed7e6dc881de23001b":                      "Revert commit 3f786850e387",
		"Fix the login with " + fakeKey:                                               "Fix｜Login",
		"Traceback (most recent call last):\nKeyError: 'user_id'\nplease fix this":    "Fix｜KeyError: 'user_id'",
		"```js\nfunction debounce(fn) {\n}\n```\nexplain this":                        "Exploration｜debounce()",
		"ログイン画面のバグを直してください":                                                           "修正｜ログイン画面のバグを直して",
		"你好，帮我修复登录页面的跳转问题":                                                            "修复｜登录页面的跳转问题",
		"I was testing and noticed the uploader hangs. Can you take a look?":          "Fix｜The uploader hangs",
		"Sorry, English is not my first language. The markers disappear.":             "Fix｜The markers disappear",
		"Sorry, the export is broken":                                                 "Fix｜The export is broken",
		"Notes from the call:\n- paginate the audit log":                              "Paginate the audit log",
		"getting this on deploy:\n\nError: disk quota exceeded":                       "Fix｜Disk quota exceeded",
		"Events arrive late\n\nSteps to reproduce:\n1. Create two events":             "Fix｜Events arrive late",
		"do we still need the lodash dependency?":                                     "Exploration｜Do we still need the lodash dependency",
		"I'd like us to add tracing to the worker":                                    "Feature｜Add tracing to the worker",
		"I never used Helm before. Add a chart for the worker":                        "Feature｜Add a chart for the worker",
		"sorry, my login is broken":                                                   "Fix｜My login is broken",
		"read README.md and then add a --json flag":                                   "Feature｜Add a --json flag",
		"feat(cli): shell completion":                                                 "Feature｜Shell completion",
		"hello":                                                                       "", "thanks, continue": "", "fix it": "", "/model": "", "你好": "", "Guten Morgen!": "", "```\nfoo\n```": "", "~/notes/todo.txt": "",
	})
}

func TestAWordIsReadByItsPlace(t *testing.T) {
	expectNames(t, map[string]string{
		"Build fails on arm64":                                 "Fix｜Build fails on arm64",
		"Design tokens are not loading":                        "Fix｜Design tokens are not loading",
		"Rename doesn't work for folders":                      "Fix｜Rename doesn't work for folders",
		"Show failed payments on the dashboard":                "Feature｜Show failed payments on the dashboard",
		"Next button does nothing":                             "Fix｜Next button does nothing",
		"next add a dark theme":                                "Feature｜Add a dark theme",
		"Hello world program in Rust":                          "Hello world program in Rust",
		"Orders vanish under load. Find the root cause.":       "Orders vanish under load",
		"Find the cause of the rounding gap":                   "Find the cause of the rounding gap",
		"https://github.com/acme/widgets/issues/482 fix this":  "#482 fix this",
		"fix this: https://github.com/acme/widgets/issues/482": "Fix｜#482",
		"Explain what is slow":                                 "Exploration｜Explain what is slow",
		"Add U.K. postcodes to the validator":                  "Feature｜Add U.K. postcodes to the validator",
		"Fix invoice no. 4432 rounding":                        "Fix｜Invoice no. 4432 rounding",
		"我们用的是 MySQL 8。把订单表按月分区":                               "把订单表按月分区",
	})
}

func TestTheClauseWithTheSubjectIsChosen(t *testing.T) {
	expectNames(t, map[string]string{
		"Context: a Rails shop. Task: add a cookie banner.":                                           "Feature｜Add a cookie banner",
		"I left three TODOs in the parser, finish them":                                               "I left three TODOs in the parser, finish them",
		"Der Warenkorb ist leer. Kannst du das reparieren?":                                           "Der Warenkorb ist leer",
		"UPDATE users SET active = 0 WHERE id = 4;\nthis deadlocks in production":                     "This deadlocks in production",
		"After upgrading to Xcode 17, the widget extension no longer builds":                          "Fix｜The widget extension no longer builds",
		"Morning! Hope the weekend was good. The backup job skips the uploads.":                       "Fix｜The backup job skips the uploads",
		"晚上好，我刚接手这个项目。帮我梳理一下订单流程":                                                                     "梳理一下订单流程",
		"Is your feature request related to a problem? Please describe.\nThreads need a mute button.": "Threads need a mute button",
	})
}

func TestOnlyAClearlyNewTaskIsFollowed(t *testing.T) {
	var prompts []string
	for _, step := range []struct{ prompt, want string }{
		{"hi", ""},
		{"read docs/payments.md", "Read docs/payments.md"},
		{"are the tests ok?", "Read docs/payments.md"},
		{"Implement partial refunds", "Feature｜Implement partial refunds"},
		{"rename the currency rounding helper", "Feature｜Implement partial refunds"},
		{"TypeError: amount.toFixed is not a function", "Feature｜Implement partial refunds"},
		{"never mind, thanks", "Feature｜Implement partial refunds"},
		{"when you're done with that, run the linter", "Feature｜Implement partial refunds"},
		{"no, that's not the real problem. the cursor is encoded twice", "Feature｜Implement partial refunds"},
		{"write tests for the new feature, then update the changelog", "Feature｜Implement partial refunds"},
		{"scratch that, make it 25", "Feature｜Implement partial refunds"},
		{"That works. Let's move on to the next task: add a CSV export", "Feature｜Add a CSV export"},
		{"Unrelated: the avatar upload is broken", "Fix｜The avatar upload is broken"},
		{"换个问题，怎么配置 Nginx 反向代理", "探索｜怎么配置 Nginx 反向代理"},
		{"It works 👍 new task: add a dark theme", "Feature｜Add a dark theme"},
		{"修复好了。换个问题，怎么配置 Nginx 反向代理", "探索｜怎么配置 Nginx 反向代理"},
	} {
		prompts = append(prompts, step.prompt)
		if got := nameOf(config.DefaultNaming(), prompts...); got != step.want {
			t.Errorf("after %q: got %q, want %q", step.prompt, got, step.want)
		}
	}
	if got := nameOf(config.Naming{Style: config.Imperative}, prompts...); got != "Implement partial refunds" {
		t.Errorf("the imperative style moved on to %q", got)
	}
}

func TestASkillKeepsItsName(t *testing.T) {
	const skill = "<skill name=\"dep-check\" location=\"/s/SKILL.md\">\nFix whatever is outdated.\n</skill>"
	for args, want := range map[string]string{"": "dep-check", "\n\non the entire codebase": "dep-check on the entire codebase", "\n\nonly lodash": "dep-check: only lodash"} {
		if got := nameOf(config.DefaultNaming(), skill+args, "now update the lock file"); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

func TestTypesComeFromTheUsersList(t *testing.T) {
	for _, c := range []struct{ types, language, request, want string }{
		{"feat fix refactor test docs chore", "auto", "write tests for the tokenizer", "test"},
		{"feat fix refactor test docs chore", "auto", "Refactor the payment service", "refactor"},
		{"新功能 缺陷 文档", "auto", "the avatar upload is broken", "缺陷"},
		{"Feature Bug 功能 缺陷", "auto", "头像上传失败", "缺陷"},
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
	if t.Log(names); len(names) == 0 || len(names) > 2 {
		t.Errorf("a session on one subject was called %v", names)
	}
}

// checkLimits titles a request in each style.
func checkLimits(t rapid.TB, request string) {
	c, message := config.DefaultNaming(), transcript.Message{Role: transcript.User, Text: request}
	for _, c.Style = range []config.Style{config.Structured, config.Imperative, config.Short} {
		got, ok := Title(c, transcript.Conversation{message, message})
		clean := text.Line(got.Topic) == got.Topic && utf8.ValidString(got.Topic) && !strings.Contains(" "+got.Topic, " "+fakeKey)
		if ok && (!clean || got.Topic == "" || len(title.Exceeded(c.Style, got)) > 0) {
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
