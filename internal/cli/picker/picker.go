// Package picker lets a person choose a session on a terminal.
package picker

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/rename"
	"github.com/pi-valet/pi-valet/internal/session/search"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// framesPerSecond is twice the usual rate, at which a keystroke could wait 16 ms for its frame.
const framesPerSecond = 120

// maxRebuilds keeps a disk that stores nothing intact from being indexed for ever.
const maxRebuilds = 3

// Options say what the picker starts with.
type Options struct {
	Sessions []index.Session
	// Filter says which of them are listed.
	Filter index.Filter
	// Waits are the sessions that are stopped on a quota.
	Waits []waitlist.Wait
	// Query is typed in already.
	Query string
	// Project is the directory that Tab narrows the list to.
	Project string
	// InHost means that a host has lent its terminal. It can mention a session too, and asks its own questions before a switch.
	InHost bool
}

// Outcome is how the picker has ended.
type Outcome int

// The outcomes.
const (
	Left Outcome = iota
	Chosen
	Mentioned
)

// Run shows the sessions until one is chosen, or the person leaves.
func Run(opts Options, in io.Reader, out io.Writer) (index.Session, Outcome, error) {
	m := newModel(opts)
	program := tea.NewProgram(m, tea.WithInput(in), tea.WithOutput(out), tea.WithFPS(framesPerSecond))
	if _, err := program.Run(); err != nil && !errors.Is(err, tea.ErrInterrupted) {
		return index.Session{}, Left, err
	}
	if m.outcome == Left {
		return index.Session{}, Left, nil
	}
	return *m.list.selected(), m.outcome, nil
}

// mode says what the next key is for.
type mode int

const (
	browsing mode = iota
	renaming
	// confirming follows Enter on a session that is open elsewhere.
	confirming
	// awaitingIndex follows an Enter that came before the index, which may yet find something to choose.
	awaitingIndex
)

type model struct {
	width, height int
	mode          mode
	query, name   textinput.Model
	list          list
	preview       preview
	waits         map[string]waitlist.Wait // by path
	// notice tells the outcome of the last key.
	notice  string
	outcome Outcome
	inHost  bool

	// While indexing, only names and folders are searched.
	indexing bool
	percent  atomic.Int32
	rebuilds int
}

type (
	indexed      struct{ *search.Index }
	progressTick struct{}
)

func newModel(opts Options) *model {
	m := &model{
		query: newInput("> ", "Type to search", search.MaxQuery/4), name: newInput("Name: ", "", 4*rename.LongestName),
		list: newList(opts.Sessions, opts.Filter, opts.Project), waits: map[string]waitlist.Wait{}, inHost: opts.InHost,
	}
	for _, wait := range opts.Waits {
		m.waits[wait.Path] = wait
	}
	m.query.SetValue(text.Line(opts.Query))
	m.list.filter(m.query.Value())
	return m
}

func (m *model) Init() tea.Cmd {
	// Bad files were named before the picker opened.
	return m.startIndexing(func(progress search.Progress) *search.Index {
		return search.Open(m.list.folders, progress, func(error) {})
	})
}

func (m *model) startIndexing(open func(search.Progress) *search.Index) tea.Cmd {
	m.indexing = true
	return tea.Batch(nextTick(), func() tea.Msg {
		x := open(func(share float64) { m.percent.Store(int32(100 * share)) })
		x.Unlock()
		return indexed{x}
	})
}

func nextTick() tea.Cmd {
	return tea.Tick(100*time.Millisecond, func(time.Time) tea.Msg { return progressTick{} })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.outcome != Left {
		return m, nil // Keys that were typed ahead must not move the choice.
	}
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.edit(tea.PasteMsg{Content: text.Line(msg.Content)})
	case progressTick:
		if m.indexing {
			cmd = nextTick()
		}
	case indexed:
		m.indexing = false
		if m.use(msg.Index); m.mode == awaitingIndex {
			m.mode = browsing
			cmd = m.choose(false)
		}
	case page:
		m.preview.show(msg)
	}
	if x := m.list.index; x.Damaged() && m.rebuilds < maxRebuilds {
		m.rebuilds++
		m.use(search.OfLabels(x.Sessions))
		cmd = tea.Batch(cmd, m.startIndexing(x.Rebuilt))
	}
	if m.width == 0 {
		return m, cmd // The screen's size is not known yet.
	}
	l := m.layout()
	m.query.SetWidth(l.input)
	m.name.SetWidth(max(1, m.width-len(m.name.Prompt)-1))
	m.list.scrollWithin(l.list.height)
	return m, tea.Batch(cmd, m.preview.catchUp(&m.list, l.preview))
}

// use switches to another index. A rename or a confirmation ends if its session is no longer there.
func (m *model) use(x *search.Index) {
	before, underWay := m.list.selected(), m.mode == renaming || m.mode == confirming
	m.list.use(x, underWay)
	if after := m.list.selected(); underWay && (after == nil || after.Path != before.Path) {
		m.mode = browsing
	}
}

func (m *model) press(pressed tea.KeyPressMsg) tea.Cmd {
	m.notice = ""
	if pressed.String() == "ctrl+c" {
		return tea.Quit
	}
	if m.mode == renaming {
		m.pressWhileRenaming(pressed)
		return nil
	}
	confirmed := m.mode == confirming
	m.mode = browsing
	switch l := m.layout(); pressed.String() {
	case "esc":
		if !confirmed {
			return tea.Quit
		}
	case "enter":
		return m.choose(confirmed)
	case "ctrl+o":
		if m.inHost && m.list.selected() != nil {
			m.outcome = Mentioned
			return tea.Quit
		}
	case "up", "ctrl+p":
		m.list.move(-1)
	case "down", "ctrl+n":
		m.list.move(1)
	case "pgup":
		m.list.move(-l.list.height)
	case "pgdown":
		m.list.move(l.list.height)
	// Some terminals keep the shifted arrows to themselves.
	case "shift+up", "alt+up", "ctrl+up", "alt+p":
		m.preview.scroll(-1, m.list.typed)
	case "shift+down", "alt+down", "ctrl+down", "alt+n":
		m.preview.scroll(1, m.list.typed)
	case "tab", "shift+tab":
		m.list.toggleScope()
	case "ctrl+t":
		m.togglePin()
	case "ctrl+r":
		if s := m.list.selected(); s != nil {
			m.startRenaming(s.Path)
		}
	default:
		m.edit(pressed)
	}
	return nil
}

func (m *model) edit(msg tea.Msg) {
	if m.mode == renaming {
		m.name, _ = m.name.Update(msg)
		return
	}
	m.mode = browsing
	if m.query, _ = m.query.Update(msg); m.query.Value() != m.list.typed {
		m.list.filter(m.query.Value())
	}
}

// startRenaming takes the name from the file. The list's is redacted and shortened, and must not be written back.
func (m *model) startRenaming(path string) {
	file, err := transcript.ReadFile(path)
	if err != nil {
		m.notice = "Not renamed: " + text.Line(err.Error())
		return
	}
	m.mode = renaming
	m.name.SetValue(text.Line(file.Name))
	m.name.CursorEnd()
}

func (m *model) pressWhileRenaming(pressed tea.KeyPressMsg) {
	switch pressed.String() {
	case "esc":
		m.mode = browsing
	case "enter":
		m.mode = browsing
		s := m.list.selected()
		// The list may be old, and a file that has changed since it was listed is refused.
		current, err := index.Resolve(s.Path)
		if err == nil {
			current, err = rename.ByUser(current, m.name.Value())
		}
		if err != nil {
			m.notice = "Not renamed: " + text.Line(err.Error())
			return
		}
		m.list.change(current)
	default:
		m.edit(pressed)
	}
}

func (m *model) togglePin() {
	if m.list.selected() == nil {
		return
	}
	s := *m.list.selected()
	s.Pinned = !s.Pinned
	if err := index.Pin(s, s.Pinned); err != nil {
		m.notice = "Not changed: " + text.Line(err.Error())
		return
	}
	m.list.change(s)
}

// choose asks twice for an open session: of two hosts on one file, one loses its work.
func (m *model) choose(confirmed bool) tea.Cmd {
	switch s := m.list.selected(); {
	case s == nil && m.indexing:
		m.mode = awaitingIndex
	case s == nil:
	case !confirmed && !m.inHost && s.OpenNow():
		m.mode = confirming
	default:
		m.outcome = Chosen
		return tea.Quit
	}
	return nil
}
