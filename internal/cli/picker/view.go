package picker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/help"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// The terminal's own colours suit both light and dark themes. Nothing is told by colour alone.
var (
	bold    = lipgloss.Style{}.Bold(true)
	faint   = lipgloss.Style{}.Faint(true)
	accent  = bold.Foreground(lipgloss.Cyan)
	good    = lipgloss.Style{}.Foreground(lipgloss.Green)
	failure = lipgloss.Style{}.Foreground(lipgloss.Red)
)

// These two style thousands of lines in a long preview, for which lipgloss is too slow.
func matched(s string) string {
	return ansi.Style{}.Bold().Underline(true).ForegroundColor(ansi.Magenta).Styled(s)
}
func dimmed(s string) string { return ansi.Style{}.Faint().Styled(s) }

func speakerStyle(speaker string) lipgloss.Style {
	if speaker == index.You {
		return accent
	}
	return bold
}

const (
	// sideBySide is the width from which the preview stands beside the list, and not under it.
	sideBySide = 130
	// lowestWithPreview is the height under which the list takes the whole screen.
	lowestWithPreview = 14
	divider           = " │ "
)

type box struct{ width, height int }

type layout struct {
	input         int
	list, preview box
	counter       string
	footer        []string
}

func (m *model) layout() layout {
	l := layout{counter: m.counter(), footer: m.footer()}
	l.input = max(1, m.width-ansi.StringWidth(l.counter)-len(">  _"))
	l.list = box{m.width, max(1, m.height-2-len(l.footer))}
	switch {
	case m.width >= sideBySide:
		// Names must not have less room than on a terminal of 80 columns.
		l.list.width = max(84, m.width*3/5)
		l.preview = box{m.width - l.list.width - ansi.StringWidth(divider), l.list.height}
	case m.height >= lowestWithPreview:
		// The list keeps its height when a notice comes, so that no row jumps.
		rows := (m.height - 4) * 9 / 20
		l.preview, l.list.height = box{m.width, max(0, l.list.height-rows-1)}, rows
	}
	return l
}

func (m *model) counter() string {
	scope := "all"
	if m.list.onlyProject {
		scope = ansi.Truncate(m.list.project, m.width/5, "…")
	}
	return fmt.Sprintf("%s %d/%d", scope, len(m.list.rows), m.list.total)
}

// footer is any notice, and the keys on as many lines as they need.
func (m *model) footer() (lines []string) {
	notice := m.notice
	if m.mode == confirming {
		notice = "Open elsewhere: a second host can lose work."
	}
	if notice != "" {
		lines = strings.Split(failure.Render(ansi.Wrap(notice, m.width, "")), "\n")
	}
	view := help.Model{ShortSeparator: "  ", Styles: help.Styles{ShortDesc: faint}}
	for keys := m.keyHelp(); len(keys) > 0; {
		n := len(keys)
		for n > 1 && ansi.StringWidth(view.ShortHelpView(keys[:n])) > m.width {
			n--
		}
		lines, keys = append(lines, view.ShortHelpView(keys[:n])), keys[n:]
	}
	return lines
}

func (m *model) View() tea.View {
	if m.width == 0 {
		return tea.View{AltScreen: true}
	}
	l := m.layout()
	input, top := m.query, text.Fit(m.query.View(), m.width-ansi.StringWidth(l.counter))+faint.Render(l.counter)
	if m.mode == renaming {
		input, top = m.name, text.Fit(m.name.View(), m.width)
	}
	lines := []string{top, m.rule(m.searchNote())}
	rows, preview := padded(m.rows(l.list), l.list), padded(m.previewLines(l.preview), l.preview)
	switch {
	case m.width >= sideBySide:
		for i := range rows {
			lines = append(lines, rows[i]+dimmed(divider)+preview[i])
		}
	case len(preview) > 0:
		lines = slices.Concat(lines, rows, []string{m.rule("")}, preview)
	default:
		lines = append(lines, rows...)
	}
	view := tea.NewView(strings.Join(append(lines, l.footer...), "\n"))
	view.AltScreen, view.Cursor = true, input.Cursor()
	return view
}

func (m *model) searchNote() string {
	if m.indexing && m.percent.Load() > 0 {
		return fmt.Sprintf("Indexing conversations: %d%%", m.percent.Load())
	} else if m.indexing {
		return ""
	}
	return strings.Join(m.list.results.Notes, " ")
}

func (m *model) rule(note string) string {
	if note != "" {
		note = ansi.Truncate(" "+note+" ", max(0, m.width-2), "…")
	}
	return dimmed("─") + note + dimmed(strings.Repeat("─", max(0, m.width-1-ansi.StringWidth(note))))
}

func (m *model) rows(size box) (lines []string) {
	switch {
	case len(m.list.rows) > 0:
	case m.indexing:
		return []string{faint.Render("  Searching…")}
	case m.list.onlyProject:
		return []string{faint.Render("  None in this project. Tab shows all.")}
	default:
		return []string{faint.Render("  " + m.list.query.NotFound())}
	}
	now := time.Now()
	for i := m.list.top; i < min(len(m.list.rows), m.list.top+size.height); i++ {
		lines = append(lines, m.row(m.list.rows[i], i == m.list.cursor, size.width, now))
	}
	return lines
}

func (m *model) row(r row, selected bool, width int, now time.Time) string {
	const projectWidth, deepest = 12, 3
	s := &m.list.index.Sessions[r.session]
	details := dimmed(fmt.Sprintf(" %8s", s.Age(now)))
	if width >= 60 {
		project := text.Fit(s.Project(), projectWidth)
		if marked := m.list.results.Highlight(project, matched); marked != project {
			project = marked
		} else {
			project = dimmed(project)
		}
		details = "  " + project + dimmed(fmt.Sprintf(" %-3s", s.Host)) + details
	}
	pointer, title, lead := " ", s.Title(), ""
	if s.Pinned {
		lead = accent.Render("★ ")
	}
	if s.Parent != "" {
		lead += strings.Repeat(" ", min(r.depth, deepest)) + "↳ "
	}
	if s.Subagent {
		lead += "⚙ "
	}
	// Under its parent, a fork that kept the name is told apart by what was last asked of it.
	if r.depth > 0 && s.LastRequest != "" && m.list.index.Sessions[m.list.parents[r.session]].Label() == s.Label() {
		title = s.LastRequest
	}
	title = text.Fit(title, width-len("> m ")-ansi.StringWidth(lead+details))
	if marked := m.list.results.Highlight(title, matched); marked != title || !selected {
		title = marked
	} else {
		title = bold.Render(title)
	}
	if selected {
		pointer = accent.Render("❯")
	}
	mark, _ := m.state(s, now)
	return pointer + " " + mark + " " + lead + title + details
}

// state returns the sign in a session's row, and what the preview says that it means.
func (m *model) state(s *index.Session, now time.Time) (mark, words string) {
	wait, waiting := m.waits[s.Path]
	switch {
	case wait.Watched && wait.ResumeAt.IsZero():
		return good.Render("◷"), "will resume when its quota is back"
	case wait.Watched:
		return good.Render("◷"), "will resume at " + text.Clock(wait.ResumeAt, now)
	case s.State == index.Quota && !s.CarriedOn:
		if words = "quota"; s.ResetAt.After(now) {
			words += " until " + text.Clock(s.ResetAt, now)
		}
		if waiting && !s.Open {
			return failure.Render("!"), words + ", resumes only if opened"
		}
		return failure.Render("!"), words + ", will not resume"
	case s.Open:
		return good.Render("●"), "open"
	case s.State == transcript.Failed:
		return failure.Render("✗"), string(s.State)
	}
	return " ", string(s.State)
}

func (m *model) previewLines(size box) []string {
	s := m.list.selected()
	if s == nil || size.height == 0 {
		return nil
	}
	mark, state := m.state(s, time.Now())
	date := s.UpdatedAt.Format(time.DateOnly)
	facts, changed := []string{date, string(s.Host), fileSize(s.Size)}, ""
	loaded := m.preview.path == s.Path
	if loaded {
		facts = []string{date, string(s.Host), m.preview.model, fileSize(s.Size), text.Count(m.preview.requests, "request")}
		changed = m.preview.changedLine()
	}
	facts = append(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), index.ShortPath(s.Cwd))
	lines := []string{bold.Render(s.Label()), strings.TrimSpace(mark + " " + state), dimmed(strings.Join(facts, " · "))}
	if joined := lines[1] + dimmed(" · ") + lines[2]; ansi.StringWidth(joined) <= size.width {
		lines = []string{lines[0], joined}
	}
	if changed != "" {
		lines = append(lines, dimmed(changed))
	}
	if excerpt := m.list.results.Excerpt(m.list.rows[m.list.cursor].session); excerpt != "" && excerpt != s.Label() {
		lines = append(lines, dimmed("Match: ")+m.list.results.Highlight(excerpt, matched))
	}
	if size.height > 15 {
		lines = append(lines, "")
	}
	if left := size.height - len(lines); loaded && left > 0 {
		lines = append(lines, m.preview.lines(left)...)
	}
	return lines
}

func fileSize(bytes int64) string {
	if bytes >= 1e6 {
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	}
	return fmt.Sprintf("%d kB", cmp.Or(bytes/1e3, 1))
}

// padded makes lines fill a box exactly.
func padded(lines []string, size box) []string {
	filled := make([]string, size.height)
	copy(filled, lines)
	for i, line := range filled {
		filled[i] = text.Fit(line, size.width)
	}
	return filled
}
