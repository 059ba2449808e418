package mirror

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func messageLine(id, role, stop, text string) json.RawMessage {
	content, _ := json.Marshal(text)
	return fmt.Appendf(nil, `{"type":"message","id":%q,"message":{"role":%q,"stopReason":%q,"content":[{"type":"text","text":%s}]}}`, id, role, stop, content)
}

func userLine(id, text string) json.RawMessage { return messageLine(id, "user", "", text) }

func batch(lines ...json.RawMessage) protocol.Entries { return protocol.Entries{Lines: lines} }

func mirrored(m *Mirror) (texts []string) {
	for _, message := range m.Conversation {
		switch {
		case message.Injected:
			message.Text = "aside: " + message.Text
		case message.SkillBody:
			message.Text = "body: " + message.Text
		}
		texts = append(texts, message.Text)
	}
	return texts
}

func TestMirrorTellsAMessageFromItsPrompt(t *testing.T) {
	for _, c := range []struct {
		input        protocol.Input
		stored, want string
	}{
		{protocol.Input{}, "Fix the login", "Fix the login"},
		{protocol.Input{Injected: true}, "Deploy", "aside: Deploy"},
		{protocol.Input{Slash: "/inspect  the cache\nlayer"}, "Template. the cache layer", "the cache\nlayer"},
		{protocol.Input{Slash: "/inspect "}, "Template.", "body: Template."},
		{protocol.Input{Slash: "/skill:audit the logs"}, "<skill name=\"audit\">\nSkill.\n</skill>\n\nthe logs", "the logs"},
		{protocol.Input{Slash: "/srv/main.go is broken"}, "/srv/main.go is broken", "/srv/main.go is broken"},
	} {
		var m Mirror
		m.Expect(c.input)
		lines := []json.RawMessage{userLine("a", c.stored), userLine("b", "Queued")}
		m.Add(batch(lines...))
		want := []string{c.want, "aside: Queued"}
		if got := mirrored(&m); !slices.Equal(got, want) {
			t.Errorf("%+v gave %q, want %q", c.input, got, want)
		}

		// A branch that is sent again reads the same, and a message from before the engine stays as it is.
		m.Add(protocol.Entries{Lines: append(lines, userLine("c", "Older")), Reset: true, Replay: true})
		if got := mirrored(&m); !slices.Equal(got, append(want, "Older")) {
			t.Errorf("%+v gave %q when sent again", c.input, got)
		}
	}
}

func TestMirrorReportsWhatIsNew(t *testing.T) {
	for _, c := range []struct {
		line json.RawMessage
		want News
	}{
		{userLine("a", "Fix it"), News{Prompted: true}},
		{messageLine("a", "assistant", "stop", "Done"), News{Progressed: true}},
		{messageLine("a", "assistant", "toolUse", ""), News{Progressed: true}},
		{messageLine("a", "assistant", "error", ""), News{}},
		{messageLine("a", "assistant", "aborted", "Half"), News{}},
		{json.RawMessage(`{"type":"compaction","summary":"So far"}`), News{}},
		{json.RawMessage(`[]`), News{}},
	} {
		if got := new(Mirror).Add(batch(c.line)); got != c.want {
			t.Errorf("%s gave %+v, want %+v", c.line, got, c.want)
		}
	}
}

func TestMirrorKeepsTheLastRecords(t *testing.T) {
	var m Mirror
	for i := range 100 {
		for _, customType := range []string{record.NameType, record.WaitType} {
			m.Add(batch(fmt.Appendf(nil, `{"type":"custom","customType":%q,"data":{"name":"%d"}}`, customType, i)))
		}
	}
	m.Add(protocol.Entries{Reset: true})
	if name, _ := record.Last[record.Name](m.Records, record.NameType); name.Name != "99" || len(m.Records) != keptWaits+2 {
		t.Errorf("kept %d records, and the name %q", len(m.Records), name.Name)
	}
}

func TestMirrorOfALongSessionStaysSmall(t *testing.T) {
	var m Mirror
	work := func(steps int, text string) {
		for i := range steps {
			m.Add(batch(messageLine(fmt.Sprint(i), "assistant", "toolUse", text)))
		}
	}
	work(2*keptFirst, "")
	m.Add(batch(userLine("first", "First request")))
	for i := range 300 {
		m.Add(batch(userLine(fmt.Sprint("u", i), fmt.Sprintf("Request %d.", i))))
		work(10, "Chatter")
	}
	m.Add(batch(json.RawMessage(`{"type":"compaction","summary":"Last summary"}`), messageLine("r", "assistant", "toolUse", "Last words")))
	work(1000, "")
	m.Add(batch(messageLine("end", "assistant", "error", "")))

	kept := strings.Join(mirrored(&m), "\n")
	for _, want := range []string{gap.Text, "First request", "Request 260.", "Request 299.", "Last summary", "Last words"} {
		if n := strings.Count(kept, want); n != 1 {
			t.Errorf("%q is kept %d times", want, n)
		}
	}
	if len(m.Conversation) > 2*(keptFirst+keptLast+keptRequests) || m.Conversation.State() != transcript.Failed {
		t.Errorf("kept %d messages, and the last turn is %s", len(m.Conversation), m.Conversation.State())
	}
}
