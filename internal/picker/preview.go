package picker

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// preview is the last exchange of a session.
type preview struct {
	path                    string
	request, reply, failure string
}

func loadPreview(path string) preview {
	p := preview{path: path}
	file, err := transcript.ReadFile(path)
	if err != nil {
		p.failure = text.Line(err.Error())
		return p
	}
	if failure, failed := file.Conversation.Failure(); failed {
		p.failure = catalog.Headline(failure.Error)
	}
	for _, m := range slices.Backward(file.Conversation) {
		if m.Role == transcript.User && !m.Injected {
			p.request = catalog.Headline(m.Text)
			break
		}
		if m.Role == transcript.Assistant && p.reply == "" {
			p.reply = catalog.Headline(m.Text)
		}
	}
	return p
}

// previewLines describes the selected session in at most height lines.
func (m *model) previewLines(height int) []string {
	s, ok := m.selected()
	if !ok || height == 0 {
		return nil
	}
	lines := []string{
		bold(ansi.Truncate(s.Label(), m.width, "…")),
		faint(ansi.Truncate(status(s)+" · "+text.Line(s.Cwd), m.width, "…")),
	}
	type part struct{ tag, text string }
	parts := []part{{"Match", s.Excerpt}, {"First", s.FirstMessage}}
	if p := m.preview; p.path == s.Path {
		if p.request != s.FirstMessage {
			parts = append(parts, part{"Last", p.request})
		}
		parts = append(parts, part{"Reply", p.reply}, part{"Error", p.failure})
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.text == "" })

	const tagWidth = 7
	width := max(2, m.width-tagWidth)
	for i, p := range parts {
		wrapped := strings.Split(ansi.Wrap(p.text, width, ""), "\n")
		if share := max(1, (height-len(lines))/(len(parts)-i)); len(wrapped) > share {
			wrapped = append(wrapped[:share-1], ansi.Truncate(wrapped[share-1], width-1, "")+"…")
		}
		for _, line := range wrapped {
			lines = append(lines, faint(fit(p.tag, tagWidth))+m.query.Highlight(line, matched))
			p.tag = ""
		}
	}
	return lines[:min(len(lines), height)]
}

func status(s catalog.Session) string {
	state := string(s.State)
	if s.State == catalog.Quota && !s.ResetAt.IsZero() {
		state += " until " + s.ResetAt.In(time.Local).Format("Jan 2 15:04")
	}
	if s.Open {
		state = "open · " + state
	}
	return string(s.Host) + " · " + state
}
