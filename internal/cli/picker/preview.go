package picker

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	// keptPerEnd is about how many bytes a preview keeps from each end of a very long conversation.
	keptPerEnd = 256 << 10
	// keptPerMessage is how many bytes it keeps from each end of one message.
	keptPerMessage = 8 << 10
	maxFiles       = 200
)

// preview shows the selected session's conversation. One page is being made at most;
// if it is out of date when it arrives, the next starts.
type preview struct {
	page
	busy bool
	// height is the lines that the conversation last had on the screen.
	height int
	// placed means that the page has been scrolled to where it should open.
	placed bool
	// scrolledFor is the search during which the person last scrolled, if they have.
	scrolledFor *string
}

// page is a conversation laid out for one width and one query.
type page struct {
	request
	*conversation
	viewport viewport.Model
	// match is the line with the most words of the query, or none.
	match int
}

type request struct {
	path, typed string
	index       *search.Index
	width       int
}

type conversation struct {
	steps        []index.ShownStep
	changedFiles []string
	model        string
	requests     int
}

func (p *preview) catchUp(l *list, size box) tea.Cmd {
	s := l.selected()
	if s == nil || p.busy || size.height == 0 {
		return nil
	}
	next := page{request: request{s.Path, l.typed, l.index, size.width}}
	if next.request == p.request {
		return nil
	}
	if next.path == p.path {
		next.conversation = p.conversation
	}
	p.busy = true
	session, highlighter := *s, l.results.Highlighter
	// The list is drawn first, without this work beside it.
	return tea.Tick(2*time.Second/framesPerSecond, func(time.Time) tea.Msg {
		if next.conversation == nil {
			next.conversation = readConversation(session)
		}
		next.layOut(highlighter)
		return next
	})
}

// show takes a new page. One that was still being made while the person scrolled opens where they are.
func (p *preview) show(next page) {
	if next.path != p.path || p.scrolledFor == nil || *p.scrolledFor != next.typed {
		*p = preview{page: next}
		return
	}
	next.viewport.SetHeight(p.height)
	next.viewport.SetYOffset(p.viewport.YOffset())
	p.page, p.busy = next, false
}

func (p *preview) scroll(direction int, typed string) {
	p.scrolledFor = &typed
	p.viewport.SetYOffset(p.viewport.YOffset() + direction*max(1, p.height/2))
}

// lines returns what is in view. A new page opens at its best match, or else at its end.
func (p *preview) lines(height int) []string {
	p.height = height
	p.viewport.SetHeight(height)
	if !p.placed && p.match == none {
		p.viewport.GotoBottom()
	} else if !p.placed {
		p.viewport.SetYOffset(p.match - height/3)
	}
	p.placed = true
	return strings.Split(p.viewport.View(), "\n")
}

func readConversation(s index.Session) *conversation {
	c := &conversation{}
	var tail []index.ShownStep
	var headSize, tailSize int
	var presenter index.Presenter
	leftOut := false
	size := func(step index.ShownStep) int { return len(step.Text) + 100*(1+len(step.Calls)) }
	err := transcript.Walk(s.Path, func(step transcript.Step) error {
		for _, call := range step.Calls {
			for i, target := range call.Targets {
				call.Targets[i] = strings.TrimPrefix(target, s.Cwd+string(filepath.Separator))
			}
		}
		c.note(step)
		shown := presenter.Show(step)
		if shown.IsEmpty() {
			return nil
		}
		shown.Text = strings.Clone(text.Ends(shown.Text, keptPerMessage))
		if headSize < keptPerEnd {
			c.steps, headSize = append(c.steps, shown), headSize+size(shown)
			return nil
		}
		for tail, tailSize = append(tail, shown), tailSize+size(shown); tailSize > keptPerEnd && len(tail) > 1; tail = tail[1:] {
			tailSize, leftOut = tailSize-size(tail[0]), true
		}
		return nil
	})
	if leftOut {
		c.steps = append(c.steps, index.ShownStep{Speaker: "…", Text: "The middle is left out here. `pi-valet show` prints it all."})
	}
	if c.steps = append(c.steps, tail...); err != nil {
		c.steps = append(c.steps, index.ShownStep{Ending: "Cannot read the session: " + text.Line(err.Error())})
	}
	return c
}

func (c *conversation) note(step transcript.Step) {
	if m := step.Message; m != nil && m.Model != "" {
		c.model = text.Line(m.Model)
	} else if m != nil && m.Role == transcript.User && !m.Injected {
		c.requests++
	}
	for _, call := range step.Calls {
		for i := 0; i < len(call.Targets) && call.ChangesFiles(); i++ {
			path := index.Headline(call.Targets[i])
			if len(c.changedFiles) < maxFiles && !slices.Contains(c.changedFiles, path) {
				c.changedFiles = append(c.changedFiles, path)
			}
		}
	}
}

func (p *page) layOut(h search.Highlighter) {
	var lines []string
	most := 0
	p.match = none
	add := func(wrapped string, plain func(string) string) {
		for line := range strings.SplitSeq(wrapped, "\n") {
			if terms := h.Count(line); terms > 0 {
				if terms > most {
					most, p.match = terms, len(lines)
				}
				line = h.Highlight(line, matched)
			} else {
				line = plain(line)
			}
			lines = append(lines, line)
		}
	}
	asItIs := func(line string) string { return line }
	var speaker string
	for _, step := range p.steps {
		if step.IsEmpty() {
			continue
		}
		if step.Speaker != speaker && step.Speaker != "" {
			speaker = step.Speaker
			lines = append(lines, speakerStyle(speaker).Render(speaker))
		}
		if step.Text != "" {
			add(ansi.Wrap(strings.ReplaceAll(step.Text, "\t", "  "), p.width, ""), asItIs)
		}
		for _, call := range step.Calls {
			add(ansi.Truncate("  ▸ "+call.Tool+" "+call.Targets, p.width, "…"), dimmed)
		}
		if step.Ending != "" {
			lines = append(lines, strings.Split(failure.Render(ansi.Wrap(step.Ending, p.width, "")), "\n")...)
		}
	}
	// The header has room for only the first few.
	if ansi.StringWidth(p.changedLine()) > p.width {
		files := []string{bold.Render("Changed files")}
		for _, path := range p.changedFiles {
			files = append(files, ansi.Truncate("  "+path, p.width, "…"))
		}
		if lines = append(files, lines...); p.match != none {
			p.match += len(files)
		}
	}
	p.viewport = viewport.New(viewport.WithWidth(p.width))
	p.viewport.SetContentLines(lines)
}

func (c *conversation) changedLine() string {
	if len(c.changedFiles) == 0 {
		return ""
	}
	return "Changed " + text.Count(len(c.changedFiles), "file") + ": " + strings.Join(c.changedFiles, ", ")
}
