package index

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

const (
	// secretReach is how much text the redactor sees on each side of what is shown:
	// enough for a private key.
	secretReach = 8 << 10
	// headlineLength bounds a name or a first message, in graphemes.
	headlineLength = 500
	mentionLength  = 60
)

// Showable makes session text safe to show, on one line. Controls go first, as they could hide a secret.
func Showable(s string) string {
	return text.Line(redact.Secrets(text.Composed(text.Block(s))))
}

// Headline is the start of some session text, safe to show on one line.
func Headline(s string) string {
	if len(s) > 2*secretReach {
		// Folding first keeps padding from moving the cut, which can split a secret, into view.
		s = text.Block(s)
		s = strings.ToValidUTF8(s[:min(len(s), 2*secretReach)], "")
	}
	return Shorten(Showable(s), headlineLength)
}

// ReplyStart is as much of a reply as a notification or a status has room for.
func ReplyStart(reply string) string { return Shorten(Headline(reply), 200) }

// Shorten cuts s after some graphemes, and marks the cut.
func Shorten(s string, graphemes int) string {
	if len(s) > graphemes {
		if cut := text.Cut(s, graphemes); len(cut) < len(s) {
			return cut + "…"
		}
	}
	return s
}

// Label is what to call a session in a list. Without a name, that is the words of its local title.
func (s Session) Label() string { return cmp.Or(s.Name, s.opening, s.FirstMessage, "(no messages)") }

// datedName matches the default structured name, "1226｜Feature｜Topic", with any usual separator.
var datedName = text.Pattern(`^(?:0[1-9]|1[0-2])[0-3]\d ?[｜|丨·] ?(?:([^｜|丨·]{1,20}?) ?[｜|丨·] ?)?(.+)$`)

// Title is the label with its topic first, for a narrow column beside a date. The name's own date is left out.
func (s Session) Title() string {
	if s.Name == "" {
		return s.Label()
	}
	var before, fromTopic string
	if at := strings.Index(s.Name, s.topic); s.topic != "" && at >= 0 {
		before, fromTopic = strings.TrimFunc(s.Name[:at], func(r rune) bool { return !unicode.IsLetter(r) }), s.Name[at:]
	} else if parts := datedName().FindStringSubmatch(s.Name); parts != nil {
		before, fromTopic = parts[1], parts[2]
	} else {
		return s.Name
	}
	topic, after, _ := strings.Cut(fromTopic, "｜")
	return strings.Join(slices.DeleteFunc([]string{topic, before, after}, func(part string) bool { return part == "" }), " · ")
}

// Mention names the session in a message.
func (s Session) Mention() string { return `"` + Shorten(s.Title(), mentionLength) + `"` }

// Project names the session's directory, or the same one in its repository's main worktree.
func (s Session) Project() string { return ProjectName(s.worktrees.InMain(s.Cwd)) }

// ProjectName is the last element of a directory, without the ".git" of a bare repository, safe to show.
func ProjectName(dir string) string {
	return text.Line(text.Composed(strings.TrimSuffix(filepath.Base(dir), ".git")))
}

// ShortPath is a path with the home directory as "~", safe to show.
func ShortPath(path string) string { return Showable(appdir.ShortenHome(path)) }

// Age says briefly how long ago the session changed.
func (s Session) Age(now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(s.UpdatedAt); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	case age < 100*day:
		return fmt.Sprintf("%dd ago", age/day)
	}
	return s.UpdatedAt.Format("Jan 2006")
}
