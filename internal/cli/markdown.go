package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// callLength bounds the line for a tool call, in graphemes.
const callLength = 200

// block is a piece of a conversation as Markdown: a message, a tool call or a remark.
type block struct {
	speaker, text string
	// whole is what a block has to show if it is searched for: a long call, or what a failed tool printed.
	whole string
	// turn counts the user's requests up to here.
	turn              int
	isMessage, isCall bool
}

func markdownTitle(s index.Session) (title, facts string) {
	return "# " + s.Label(), fmt.Sprintf("%s · %s · %s · %s", s.Host, codeSpan(text.Line(s.ID)), codeSpan(text.Line(s.Cwd)),
		s.CreatedAt.Local().Format("2006-01-02 15:04"))
}

// eachBlock visits a session's current branch, and holds only one step at a time.
func eachBlock(s index.Session, visit func(block) error) error {
	var presenter index.Presenter
	turn := 0
	return transcript.Walk(s.Path, func(step transcript.Step) (err error) {
		shown := presenter.Show(step)
		if step.Message != nil && shown.Speaker == index.You {
			turn++
		}
		add := func(b block) {
			b.speaker, b.turn = shown.Speaker, turn
			err = cmp.Or(err, visit(b))
		}
		if shown.Text != "" {
			add(block{text: shown.Text, isMessage: true})
		}
		for _, call := range shown.Calls {
			line := func(targets string) string { return strings.TrimSpace("- " + call.Tool + " " + codeSpan(targets)) }
			add(block{text: line(index.Shorten(call.Targets, callLength)), whole: line(call.Targets), isCall: true})
		}
		if step.FailedOutput != "" {
			add(block{whole: "- The tool failed: " + codeSpan(index.ToolText(step.FailedOutput)), isCall: true})
		}
		if shown.Ending != "" {
			add(block{text: "> " + shown.Ending})
		}
		return err
	})
}

// markdown joins blocks, each under its speaker's heading.
type markdown struct {
	speaker string
	inList  bool
}

func (m *markdown) next(b block) (out string) {
	if b.text == "" {
		return ""
	}
	if b.speaker != "" && (b.speaker != m.speaker || b.speaker != index.Assistant) {
		m.speaker, m.inList, out = b.speaker, false, "\n## "+b.speaker+"\n"
	}
	if !b.isCall || !m.inList {
		out += "\n"
	}
	m.inList = b.isCall
	return out + withClosedFence(b.text) + "\n"
}

// codeSpan quotes text so that no character of it counts as Markdown.
func codeSpan(s string) string {
	if s == "" {
		return ""
	}
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// withClosedFence ends a code block that a message left open, which would swallow the rest of the conversation.
func withClosedFence(message string) string {
	var open string
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		rest := strings.TrimLeft(line, "`")
		switch fence := strings.TrimSuffix(line, rest); {
		case open == "" && len(fence) >= 3 && !strings.Contains(rest, "`"):
			open = fence
		case len(fence) >= len(open) && rest == "":
			open = ""
		}
	}
	return strings.TrimSuffix(message+"\n"+open, "\n")
}
