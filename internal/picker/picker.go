// Package picker lets a person choose a session on a terminal.
package picker

import (
	"errors"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/rivo/uniseg"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/text"
)

// maxFilter is the length of the longest filter, in bytes.
const maxFilter = 400

// Run shows the sessions until one is chosen, or the person leaves.
func Run(sessions []catalog.Session, in io.Reader, out io.Writer) (_ catalog.Session, chosen bool, _ error) {
	m := &model{all: sessions, shown: sessions}
	if _, err := tea.NewProgram(m, tea.WithInput(in), tea.WithOutput(out)).Run(); err != nil && !errors.Is(err, tea.ErrInterrupted) {
		return catalog.Session{}, false, err
	}
	session, _ := m.selected()
	return session, m.chosen, nil
}

type model struct {
	all, shown    []catalog.Session
	cursor, top   int // indexes into shown
	width, height int
	typed         string
	query         catalog.Query

	// The filter shows matches in names at once, and those in conversations when a search has run.
	// One search and one preview are under way at most; when it ends out of date, the next starts.
	searching, previewing bool
	searched              string
	preview               preview

	// confirming means that Enter was pressed once on an open session.
	confirming bool
	// choosing means that Enter came before the search that may yet find something to choose.
	choosing bool
	chosen   bool
}

type searchResult struct {
	typed string
	found []catalog.Session
}

func (m *model) Init() tea.Cmd { return m.catchUp() }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.chosen {
		return m, nil // Keys that were typed ahead must not move the choice.
	}
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case searchResult:
		m.searching = false
		if msg.typed == m.typed {
			m.addFound(msg)
			if m.choosing {
				cmd = m.choose(false)
			}
		}
	case preview:
		m.previewing, m.preview = false, msg
	case tea.PasteMsg:
		m.filter(m.typed + text.Line(msg.Content))
	}
	m.cursor = max(0, min(m.cursor, len(m.shown)-1))
	m.top = min(max(m.top, m.cursor-m.listHeight()+1), m.cursor)
	return m, tea.Batch(cmd, m.catchUp())
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	confirmed := m.confirming
	m.confirming, m.choosing = false, false
	switch key.String() {
	case "esc":
		if !confirmed {
			return tea.Quit
		}
	case "ctrl+c":
		return tea.Quit
	case "enter":
		return m.choose(confirmed)
	case "up", "ctrl+p":
		m.cursor--
	case "down", "ctrl+n":
		m.cursor++
	case "pgup":
		m.cursor -= m.listHeight()
	case "pgdown":
		m.cursor += m.listHeight()
	case "backspace", "ctrl+h":
		m.filter(text.Cut(m.typed, uniseg.GraphemeClusterCount(m.typed)-1))
	case "ctrl+w", "alt+backspace":
		m.filter(m.typed[:strings.LastIndexByte(strings.TrimRight(m.typed, " "), ' ')+1])
	case "ctrl+u":
		m.filter("")
	default:
		m.filter(m.typed + key.Text)
	}
	return nil
}

// choose asks twice for an open session: of two hosts on one file, one loses its work.
func (m *model) choose(confirmed bool) tea.Cmd {
	session, ok := m.selected()
	m.choosing = !ok && m.searching
	if !ok {
		return nil
	}
	if !confirmed && session.OpenNow() {
		m.confirming = true
		return nil
	}
	m.chosen = true
	return tea.Quit
}

func (m *model) filter(typed string) {
	if typed == m.typed {
		return
	}
	m.typed = strings.ToValidUTF8(typed[:min(len(typed), maxFilter)], "")
	// A blank filter is no query, and the zero Query matches everything.
	m.query, _ = catalog.ParseQuery(m.typed)
	m.shown = slices.DeleteFunc(slices.Clone(m.all), func(s catalog.Session) bool {
		return !m.query.Matches(s.Label()+"\n"+s.Project()) && (len(m.typed) < 4 || !strings.HasPrefix(s.ID, m.typed))
	})
	m.cursor, m.searched, m.confirming = 0, "", false
}

// addFound puts the matches in conversations below those already shown, so that no row moves.
func (m *model) addFound(result searchResult) {
	m.searched = result.typed
	rows := make(map[string]int, len(m.shown))
	for i, s := range m.shown {
		rows[s.Path] = i
	}
	for _, s := range result.found {
		if i, shown := rows[s.Path]; shown {
			m.shown[i].Excerpt = s.Excerpt
		} else {
			m.shown = append(m.shown, s)
		}
	}
}

// catchUp starts the search and the preview that the screen is missing.
func (m *model) catchUp() tea.Cmd {
	var cmds []tea.Cmd
	if typed, query := m.typed, m.query; !m.searching && typed != m.searched && strings.TrimSpace(typed) != "" {
		m.searching = true
		cmds = append(cmds, func() tea.Msg {
			// Bad files were named before the picker opened.
			return searchResult{typed, catalog.Find(query, func(error) {})}
		})
	}
	if session, ok := m.selected(); ok && !m.previewing && session.Path != m.preview.path {
		m.previewing = true
		cmds = append(cmds, func() tea.Msg { return loadPreview(session.Path) })
	}
	return tea.Batch(cmds...)
}

func (m *model) selected() (catalog.Session, bool) {
	if len(m.shown) == 0 {
		return catalog.Session{}, false
	}
	return m.shown[m.cursor], true
}
