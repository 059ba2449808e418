package picker

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
)

func TestAWatchedWaitLooksDifferent(t *testing.T) {
	now := time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)
	stopped := func(path string) index.Session {
		return index.Session{Path: path, State: index.Quota, ResetAt: now.Add(time.Hour)}
	}
	m := newModel(Options{Waits: []waitlist.Wait{
		{Session: stopped("watched"), Watched: true, ResumeAt: now.Add(61 * time.Minute)}, {Session: stopped("closed")},
	}})
	for path, want := range map[string]string{
		"watched": "◷ will resume at 13:01", "closed": "! quota until 13:00, resumes only if opened", "cancelled": "! quota until 13:00, will not resume",
	} {
		if mark, words := m.state(new(stopped(path)), now); ansi.Strip(mark)+" "+words != want {
			t.Errorf("%s: got %s %s", path, mark, words)
		}
	}
}

func TestForksThatNameEachOtherAreAllListed(t *testing.T) {
	m := newModel(Options{Sessions: []index.Session{
		{ID: "a", Path: "a.jsonl", Parent: "b"}, {ID: "b", Path: "b.jsonl", Parent: "a"}, {ID: "c", Path: "c.jsonl", Parent: "c"},
	}})
	if len(m.list.rows) != 3 {
		t.Errorf("got %v", m.list.rows)
	}
}

func TestNoRowScrollsAwayBeforeTheScreenHasASize(t *testing.T) {
	m := newModel(Options{Sessions: []index.Session{{ID: "fork", Path: "f.jsonl", Parent: "a"}, {ID: "a", Path: "a.jsonl", Name: "The parent"}}})
	m.Update(progressTick{})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	if screen := m.View().Content; !strings.Contains(screen, "The parent") {
		t.Errorf("got\n%s", screen)
	}
}

func TestALatePageKeepsTheScrolling(t *testing.T) {
	long := &conversation{steps: []index.ShownStep{{Text: strings.Repeat("line\n", 99)}}}
	var p preview
	topAfter := func(path, typed string) int {
		next := page{request: request{path: path, typed: typed, width: 40}, conversation: long}
		next.layOut(search.Highlighter{})
		p.show(next)
		p.lines(10)
		return p.viewport.YOffset()
	}
	for _, c := range []struct {
		path, typed string
		want        int
	}{{"a", "log", 85}, {"a", "login", 90}, {"b", "log", 90}} {
		p = preview{}
		topAfter("a", "lo")
		p.scroll(-1, "log")
		if got := topAfter(c.path, c.typed); got != c.want {
			t.Errorf("%+v: the top line is %d", c, got)
		}
	}
}

func TestSubagentsAreListedOnlyOnRequest(t *testing.T) {
	sessions := []index.Session{{ID: "a", Path: "a.jsonl", Name: "Orders"}, {ID: "b", Path: "b.jsonl", Name: "Orders table", Subagent: true}}
	for subagents, count := range map[bool]string{false: "1/1", true: "2/2"} {
		for _, query := range []string{"", "orders"} {
			m := newModel(Options{Sessions: sessions, Filter: index.Filter{Subagents: subagents}, Query: query})
			m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
			if screen := ansi.Strip(m.View().Content); !strings.Contains(screen, count) || strings.Contains(screen, "⚙ Orders table") != subagents {
				t.Errorf("with subagents %t, got\n%s", subagents, screen)
			}
		}
	}
}

func TestAWiderScreenHasNoLessRoomForNames(t *testing.T) {
	old := index.Session{Path: "a.jsonl", Name: strings.Repeat("x", 300), UpdatedAt: time.Date(2020, time.March, 4, 12, 0, 0, 0, time.Local)}
	m := newModel(Options{Sessions: []index.Session{old}})
	room := func(width int) int {
		m.Update(tea.WindowSizeMsg{Width: width, Height: 24})
		screen := ansi.Strip(m.View().Content)
		if !strings.Contains(screen, "2020-03-04") {
			t.Errorf("the preview has no date:\n%s", screen)
		}
		name, _, _ := strings.Cut(strings.Split(screen, "\n")[2], "…")
		return strings.Count(name, "x")
	}
	for width := 81; width <= 200; width++ {
		if room(width) <= room(80) {
			t.Errorf("at %d columns a name has %d, and at 80 it has %d", width, room(width), room(80))
		}
	}
}
