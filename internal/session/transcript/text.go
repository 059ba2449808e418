package transcript

import "strings"

// Kind says what a passage of a session's text is.
type Kind byte

// The kinds of passage. Their values are control characters, so that the cache can store them amid text.
const (
	RequestText Kind = iota + 1
	ReplyText
	SummaryText
	SkillName
	CallText
	FailureText
)

// Sink takes a session's text, passage by passage. A very long one comes in pieces, the last of which may be empty.
type Sink func(kind Kind, piece string, last bool)

// writeText passes on the text of the line that was just read.
func (p *parser) writeText(e Entry, sink Sink) {
	if m := e.Message; m != nil {
		if m.Skill != "" {
			sink(SkillName, m.Skill, true)
		}
		kind := m.kind()
		if p.clipped != nil {
			p.decode(p.clipped, func(piece []byte) { sink(kind, string(piece), false) })
			sink(kind, "", true)
		} else if m.Text != "" {
			sink(kind, m.Text, true)
		}
	}
	for _, call := range p.calls(e) {
		if len(call.Targets) > 0 {
			sink(CallText, strings.Join(call.Targets, " "), true)
		}
	}
	if answer := p.answer(e); answer != "" {
		sink(RequestText, answer, true)
	}
	if output := p.failedOutput(e); output != "" {
		sink(FailureText, output, true)
	}
}

func (m *Message) kind() Kind {
	switch m.Role {
	case User:
		return RequestText
	case Summary:
		return SummaryText
	default:
		return ReplyText
	}
}

// Step is one entry of a conversation as a person reads it: a message, tool calls, or both.
type Step struct {
	// Message is nil for a shell command that the user ran. Its text is whole, however long.
	Message *Message
	Calls   []Call
	// Succeeded is the id of a call, in a step that only says that its tool has worked.
	Succeeded string
	// Answer is what the user replied to that tool, if it asks questions.
	Answer string
	// FailedOutput is what a tool printed when it failed.
	FailedOutput string
	// Damaged marks a step that only says that a line or an entry is lost here.
	Damaged bool
}

// Walk visits the current branch of a session file from its start, and holds only one step at a time.
// Unlike the hosts, it goes on past damage to the turns before it.
func Walk(path string, visit func(Step) error) error {
	src, size, err := open(path)
	if err != nil {
		return err
	}
	defer src.Close()
	var o Outline
	if _, err := o.Read(src, size, nil); err != nil {
		return err
	}
	runs, err := o.findBranch(src, size, true)
	if err != nil {
		return err
	}
	p, previousID := parser{salvages: true}, ""
	for _, run := range runs {
		for l := range p.lines(src, run) {
			if !l.valid || previousID != "" && o.forksAt(l.Entry, previousID) && l.ParentID != "" {
				if err := visit(Step{Damaged: true}); err != nil {
					return err
				}
			}
			if l.ID != "" && isTreeEntry(l.Entry) {
				previousID = l.ID
			}
			step := Step{Message: l.Message, Calls: p.calls(l.Entry)}
			if result := &p.fields.message; l.Type == "message" && !result.failed {
				step.Succeeded = p.string(result.resultOf)
			}
			step.Answer, step.FailedOutput = p.answer(l.Entry), p.failedOutput(l.Entry)
			if step.Message == nil && step.Calls == nil && step.Succeeded+step.Answer+step.FailedOutput == "" {
				continue
			}
			if p.clipped != nil && step.Message.Skill == "" {
				var whole strings.Builder
				p.decode(p.clipped, func(piece []byte) { whole.Write(piece) })
				step.Message.Text = whole.String()
			}
			if err := visit(step); err != nil {
				return err
			}
		}
		if p.err != nil {
			return p.err
		}
	}
	return nil
}
