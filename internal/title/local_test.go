package title

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

var styles = []config.Style{config.Structured, config.Imperative, config.Short}

func settings(style config.Style) config.Naming {
	c := config.DefaultNaming()
	c.Style = style
	return c
}

func user(s string) transcript.Message { return transcript.Message{Role: transcript.User, Text: s} }
func assistant(s string) transcript.Message {
	return transcript.Message{Role: transcript.Assistant, Text: s}
}

func localName(c config.Naming, conversation transcript.Conversation) string {
	got, ok := Local(c, conversation)
	switch {
	case !ok:
		return "(none)"
	case c.Style == config.Structured:
		return got.Type + "｜" + got.Topic
	}
	return got.Topic
}

// TestLocalGolden runs testdata/local. "name" titles its input as one request, in each style.
// "session" takes a request a line, or a reply after "assistant: ", and shows the name after each request.
func TestLocalGolden(t *testing.T) {
	datadriven.Walk(t, "testdata/local", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			c := config.DefaultNaming()
			d.MaybeScanArgs(t, "language", &c.NameLanguage)
			if arg, ok := d.Arg("types"); ok {
				c.Types = arg.Vals
			}
			var out strings.Builder
			if d.Cmd == "name" {
				for _, c.Style = range styles {
					fmt.Fprintln(&out, localName(c, transcript.Conversation{user(d.Input)}))
				}
				return out.String()
			}
			var conversation transcript.Conversation
			for line := range strings.SplitSeq(d.Input, "\n") {
				if reply, ok := strings.CutPrefix(line, "assistant: "); ok {
					conversation = append(conversation, assistant(reply))
					continue
				}
				conversation = append(conversation, user(line))
				fmt.Fprintln(&out, localName(c, conversation))
			}
			return out.String()
		})
	})
}

func TestLocalOnARealSession(t *testing.T) {
	file, err := transcript.ReadFile("../../../shared/data/sessions/pi-v1-real.jsonl")
	if err != nil {
		t.Skip("the reference session is absent")
	}
	names := map[string]bool{}
	for i, m := range file.Conversation {
		if m.Role != transcript.User {
			continue
		}
		if got, ok := Local(config.DefaultNaming(), file.Conversation[:i+1]); ok {
			checkTitle(t, config.Structured, got)
			names[got.Topic] = true
		}
	}
	if len(names) == 0 || len(names) > 2 {
		t.Errorf("a session on one subject was called %v", names)
	}
}

func FuzzLocal(f *testing.F) {
	for _, request := range []string{
		englishRequest, chineseRequest, "why doesn't the menu close when I click, and how do I speed it up?", "把按钮改成蓝色，为什么不对", "Fix " + fakeKey + " now",
		"TypeError: x\n```go\nfunc a() {\n```\nsee https://github.com/a/b/pull/1", "Kannst du bitte das beheben", "ログインを修正して",
	} {
		f.Add(request)
	}
	f.Fuzz(func(t *testing.T, request string) {
		for _, style := range styles {
			conversation := transcript.Conversation{user(request), user(request)}
			if got, ok := Local(settings(style), conversation); ok {
				checkTitle(t, style, got)
			}
		}
	})
}

// Random runs of the words that the titler acts on reach corners that random bytes do not.
func TestLocalTakesAnyWordOrder(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields(`fix add make why how does doesn't is not no longer the a it this i we you to from and or but that when , . ? : - " work
		slow keeps fails broken should needs want up me for of login src/a.go vs what please seem never y 的 把 给 修复 加 一下 为什么 怎么 太慢 报错 登录 和 了 bitte der を`))
	rapid.Check(t, func(rt *rapid.T) {
		for range 20 {
			request := strings.Join(rapid.SliceOfN(word, 1, 14).Draw(rt, "words"), rapid.SampledFrom([]string{" ", " ", ""}).Draw(rt, "space"))
			for _, style := range styles {
				if got, ok := Local(settings(style), transcript.Conversation{user(request)}); ok {
					checkTitle(t, style, got)
				}
			}
		}
	})
}
