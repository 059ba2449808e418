package picker

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/catalog"
)

const (
	counterWidth = 13
	projectWidth = 14
	openMark     = "●"
	waitingMark  = "◷"
)

// The terminal's own sixteen colours suit both light and dark themes. The marks differ in shape too.
func bold(s string) string    { return ansi.Style{}.Bold().Styled(s) }
func faint(s string) string   { return ansi.Style{}.Faint().Styled(s) }
func green(s string) string   { return ansi.Style{}.ForegroundColor(ansi.Green).Styled(s) }
func yellow(s string) string  { return ansi.Style{}.ForegroundColor(ansi.Yellow).Styled(s) }
func matched(s string) string { return ansi.Style{}.Bold().ForegroundColor(ansi.Yellow).Styled(s) }

// fit cuts or pads s to a number of columns.
func fit(s string, width int) string {
	s = ansi.Truncate(s, max(0, width), "…")
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// previewHeight leaves the list about half of the screen, or all of a very low one.
func (m *model) previewHeight() int {
	if m.height < 14 {
		return 0
	}
	return min(m.height*2/5, 14)
}

// listHeight is what the filter, the rule, the preview and the footer leave.
func (m *model) listHeight() int { return max(1, m.height-3-m.previewHeight()) }

func (m *model) View() tea.View {
	counter := fmt.Sprintf("%*s", counterWidth, fmt.Sprintf("%d/%d", len(m.shown), len(m.all)))
	hidden := ansi.StringWidth(m.typed) - (m.width - counterWidth - len("> _"))
	filter := "> " + ansi.TruncateLeft(m.typed, hidden, "")
	cursor := tea.NewCursor(ansi.StringWidth(filter), 0)
	if m.typed == "" {
		filter += faint("Type to filter")
	}
	lines := []string{fit(filter, m.width-counterWidth) + faint(counter)}

	now := time.Now()
	for i := m.top; i < min(len(m.shown), m.top+m.listHeight()); i++ {
		lines = append(lines, m.row(m.shown[i], i == m.cursor, now))
	}
	if len(m.shown) == 0 && !m.searching {
		lines = append(lines, faint("     No session has all of those words."))
	}
	lines = append(lines, make([]string, 1+m.listHeight()-len(lines))...)

	lines = append(lines, faint(strings.Repeat("─", m.width)))
	preview := make([]string, m.previewHeight())
	copy(preview, m.previewLines(len(preview)))
	lines = append(append(lines, preview...), ansi.Truncate(m.footer(), m.width, "…"))

	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	view.Cursor = cursor
	return view
}

func (m *model) row(s catalog.Session, selected bool, now time.Time) string {
	pointer, open, waiting := " ", " ", " "
	if s.Open {
		open = green(openMark)
	}
	if s.Waiting(now) {
		waiting = yellow(waitingMark)
	}
	details := fmt.Sprintf(" %8s", s.Age(now))
	if m.width >= 60 {
		details = fmt.Sprintf("  %s %-3s%s", fit(s.Project(), projectWidth), s.Host, details)
	}
	label := fit(s.Label(), m.width-len("> om ")-ansi.StringWidth(details))
	if selected {
		pointer, label = bold("❯"), bold(label)
	} else {
		label, details = m.query.Highlight(label, matched), faint(details)
	}
	return pointer + " " + open + waiting + " " + label + details
}

func (m *model) footer() string {
	if m.confirming {
		return yellow("Open elsewhere: a second host can lose work. Enter opens it anyway, Esc does not")
	}
	return faint("↑↓ move · Enter open · Esc quit    ") + green(openMark) + faint(" open  ") +
		yellow(waitingMark) + faint(" waiting for quota")
}
