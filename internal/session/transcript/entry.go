package transcript

import (
	"bytes"
	"strings"
	"time"
	"unicode"
)

// maxData is the size of the largest custom entry whose data is kept.
const maxData = 1 << 20

// Entry is one line of a session.
type Entry struct {
	Type, ID, ParentID string
	// OffBranch marks an entry that OMP wrote without moving to it, such as a job's late result.
	// ActiveLeafID is then the end of the current branch, or empty if that has no entries.
	OffBranch    bool
	ActiveLeafID string
	Time         time.Time
	CustomType   string
	// Data is the raw JSON of a custom entry.
	Data []byte
	// Name is the name that a session_info entry gives, or the title in OMP's entries.
	Name string
	// Message is what the entry adds to the conversation, if anything.
	Message *Message
}

// ParseEntry reads one entry. It reports false unless line is a JSON object with a type.
func ParseEntry(line []byte) (Entry, bool) {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	p := parser{scanner: scanner{window: window{buf: line, end: len(line), limit: int64(len(line))}}}
	return p.entry()
}

// parser makes entries of lines.
type parser struct {
	scanner
	fields fields
	// clipped holds the strings of the last entry's text, if its message has only their head and tail.
	clipped []span
	// salvages makes lines yield the whole entries on a damaged line too, which the hosts do not see.
	salvages bool
	// askedForSecret is set if the last tool calls hold a question about one.
	askedForSecret bool
}

func (p *parser) entry() (Entry, bool) {
	f := &p.fields
	p.clipped = nil
	if !p.line(f) {
		return Entry{}, false
	}
	e := Entry{Type: p.word(f.kind), ID: p.string(f.id), ParentID: p.string(f.parentID)}
	if leaf := p.string(f.activeLeaf); f.hasActiveLeaf && leaf != e.ID {
		e.OffBranch, e.ActiveLeafID = true, leaf
	}
	if at, err := time.Parse(time.RFC3339, string(p.short(f.timestamp))); err == nil {
		e.Time = at.UTC()
	} else if f.message.millis > 0 {
		e.Time = time.UnixMilli(f.message.millis).UTC()
	}
	switch e.Type {
	case "":
		return Entry{}, false
	case "message":
		e.Message = p.chatMessage(&f.message)
	case "compaction", "branch_summary":
		e.Message = &Message{Role: Summary, Text: p.messageText(f.summary)}
	case "custom_message":
		e.CustomType = p.word(f.customType)
		if e.CustomType == "skill-prompt" && string(p.short(f.own.attribution)) == "user" {
			e.Message = p.ompSkill(f)
		}
	case "custom":
		e.CustomType = p.word(f.customType)
		if n := f.data.len(); n > 0 && n <= maxData {
			e.Data = bytes.Clone(p.bytes(f.data))
		}
	case "session_info":
		e.Name = strings.TrimSpace(p.string(f.name))
	case "session", "title", "title_change":
		e.Name = strings.TrimSpace(p.string(f.title))
	}
	if e.Message != nil {
		e.Message.ID, e.Message.Time = e.ID, e.Time
	}
	return e, true
}

func (p *parser) messageText(strs ...span) string {
	text, clipped := p.text(strs...)
	if clipped {
		p.clipped = append(p.clipped, strs...)
	}
	return text
}

func (p *parser) chatMessage(f *messageFields) *Message {
	switch string(p.short(f.role)) {
	case "user":
		m := &Message{Role: User, Injected: f.injected || string(p.short(f.attribution)) == "agent"}
		m.Skill, m.Text, m.SkillBody = piSkill(p.messageText(f.texts...))
		m.Text, _, _ = strings.Cut(m.Text, AskInstructions)
		return m
	case "assistant":
		m := &Message{
			Role: Assistant, Text: p.messageText(f.texts...),
			Stop: p.word(f.stop), Error: p.string(f.error), Provider: p.word(f.provider), Model: p.word(f.model),
		}
		for _, name := range f.tools {
			m.Tools = append(m.Tools, p.word(name))
		}
		if m.Stop != "error" {
			m.Tokens = int(f.tokens)
		} else if isOnlyAnAbort(m.Error) {
			m.Stop = "aborted"
		}
		m.Blank = m.Stop == "aborted" && m.Text == "" && len(m.Tools) == 0
		m.CutOffEmpty = m.Stop == "length" && strings.TrimSpace(m.Text) == ""
		return m
	}
	return nil
}

// isOnlyAnAbort reports whether an error says that the request was aborted, and gives no cause such as a timeout.
// The hosts store such an error when Escape comes while a request is still being prepared.
func isOnlyAnAbort(message string) bool {
	const filler = " a an the this request operation signal error is was has been by user caller without reason "
	aborted := false
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }) {
		if word = strings.ToLower(word); word == "aborted" || word == "aborterror" {
			aborted = true
		} else if !strings.Contains(filler, " "+word+" ") {
			return false
		}
	}
	return aborted
}

// AskInstructions start what /valet ask adds to a question. Those are not the user's words, and are not read.
const AskInstructions = "\n\n[pi-valet] Answer that from my earlier agent sessions."

// piSkill takes the name and the arguments, or else the body, out of a skill that Pi has expanded.
// Any other text is returned as it is.
func piSkill(text string) (name, words string, isBody bool) {
	tag, isSkill := strings.CutPrefix(text, `<skill name="`)
	if !isSkill {
		return "", text, false
	}
	_, body, opened := strings.Cut(text, "\">\n")
	body, args, closed := strings.Cut(body, "\n</skill>\n\n")
	if !closed {
		body, closed = strings.CutSuffix(body, "\n</skill>")
	}
	if !opened || !closed {
		return "", text, false
	}
	name, _, _ = strings.Cut(tag, `"`)
	if args = strings.TrimSpace(args); args != "" {
		return name, args, false
	}
	return name, withoutPreamble(body, "References are relative to "), true
}

// ompSkill reads a skill that the user invoked, which OMP stores as a custom message.
func (p *parser) ompSkill(f *fields) *Message {
	if args := strings.TrimSpace(p.messageText(f.skillArgs)); args != "" {
		return &Message{Role: User, Skill: p.word(f.skillName), Text: args}
	}
	body := withoutPreamble(p.messageText(f.own.texts...), "[IMPORTANT: ")
	body, _, _ = strings.Cut(body, "\n\n---\n\n[Skill directory: ")
	return &Message{Role: User, Skill: p.word(f.skillName), Text: body, SkillBody: true}
}

// withoutPreamble drops the line that a host puts before a skill's body.
func withoutPreamble(body, start string) string {
	if strings.HasPrefix(body, start) {
		_, body, _ = strings.Cut(body, "\n")
	}
	return strings.TrimSpace(body)
}
