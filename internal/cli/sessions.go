package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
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
	Excerpt      string           `json:"excerpt,omitempty"`
}

func sessionsJSON(sessions []catalog.Session) []sessionJSON {
	objects := make([]sessionJSON, len(sessions))
	for i, s := range sessions {
		objects[i] = newSessionJSON(s)
	}
	return objects
}

func newSessionJSON(s catalog.Session) sessionJSON {
	return sessionJSON{
		ID: printable(s.ID), Host: s.Host, Path: printable(s.Path), Cwd: printable(s.Cwd), Name: orNull(s.Name),
		FirstMessage: s.FirstMessage, CreatedAt: jsonTime(s.CreatedAt), UpdatedAt: jsonTime(s.UpdatedAt),
		State: s.State, ResetAt: jsonTimeOrNull(s.ResetAt), Open: s.Open, Excerpt: s.Excerpt,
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
	sessions []catalog.Session
	// shortIDs must be unique among all sessions, not just those listed.
	shortIDs func() map[string]string
	showDir  bool
	query    catalog.Query
}

func (l sessionList) print(streams *streams) error {
	out := bufio.NewWriter(streams.out)
	if streams.outTTY {
		l.table(out, streams)
		return out.Flush()
	}
	for _, s := range l.sessions {
		open := "closed"
		if s.Open {
			open = "open"
		}
		fields := []string{
			printable(s.ID), string(s.Host), s.UpdatedAt.UTC().Format(time.RFC3339), string(s.State), open,
			printable(s.Cwd), s.Label(),
		}
		if s.Excerpt != "" {
			fields = append(fields, s.Excerpt)
		}
		fmt.Fprintln(out, strings.Join(fields, "\t"))
	}
	return out.Flush()
}

type cell struct {
	text  string
	style ansi.Style
}

func (l sessionList) table(out *bufio.Writer, streams *streams) {
	const gap, projectWidth, minNameWidth = 2, 14, 12
	faint := ansi.Style{}.Faint()
	now, shortIDs := time.Now(), l.shortIDs()
	rows := [][]cell{{{"ID", faint}, {"HOST", faint}, {"UPDATED", faint}, {"STATE", faint}, {"PROJECT", faint}}}
	for _, s := range l.sessions {
		rows = append(rows, []cell{
			{text.Line(shortIDs[s.ID]), ansi.Style{}.ForegroundColor(ansi.Cyan)},
			{string(s.Host), nil},
			{s.Age(now), nil},
			stateCell(s),
			{ansi.Truncate(s.Project(), projectWidth, "…"), nil},
		})
	}
	widths := make([]int, len(rows[0]))
	if !l.showDir {
		widths = widths[:len(widths)-1]
	}
	width := widthOf(streams.out)
	nameWidth := width
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], ansi.StringWidth(row[column].text)+gap)
		}
		nameWidth -= widths[column]
	}
	highlighted := func(s string, width int) string {
		return l.query.Highlight(ansi.Truncate(s, max(width, minNameWidth), "…"), func(word string) string {
			return streams.styled(ansi.Style{}.Bold().ForegroundColor(ansi.Yellow), word)
		})
	}
	for i, row := range rows {
		for column, width := range widths {
			c := row[column]
			fmt.Fprint(out, streams.styled(c.style, c.text), strings.Repeat(" ", width-ansi.StringWidth(c.text)))
		}
		if i == 0 {
			fmt.Fprintln(out, streams.styled(faint, "NAME"))
			continue
		}
		s := l.sessions[i-1]
		fmt.Fprintln(out, highlighted(s.Label(), nameWidth))
		if s.Excerpt != "" {
			fmt.Fprintln(out, "    "+highlighted(s.Excerpt, width-4))
		}
	}
}

func stateCell(s catalog.Session) cell {
	switch {
	case s.State == catalog.Quota:
		return cell{string(s.State), ansi.Style{}.ForegroundColor(ansi.Yellow)}
	case s.Open:
		return cell{"open", ansi.Style{}.ForegroundColor(ansi.Green)}
	case s.State == transcript.Failed:
		return cell{string(s.State), ansi.Style{}.ForegroundColor(ansi.Red)}
	}
	return cell{string(s.State), nil}
}

func inThisDir(sessions []catalog.Session) ([]catalog.Session, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot tell which directory this is: %w", err)
	}
	return catalog.InDir(sessions, dir), nil
}

// completeSessions offers ids for a SESSION argument. When none fits, the shell offers files.
func completeSessions(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	for _, s := range catalog.List(func(error) {}) {
		// Some shells expand what they are offered.
		if strings.HasPrefix(s.ID, typed) && !strings.ContainsFunc(s.ID, needsQuoting) {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, text.Cut(s.Label(), 60)))
		}
	}
	return ids, cobra.ShellCompDirectiveKeepOrder
}

func needsQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
}
