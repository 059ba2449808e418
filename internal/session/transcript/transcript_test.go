package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

const header = `{"type":"session","version":3,"id":"s","timestamp":"2026-03-04T05:06:07Z","cwd":"/w"}` + "\n"

func chat(fields string) string { return `{"type":"message","message":{` + fields + `}}` }

func readString(t *testing.T, data string) *File {
	t.Helper()
	f, err := read(strings.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestWhatAnEntryAdds(t *testing.T) {
	const piSkill = `<skill name=\"review\" location=\"/s/SKILL.md\">\nReferences are relative to /s.\n\nReview the diff.\n</skill>`
	const ompSkill = `{"type":"custom_message","customType":"skill-prompt",` +
		`"content":"[IMPORTANT: The review skill.]\n\nReview the diff.\n\n---\n\n[Skill directory: /s]\nMore.",`
	for line, want := range map[string]*Message{
		chat(`"role":"user","content":"hi"`):                                               {Role: User, Text: "hi"},
		chat(`"role":"user","content":"a\ud83d b"`):                                        {Role: User, Text: "a\ufffd b"},
		chat(`"role":"user","content":"hi","attribution":"agent"`):                         {Role: User, Text: "hi", Injected: true},
		chat(`"role":"user","content":"hi","steering":true`):                               {Role: User, Text: "hi", Injected: true},
		chat(`"role":"user","content":"` + piSkill + `\n\nthe parser"`):                    {Role: User, Skill: "review", Text: "the parser"},
		chat(`"role":"user","content":"` + piSkill + `"`):                                  {Role: User, Skill: "review", Text: "Review the diff.", SkillBody: true},
		chat(`"role":"user","content":"<skill name=\"x\"> is my tag"`):                     {Role: User, Text: `<skill name="x"> is my tag`},
		ompSkill + `"attribution":"user","details":{"name":"review","args":"the parser"}}`: {Role: User, Skill: "review", Text: "the parser"},
		ompSkill + `"attribution":"user","details":{"name":"review"}}`:                     {Role: User, Skill: "review", Text: "Review the diff.", SkillBody: true},
		ompSkill + `"attribution":"agent"}`:                                                nil,
		`{"type":"custom_message","customType":"x","content":"context"}`:                   nil,
		chat(`"role":"bashExecution","command":"ls","output":"a"`):                         nil,
		chat(`"role":"toolResult","content":"output"`):                                     nil,
		`{"type":"branch_summary","summary":"tried A"}`:                                    {Role: Summary, Text: "tried A"},
		chat(`"role":"assistant","content":[{"type":"toolCall","name":"read"}],"usage":{"input":5,"cacheRead":70}`): {
			Role: Assistant, Tools: []string{"read"}, Tokens: 75,
		},
	} {
		if e, ok := ParseEntry([]byte(line)); !ok || !reflect.DeepEqual(e.Message, want) {
			t.Errorf("%s\ngave %+v, %v; want %+v", line, e.Message, ok, want)
		}
	}
}

func TestLinesThatAreNoEntry(t *testing.T) {
	for _, line := range []string{
		``, `null`, `[]`, `{}`, `{"type":1}`, `{"type":"x"`, `{"type":"x",}`, `{"type":"x"} {}`, `{"type":"x","a":tru}`, `{"type":"x\"}`,
		`{"type":"message","message":{"content":"tor{"type":"message","id":"b"}`, "{\"type\":\"x\"}\x00",
		`{"type":"x","a":` + strings.Repeat("[", 1e6),
	} {
		if e, ok := ParseEntry([]byte(line)); ok {
			t.Errorf("%.60q gave %+v", line, e)
		}
	}
}

func TestState(t *testing.T) {
	user, summary := Message{Role: User}, Message{Role: Summary}
	reply := func(stop string, tokens int) Message { return Message{Role: Assistant, Stop: stop, Tokens: tokens} }
	for _, c := range []struct {
		conversation Conversation
		state        State
		tokens       int
	}{
		{nil, Unanswered, 0},
		{Conversation{user, reply("stop", 9)}, Done, 9},
		{Conversation{user, reply("length", 9), summary}, Done, 0},
		{Conversation{user, reply("toolUse", 9)}, Unanswered, 9},
		{Conversation{user, reply("aborted", 0)}, Aborted, 0},
		{Conversation{user, reply("toolUse", 9), reply("error", 0), summary}, Failed, 0},
		{Conversation{reply("error", 0), user}, Unanswered, 0},
	} {
		failure, failed := c.conversation.Failure()
		if c.conversation.State() != c.state || c.conversation.ContextTokens() != c.tokens ||
			failed != (c.state == Failed) || failed != (failure.Stop == "error") {
			t.Errorf("%+v is %s with %d tokens, failure %v", c.conversation, c.conversation.State(), c.conversation.ContextTokens(), failed)
		}
	}
}

func TestNameAndHost(t *testing.T) {
	slot := func(title string) string {
		return fmt.Sprintf(`%-253s"}`, `{"type":"title","v":1,"title":"`+title+`","updatedAt":"","pad":"`)
	}
	titled := strings.Replace(header, `"cwd"`, `"title":"Old","cwd"`, 1)
	info := func(name string) string { return `{"type":"session_info","id":"i","name":"` + name + `"}` + "\n" }
	for _, c := range []struct {
		data, name   string
		omp, hasSlot bool
	}{
		{header + info("One") + info(" Two "), "Two", false, false},
		{header + info("One") + info(""), "", false, false},
		{slot("New") + "\n" + titled, "New", true, true},
		{"\ufeff" + slot("New") + "\r\n" + titled, "New", true, true},
		{slot("") + "\n" + titled + info("Not OMP's"), "", true, true},
		{`{"type":"title","title":"Narrow"}` + "\n" + header, "Narrow", true, false},
		{titled, "Old", true, false},
		{header + `{"type":"model_change","id":"m","model":"a/b"}`, "", true, false},
		{header + `{"type":"model_change","id":"m","provider":"a","modelId":"b"}`, "", false, false},
	} {
		if f := readString(t, c.data); f.Name != c.name || f.OMP != c.omp || f.HasSlot != c.hasSlot {
			t.Errorf("%s\ngave %+v", c.data, f.Outline)
		}
	}
}

func TestCustomsOfEveryBranchAreKept(t *testing.T) {
	f := readString(t, header+`{"type":"custom","id":"1","customType":"pi-valet-name","data":{"a": 1}}
{"type":"custom","id":"2","customType":"someone-else","data":2}
{"data":[3],"type":"custom","id":"3","customType":"pi-auto-name"}`)
	if len(f.Customs) != 2 || string(f.Customs[0].Data) != `{"a": 1}` || string(f.Customs[1].Data) != `[3]` {
		t.Errorf("got %+v", f.Customs)
	}
}

func TestAnEntryWrittenOffTheBranchLeavesTheBranchAlone(t *testing.T) {
	entry := func(id, parent, more, message string) string {
		return fmt.Sprintf(`{"type":"message","id":%q,"parentId":%q,%s"message":{%s}}`+"\n", id, parent, more, message)
	}
	const user, failed = `"role":"user","content":"hi"`, `"role":"assistant","stopReason":"error","errorMessage":"429"`
	stopped := header + entry("a", "", "", user) + entry("b", "a", "", failed)
	aside := func(leaf string) string { return entry("x", "a", `"activeLeafId":`+leaf+",", user) }
	for tail, want := range map[string]string{
		aside(`"b"`): "leaf b, newest b, branch [a b]",
		aside(`"b"`) + entry("y", "x", `"activeLeafId":"b",`, user): "leaf b, newest b, branch [a b]",
		aside(`"b"`) + entry("c", "b", "", user):                    "leaf c, newest c, branch [a b c]",
		aside(`"b"`) + entry("c", "x", "", user):                    "leaf c, newest c, branch [a x c]",
		aside(`"a"`):                                                "leaf a, newest b, branch [a]",
		aside(`"x"`):                                                "leaf x, newest x, branch [a x]",
		aside(`"lost"`):                                             "leaf b, newest b, branch [a b]",
		aside("null"):                                               "leaf , newest b, branch []",
	} {
		f := readString(t, stopped+tail)
		var ids []string
		for _, m := range f.Conversation {
			ids = append(ids, m.ID)
		}
		if got := fmt.Sprintf("leaf %s, newest %s, branch %v", f.LeafID, f.NewestStepID, ids); got != want {
			t.Errorf("%s: got %s, want %s", tail, got, want)
		}
		// A listing reads only what was appended.
		var o Outline
		for _, data := range []string{stopped, stopped + tail} {
			if _, err := o.Read(strings.NewReader(data), int64(len(data)), nil); err != nil {
				t.Fatal(err)
			}
		}
		if o.LeafID != f.LeafID || o.LastTurn.State() != f.Conversation.State() {
			t.Errorf("%s: the outline ends at %q, in state %s", tail, o.LeafID, o.LastTurn.State())
		}
	}
}

func TestTorn(t *testing.T) {
	for last, want := range map[string]bool{
		``: false,
		`{"type":"x","id":"1","a":"\"\u00e9\ud83d\\"}` + "\r\n\n":   false,
		`{"type":"x","id":"1","a":"cut`:                             true,
		`{"type":"x","id":"1","a":"cut` + "\n":                      true,
		`{"type":"x"}`:                                              true,
		`{"type":"x","id":"1","a":"\q"}`:                            true,
		`{"type":"x","id":"1","a":1.e}`:                             true,
		`{"type":"x","id":"1","a":"lost ` + "\x00\x00" + ` block"}`: true,
	} {
		data := strings.NewReader(header + last)
		if readString(t, header+last).Torn(data, data.Size()) != want {
			t.Errorf("%q: torn is not %v", last, want)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, data := range []string{"", "\n", "notes\n", `{"type":"message"}` + "\n" + header, `{"type":"session"}`, header[:30]} {
		if _, err := read(strings.NewReader(data), int64(len(data))); !errors.Is(err, ErrNotSession) {
			t.Errorf("%q gave %v", data, err)
		}
	}
}

func TestFileThatShrinksIsAnError(t *testing.T) {
	if _, err := read(strings.NewReader(header), 1000); err == nil || !strings.Contains(err.Error(), "shrank") {
		t.Errorf("got %v", err)
	}
}

// padded is a file with a great many x between its start and its end.
type padded struct {
	start, end string
	xs         int64
}

func (p padded) size() int64 { return int64(len(p.start)+len(p.end)) + p.xs }

func (p padded) ReadAt(b []byte, at int64) (int, error) {
	for i := range b {
		switch n := at + int64(i) - int64(len(p.start)); {
		case n < 0:
			b[i] = p.start[at+int64(i)]
		case n < p.xs:
			b[i] = 'x'
		default:
			b[i] = p.end[n-p.xs]
		}
	}
	return len(b), nil
}

func TestMemoryDoesNotFollowLineLength(t *testing.T) {
	file := padded{header + `{"message":{"content":"`, `","role":"toolResult"},"type":"message","id":"1"}` + "\n", 100 << 20}
	var before, after runtime.MemStats
	var o Outline
	runtime.ReadMemStats(&before)
	_, err := o.Read(file, file.size(), nil)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || o.LeafID != "1" || allocated > 1<<20 {
		t.Errorf("allocated %d bytes for %+v, %v", allocated, o, err)
	}
}

func TestLongTextKeepsItsEnds(t *testing.T) {
	file := padded{header + `{"type":"message","id":"1","message":{"role":"user","content":"head`, `tail"}}`, 2 << 20}
	f, err := read(file, file.size())
	if err != nil {
		t.Fatal(err)
	}
	if text := f.Conversation[0].Text; len(text) > maxText+len(omission) || strings.ReplaceAll(text, "x", "") != "head"+omission+"tail" {
		t.Errorf("kept %d bytes", len(text))
	}
}

func TestLongBranchKeepsItsEnds(t *testing.T) {
	const messages = 300
	var data strings.Builder
	data.WriteString(header)
	for i := range messages {
		fmt.Fprintf(&data, `{"type":"message","id":"%d","parentId":"%d","message":{"role":"user","content":"%50000d"}}`+"\n", i+1, i, i)
	}
	c := readString(t, data.String()).Conversation
	if len(c) > 2*keptPerEnd/50000+2 || c[0].ID != "1" || c[len(c)-1].ID != fmt.Sprint(messages) {
		t.Errorf("kept %d messages, %s to %s", len(c), c[0].ID, c[len(c)-1].ID)
	}
}

func TestFilesWrittenByTheHosts(t *testing.T) {
	paths, _ := filepath.Glob("../../../../shared/data/sessions/*.jsonl")
	if len(paths) == 0 {
		t.Skip("no sample sessions beside the project")
	}
	for _, path := range paths {
		f, err := ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		name := filepath.Base(path)
		if want, _, _ := plainRead(data, f.Linear); len(want) == 0 || !reflect.DeepEqual(f.Conversation, want) {
			t.Errorf("%s: %d messages differ from the plain reader's %d", name, len(f.Conversation), len(want))
		}
		if omp := strings.HasPrefix(name, "omp"); f.OMP != omp || f.HasSlot != omp || f.Torn(bytes.NewReader(data), int64(len(data))) || f.Linear != strings.Contains(name, "v1") {
			t.Errorf("%s: %+v", name, f.Outline)
		}
	}
}
