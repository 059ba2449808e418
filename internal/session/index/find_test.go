package index

import (
	"strings"
	"testing"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"

	"golang.org/x/text/unicode/norm"
)

func TestFind(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"a.jsonl", File("a", User("Fix the LOGIN page"), Reply("修复了登录页面"), `"type":"compaction","summary":"ÜBER ΟΔΟΣ"`,
		`"type":"message","message":{"role":"toolResult","content":"stacktrace"}`))
	Write(t, PiStore+"b.jsonl", File("b", User("tidy the page"), Named("Login cleanup"), Call("read", `"path":"toolpath"`)))
	Write(t, PiStore+"c.jsonl", File("c", User(norm.NFD.String("résumé 보고서")+" café"), Named(norm.NFD.String("Zoë"))))
	for _, pass := range []string{"uncached", "cached"} {
		for words, want := range map[string]string{
			"login": "b a", "PAGE login": "b a", "登录": "a", "登录　fix": "a", "über οδος": "a", "cleanup tidy": "b",
			"login missing": "", "stacktrace": "", "page修复": "", "role": "", "toolpath": "",
			"RÉSUMÉ 보고 zoë": "c", norm.NFD.String("café"): "c",
		} {
			if got := ids(find(t, words)); got != want {
				t.Errorf("%s, %s: got %q, want %q", pass, words, got, want)
			}
		}
		settle(t)
	}
}

func TestWordsAreFoundAnywhereInAHugeMessage(t *testing.T) {
	NewHome(t)
	var text strings.Builder
	for text.Len() < 3*longestPassage {
		text.WriteString(strings.Repeat("x", 900) + strings.Repeat("y", text.Len()/900%7))
	}
	// Some of these words lie across the end of a chunk.
	huge, words := text.String(), []string{}
	for at := longestPassage - secretReach - 1000; at < longestPassage-secretReach+1000; at += 500 {
		word := "<" + strings.Repeat(string(rune('a'+len(words))), 498) + ">"
		huge, words = huge[:at+250]+word+huge[at+750:], append(words, word)
	}
	Write(t, PiStore+"s.jsonl", File("s", User(huge+" finally")))
	for range 2 {
		if got := ids(find(t, strings.Join(words, " ")+" finally")); got != "s" {
			t.Errorf("got %q", got)
		}
		settle(t)
	}
}

func TestTextIsSafeToShow(t *testing.T) {
	NewHome(t)
	const body = "Zk3Qw9Lm2Xv7Rt5Yb8Nc4Hd6Jf1Gs0Pa"
	key := "sk-ant-" + "api03-" + body
	pem := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(body+body+"\n", 40) + "-----END " + "PRIVATE KEY-----"
	Write(t, PiStore+"s.jsonl", File("s",
		User("\x1b]0;title\x07use\n"+key[:12]+"\x1b[0m"+key[12:]+" \u202eto deploy"), Reply(pem+" afterwards"), Named("\x1b[31m"+key)))
	for _, words := range []string{"deploy", "afterwards"} {
		s := find(t, words)[0]
		shown := s.Name + s.FirstMessage + s.Excerpt
		if strings.Contains(shown, body[20:]) || strings.ContainsAny(shown, "\x1b\x07\n\u202e") || s.Excerpt == "" {
			t.Errorf("%s: shows %q", words, shown)
		}
	}
	if found := find(t, body[8:]); len(found) > 0 {
		t.Errorf("a secret is found, in %q", found[0].Excerpt)
	}
}

func TestExcerptShowsTheWord(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"s.jsonl", File("s", User("before"), Reply(strings.Repeat("lorem ", 99)+"Needle"+strings.Repeat(" ipsum", 99))))
	if got := find(t, "needle")[0].Excerpt; !strings.HasPrefix(got, "…lorem lorem lorem Needle ipsum") || !strings.HasSuffix(got, "…") {
		t.Errorf("got %q", got)
	}
}

func TestHighlight(t *testing.T) {
	query, err := ParseQuery("log OGIN 页面 é")
	Must(t, err)
	if got := query.Highlight("Login 登录页面 É", func(s string) string { return "[" + s + "]" }); got != "[Login] 登录[页面] [É]" {
		t.Errorf("got %s", got)
	}
}
