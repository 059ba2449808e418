package transcript

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

func drawText(t *rapid.T) string {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{
		"fix", " ", `"`, `\`, `\\"`, "\n", "登录", "😀", "é", `\u`, `"type":"message"}`, "\u2028", "\t",
	}), 0, 6).Draw(t, "text")
	return strings.Join(parts, "")
}

// spell writes JSON with any key order, spacing and escapes.
func spell(t *rapid.T, value any) string {
	space := oneOf(t, "", "", " ", "\t ")
	var parts []string
	switch v := value.(type) {
	case object:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(v))).Draw(t, "keys") {
			parts = append(parts, spell(t, key)+space+":"+space+spell(t, v[key]))
		}
		return "{" + space + strings.Join(parts, space+","+space) + space + "}"
	case []any:
		for _, element := range v {
			parts = append(parts, spell(t, element))
		}
		return "[" + space + strings.Join(parts, ","+space) + "]"
	case string:
		if len(v) < 100 && rapid.IntRange(0, 9).Draw(t, "escaped") == 9 {
			return `"` + escapeAll(v) + `"`
		}
	}
	plain, _ := json.Marshal(value)
	return string(plain)
}

func escapeAll(s string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		fmt.Fprintf(&out, `\u%04X`, unit)
	}
	return out.String()
}

func drawEntry(t *rapid.T) object {
	// Bulk that ends near the edge of the window puts each kind of token across it.
	bulk := strings.Repeat("x", oneOf(t, 0, 0, 0, 1, 2)*(windowSize-rapid.IntRange(0, 400).Draw(t, "short"))) + drawText(t)
	content := oneOf[any](t, drawText(t), nil, []any{
		object{"type": "thinking", "thinking": bulk, "text": "not this"},
		object{"type": "text", "text": drawText(t)},
		oneOf[any](t, object{"type": "toolCall", "name": "bash", "arguments": object{"type": "text", "text": "nor this"}}, 7, object{}),
		object{"type": "text", "text": drawText(t)},
	})
	kind := oneOf(t, "message", "message", "message", "compaction", "branch_summary", "session_info", "from_the_future")
	return object{
		"type": kind, "timestamp": oneOf(t, "2026-03-04T05:06:07.089Z", "never"), "summary": drawText(t), "name": drawText(t),
		"message": object{
			"role": oneOf(t, "user", "assistant", "toolResult", "bashExecution"), "content": content, "timestamp": 1772600767089,
			"stopReason": oneOf(t, "stop", "error", "aborted", "toolUse"), "errorMessage": drawText(t), "model": "m", "provider": "p",
			"synthetic": oneOf(t, false, true), "usage": object{"input": 1200, "output": 34, "totalTokens": oneOf(t, 0, 99), "cost": -1.5e-9},
		},
	}
}

func drawFile(t *rapid.T) (data []byte, linear bool) {
	linear = oneOf(t, false, false, true)
	header := object{"type": "session", "id": "s", "cwd": "/w"}
	if !linear {
		header["version"] = 3
	}
	eol := oneOf(t, "\n", "\r\n")
	file := oneOf(t, "", "\ufeff") + spell(t, header)
	for i := range rapid.IntRange(0, 10).Draw(t, "entries") {
		entry := drawEntry(t)
		if !linear {
			entry["id"] = fmt.Sprint(i)
			entry["parentId"] = oneOf[any](t, fmt.Sprint(i-1), fmt.Sprint(i-1), fmt.Sprint(rapid.IntRange(-1, i-1).Draw(t, "parent")), nil)
		}
		line := spell(t, entry)
		if rapid.IntRange(0, 9).Draw(t, "torn") == 9 {
			line = line[:rapid.IntRange(0, len(line)-1).Draw(t, "at")]
		}
		file += oneOf(t, eol, eol, eol+" "+eol) + line
	}
	return []byte(file + oneOf(t, eol, "")), linear
}

// saidTo writes down the text of messages, each ended as the plain reader does.
func saidTo(said *strings.Builder) Sink {
	return func(kind Kind, piece string, last bool) {
		if kind == RequestText || kind == ReplyText || kind == SummaryText {
			if said.WriteString(piece); last {
				said.WriteByte(0)
			}
		}
	}
}

func TestReaderAgreesWithPlainOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, linear := drawFile(t)
		branch, name, text := plainRead(data, linear)
		got, err := read(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got.Conversation, branch) || got.Name != name {
			t.Fatalf("got %q %+v\nwant %q %+v", got.Name, got.Conversation, name, branch)
		}
		last := branch.last()
		if last.Text = ""; !reflect.DeepEqual(got.LastTurn.last(), last) {
			t.Fatalf("last turn is %+v, want %+v", got.LastTurn, last)
		}

		// Reading up to any byte and then the rest must come to the same.
		var inSteps Outline
		var gotText strings.Builder
		cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
		if _, err := inSteps.Read(bytes.NewReader(data), int64(cut), saidTo(&gotText)); err != nil {
			inSteps = Outline{}
		}
		if _, err := inSteps.Read(bytes.NewReader(data), int64(len(data)), saidTo(&gotText)); err != nil {
			t.Fatal(err)
		}
		inSteps.Next = got.Next // It may rest before or after a line's ending.
		if !reflect.DeepEqual(inSteps, got.Outline) || gotText.String() != text {
			t.Fatalf("in steps %+v %q\nat once %+v %q", inSteps, &gotText, got.Outline, text)
		}
	})
}

func TestLongTextIsPassedOnWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := drawText(t) + "😀"
		quoted, _ := json.Marshal(unit)
		spelt := oneOf(t, string(quoted[1:len(quoted)-1]), escapeAll(unit))
		lead, times := strings.Repeat("a", rapid.IntRange(0, 40).Draw(t, "lead")), 3*pieceSize/len(spelt)
		data := header + `{"summary":"` + lead + strings.Repeat(spelt, times) + `","type":"compaction","id":"1"}`
		var text strings.Builder
		if _, err := new(Outline).Read(strings.NewReader(data), int64(len(data)), saidTo(&text)); err != nil {
			t.Fatal(err)
		}
		if text.String() != lead+strings.Repeat(unit, times)+"\x00" {
			t.Fatalf("repeats of %s came out changed", spelt)
		}
	})
}

func FuzzLine(f *testing.F) {
	for _, seed := range []string{
		`{"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"hi \ud83d \u00e9"}}`,
		`{"message":{"content":[{"text":"a\\","type":"text"},{"type":"toolCall","name":"x"}],"role":"assistant","usage":{"input":3}},"type":"message"}`,
		`{"type":"custom_message","customType":"skill-prompt","attribution":"user","details":{"args":"x"},"content":[]}`,
		`{"type":"compaction","summary":"s","timestamp":"2026-01-01T00:00:00+08:00"}`,
		`{"type":"title","title":"t"}`, `{"type":"custom","data":[[{}],null,true]}`, `{"type":"x"}{`,
	} {
		f.Add([]byte(seed))
	}
	// The hosts write no count with an exponent, or with more digits than a float holds.
	unusualNumber := regexp.MustCompile(`\d[eE]|\.\d{9}|\d{9}\.`)
	f.Fuzz(func(t *testing.T, line []byte) {
		got, ok := ParseEntry(line)
		for _, data := range [][]byte{line, append([]byte(header), line...)} {
			_, _ = new(Outline).Read(bytes.NewReader(data), int64(len(data)), func(Kind, string, bool) {})
		}
		strict := scanner{window: window{buf: line, end: len(line), limit: int64(len(line))}, strict: true}
		if strict.line(&fields{}) && !json.Valid(line) {
			t.Fatal("the strict scanner let it pass")
		}
		want, valid := plainEntry(line)
		if !valid || len(line) > maxScalar || unusualNumber.Match(line) {
			return
		}
		if !ok || got.Type != want.Type || got.ID != want.ID || got.ParentID != want.ParentID || !got.Time.Equal(want.Time) ||
			got.Type != "custom_message" && !reflect.DeepEqual(got.Message, want.Message) {
			t.Fatalf("got %+v %+v, want %+v %+v", got, got.Message, want, want.Message)
		}
	})
}
