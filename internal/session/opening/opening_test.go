package opening

import (
	"slices"
	"strings"
	"testing"
)

const fakeKey = "sk-" + "q7Xv2Lm9" + "Tz4Rb8Kc1Wn6Yd3H"

func of(prompts ...string) (o Opening) {
	for _, prompt := range prompts {
		o.Add(prompt)
	}
	return o
}

func expectWords(t *testing.T, byPrompt map[string]string) {
	t.Helper()
	for prompt, want := range byPrompt {
		if got := of(prompt).Words; got != want {
			t.Errorf("%.200q: got %q, want %q", prompt, got, want)
		}
	}
}

func TestWhatIsNoRequestGivesWayToWhatFollows(t *testing.T) {
	const request = "paginate the audit log"
	for _, start := range []string{
		"hi", "Greetings", "Hey Claude!", "hello, how are you?", "Good morning! Hope you slept well.", "Guten Tag", "Buenos días", "Bonjour !", "Привет", "您好！", "こんにちは", "안녕하세요", "مرحبا", "👋",
		"hi, hope you are doing well", "hello! I need some help with my project.", "test", "continue", "quick question", "ok", "?",
		"/tmp/pi-clipboard-5f0c2a9e.png", "~/Desktop/Screenshot 2026-03-02 at 10.11.45.png", `C:\Users\bo\notes.txt`, "'/home/bo/My Files/plan.pdf'", "@src/config.ts", "src/cart/total.ts",
		"https://example.com/issues/7", "[Image #1]",
		"```go\nfunc main() {}\n```", "$ make\nDuration: 8s", "Traceback (most recent call last):\n  File \"a.py\", line 1\n    main()\nKeyError: 'id'", `{"id": 7, "name": "lamp"}`,
		"2026-03-02T10:11:12Z pool exhausted", "NAME    READY    STATUS\nweb-1   1/1      Running",
		"<system-reminder>\nUse tabs.\n</system-reminder>", "<ide_opened_file>The user opened a.go</ide_opened_file>", "<file name=\"/a.md\">\n# Notes\n</file>",
		"[Editor context: cart.ts is open]\n<selection>\nsum the cart\n</selection>",
	} {
		for _, prompts := range [][]string{{start + "\n\n" + request}, {start, request, "and sort the users"}} {
			if got := of(prompts...); got != (Opening{request, Request}) {
				t.Errorf("%q: got %+v", prompts, got)
			}
		}
	}
}

func TestABriefGivesItsRequest(t *testing.T) {
	expectWords(t, map[string]string{
		"You are a careful reviewer. Review the cart module.":                                              "Review the cart module",
		"Context: a Rails shop. Task: add a cookie banner.":                                                "add a cookie banner",
		"# Context from my IDE setup:\n\n## Active file: a.go\n\n## My request for Codex:\nsort the users": "sort the users",
		"<user_query>\nsort the users\n</user_query>":                                                      "sort the users",
		"---\nmodel: fast\n---\nsort the users":                                                            "sort the users",
		"### Describe the bug\nThe tray icon vanishes.\n\n### Version\n2.4.1":                              "The tray icon vanishes",
	})
}

func TestWordsThatSayLittleTakeTheirSubjectFromWhatCameWithThem(t *testing.T) {
	expectWords(t, map[string]string{
		"Traceback (most recent call last):\nKeyError: 'user_id'\nplease fix this": "fix this: KeyError: 'user_id'",
		"src/cart/total.ts\nwhat is this?":                                         "what is this: src/cart/total.ts",
		"getting this on deploy:\n\nError: disk quota exceeded":                    "getting this on deploy: Error: disk quota exceeded",
		"Random thought\n\nthe export needs a header":                              "Random thought. the export needs a header",
		"the nightly sync dies on old items\nKeyError: 'sku'":                      "the nightly sync dies on old items",
	})
}

func TestAPoorOpeningStandsUntilThereIsABetterOne(t *testing.T) {
	var o Opening
	for _, step := range []struct {
		prompt string
		want   Opening
	}{
		{"hi", Opening{}},
		{"/tmp/pi-clipboard-1.png what is this?", Opening{"what is this", Vague}},
		{"panic: nil map\n\ngoroutine 1 [running]:", Opening{"panic: nil map", PastedError}},
		{"try again", Opening{"panic: nil map", PastedError}},
		{"guard the cache map", Opening{"guard the cache map", Request}},
		{"new task: add a dark theme", Opening{"guard the cache map", Request}},
	} {
		if o.Add(step.prompt); o != step.want {
			t.Errorf("after %q: got %+v, want %+v", step.prompt, o, step.want)
		}
	}
}

func TestLinksAndLongPathsAreShortened(t *testing.T) {
	expectWords(t, map[string]string{
		"open https://grafana.example.org/d/disk-usage?from=now in firefox": "open grafana.example.org/…/disk-usage in firefox",
		"is https://www.example.org/ down":                                  "is example.org down",
		"总结https://example.org/%E9%98%9F%E5%88%97这篇文章":                      "总结example.org/队列这篇文章",
		"follow [the style guide](https://example.org/a/b) in `cart.go`":    "follow the style guide in cart.go",
		"explain /home/me/src/shop/internal/cart/totals.go, briefly":        "explain totals.go, briefly",
		"review @internal/payments/gateway/webhook.go for races":            "review webhook.go for races",
		`C:\Users\bo\projects\tools\Import-Users.ps1 hangs`:                 "Import-Users.ps1 hangs",
		"match /tmp/pi-clipboard-5f0c2a9e-7a44.png on tablets":              "match [image] on tablets",
		"GET /api/v2/organizations/members/invitations returns 403":         "GET …/members/invitations returns 403",
		"/tmp/pi-clipboard-5f0c2a9e.png":                                    "[image]",
		"can you not use lodash in src/dates.ts":                            "can you not use lodash in src/dates.ts",
		"move lib/db/pool.js to async/await":                                "move lib/db/pool.js to async/await",
	})
}

func TestTheOnlyCutIsAtTheLimit(t *testing.T) {
	const sixty = "the weekly report counts every refund twice when the customer"
	expectWords(t, map[string]string{
		sixty + " paid by card. Why?":                        sixty + " paid by card",
		sixty + " paid by card and later changed the method": sixty + "…",
		strings.Repeat("订单", 50):                             strings.Repeat("订单", 30) + "…",
		strings.Repeat("ab", 500):                            strings.Repeat("ab", 30) + "…",
	})
}

func TestNoSecretOrControlIsKept(t *testing.T) {
	for _, prompt := range []string{
		"log in with " + fakeKey + " and list the users",
		"log in with " + fakeKey[:9] + "\x1b[0m" + fakeKey[9:] + " \u202eand \x1b]0;owned\a list the users",
		"list the users of https://bo:q7Xv2Lm9Tz@db.example.org/admin",
		"list the users of https://example.org/%1b%5b2J",
		strings.Repeat("list users ", 5) + fakeKey,
		"list the users, `password`: `q7Xv2Lm9Tz`",
		"list the users" + strings.Repeat("\x00", 32<<10-25) + " " + fakeKey + strings.Repeat(" ", 64<<10),
	} {
		if got := of(prompt).Words; !strings.Contains(got, "users") || strings.Contains(got, "q7") || strings.ContainsAny(got, "\x00\x1b\a\u202e") {
			t.Errorf("%.100q: got %q", prompt, got)
		}
	}
}

func TestProseLeavesOutPastes(t *testing.T) {
	got := Prose("why does this fail?\n```\n找不到文件\n```\nError: 连接超时\n\n- it worked on Monday")
	if !slices.Equal(got, []string{"why does this fail?", "it worked on Monday"}) {
		t.Errorf("got %q", got)
	}
}

// Each session pays this once, when it enters the cache.
func BenchmarkAdd(b *testing.B) {
	prompt := strings.Repeat("the weekly report counts every refund twice, so compare it with the ledger. ", 4)
	for b.Loop() {
		of(prompt)
	}
}
