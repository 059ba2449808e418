package cli

import (
	"bufio"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// sessionJSON is a session as --json prints it.
type sessionJSON struct {
	ID           string           `json:"id"`
	Host         host.Kind        `json:"host"`
	Path         string           `json:"path"`
	Cwd          string           `json:"cwd"`
	Name         *string          `json:"name"`
	FirstMessage string           `json:"firstMessage"`
	CreatedAt    time.Time        `json:"createdAt"`
	UpdatedAt    time.Time        `json:"updatedAt"`
	State        transcript.State `json:"state"`
	ResetAt      *time.Time       `json:"resetAt"`
	Open         bool             `json:"open"`
	Pinned       bool             `json:"pinned,omitempty"`
	Subagent     bool             `json:"subagent,omitempty"`
	Excerpt      string           `json:"excerpt,omitempty"`
}

func sessionsJSON(sessions []index.Session) []sessionJSON {
	objects := make([]sessionJSON, len(sessions))
	for i, s := range sessions {
		objects[i] = newSessionJSON(s)
	}
	return objects
}

func newSessionJSON(s index.Session) sessionJSON {
	return sessionJSON{
		ID: printable(s.ID), Host: s.Host, Path: printable(s.Path), Cwd: printable(s.Cwd), Name: orNull(s.Name),
		FirstMessage: s.FirstMessage, CreatedAt: jsonTime(s.CreatedAt), UpdatedAt: jsonTime(s.UpdatedAt),
		State: s.State, ResetAt: jsonTimeOrNull(s.ResetAt), Open: s.Open, Pinned: s.Pinned, Subagent: s.Subagent, Excerpt: s.Excerpt,
	}
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func jsonTimeOrNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(jsonTime(t))
}

// jsonTime is t in UTC, to the millisecond, within the years that RFC 3339 can write.
func jsonTime(t time.Time) time.Time {
	t = t.UTC().Truncate(time.Millisecond)
	if year := min(max(t.Year(), 0), 9999); year != t.Year() {
		return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return t
}

// printable keeps a path or an id exact, for scripts, unless it has control characters.
func printable(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
	}) {
		return text.Line(s)
	}
	return s
}

// sessionList prints sessions as a table on a terminal, and as tab-separated lines in a pipe.
type sessionList struct {
	sessions []index.Session
	// all returns every session, since a short id must be unique among more than those listed.
	all     func() []index.Session
	showDir bool
	// highlight passes the matches in a text through mark. It may be nil.
	highlight func(s string, mark func(string) string) string
}

// printFound prints the outcome of a search, which exits with 1 if it is empty.
func (l sessionList) printFound(streams *streams, asJSON bool, nothing string) (err error) {
	switch {
	case asJSON:
		err = streams.printJSON(sessionsJSON(l.sessions))
	case len(l.sessions) > 0:
		err = l.print(streams)
	case streams.outTTY:
		fmt.Fprintln(streams.err, nothing)
	}
	if err == nil && len(l.sessions) == 0 {
		return exitCode(1)
	}
	return err
}

func (l sessionList) print(streams *streams) error {
	out := bufio.NewWriter(streams.out)
	if streams.outTTY {
		l.table(out, streams)
		return out.Flush()
	}
	for _, s := range l.sessions {
		fields := []string{
			printable(s.ID), string(s.Host), s.UpdatedAt.UTC().Format(time.RFC3339), string(s.State), s.OpenOrClosed(),
			printable(s.Cwd), s.Label(),
		}
		if s.Excerpt != "" {
			fields = append(fields, s.Excerpt)
		}
		fmt.Fprintln(out, strings.Join(fields, "\t"))
	}
	return out.Flush()
}

func (l sessionList) table(out *bufio.Writer, streams *streams) {
	const minNameWidth = 20
	const hostColumn, stateColumn, projectColumn = 1, 3, 4
	header := []string{"ID", "HOST", "UPDATED", "STATE", "PROJECT"}
	widths, width := make(columns, len(header)), widthOf(streams.out)
	widths.widen(header)
	now, shortIDs := time.Now(), index.ShortIDs(l.all())
	rows := make([][]string, len(l.sessions))
	for i, s := range l.sessions {
		id := streams.styled(ansi.Style{}.ForegroundColor(ansi.Cyan), text.Line(shortIDs[s.ID]))
		rows[i] = []string{id, string(s.Host), s.Age(now), streams.styled(stateCell(s)), s.Project()}
		widths.widen(rows[i])
	}
	widths[projectColumn] = min(widths[projectColumn], projectWidth)
	// On a narrow terminal, columns give way to the name.
	for _, column := range []int{projectColumn, hostColumn, stateColumn} {
		if width-widths.width() < minNameWidth || column == projectColumn && !l.showDir {
			widths[column] = 0
		}
	}
	highlighted := func(s string, width int) string {
		if s = ansi.Truncate(s, max(width, 1), "…"); l.highlight == nil {
			return s
		}
		return l.highlight(s, func(word string) string {
			return streams.styled(ansi.Style{}.Bold().ForegroundColor(ansi.Magenta), word)
		})
	}
	fmt.Fprintln(out, streams.styled(ansi.Style{}.Faint(), widths.line(header)+"NAME"))
	for i, s := range l.sessions {
		title := s.Title()
		if s.Subagent {
			title = "⚙ " + title
		}
		if s.Parent != "" {
			title = "↳ " + title
		}
		if s.Pinned {
			title = "★ " + title
		}
		fmt.Fprintln(out, widths.line(rows[i])+highlighted(title, width-widths.width()))
		if s.Excerpt != "" && s.Excerpt != s.Name {
			fmt.Fprintln(out, "    "+highlighted(s.Excerpt, width-4))
		}
	}
}

func stateCell(s index.Session) (ansi.Style, string) {
	switch {
	case s.State == index.Quota:
		return ansi.Style{}.ForegroundColor(ansi.Yellow), string(s.State)
	case s.Open:
		return ansi.Style{}.ForegroundColor(ansi.Green), "open"
	case s.State == transcript.Failed:
		return ansi.Style{}.ForegroundColor(ansi.Red), string(s.State)
	}
	return nil, string(s.State)
}

// postponeGC lets a search that the cache answers end before its first garbage collection, which would take a third of its time.
func postponeGC() {
	usual := debug.SetGCPercent(-1)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(usual) })
}

func inThisDir(sessions []index.Session) ([]index.Session, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot tell which directory this is: %w", err)
	}
	return index.InDir(sessions, dir), nil
}
