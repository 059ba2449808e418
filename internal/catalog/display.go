package catalog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/redact"
	"github.com/pi-valet/pi-valet/internal/text"
)

const (
	// secretReach is how much text the redactor sees on each side of what is shown:
	// enough for a private key.
	secretReach = 8 << 10
	// headlineLength bounds a name or a first message, in graphemes.
	headlineLength = 500
)

// showable makes session text safe to show, on one line. Controls go first, as they could hide a secret.
func showable(s string) string {
	return text.Line(redact.Secrets(text.Block(s)))
}

// Headline is the start of some session text, safe to show on one line.
func Headline(s string) string {
	if len(s) > 2*secretReach {
		// Folding first keeps padding from moving the cut, which can split a secret, into view.
		s = text.Block(s)
		s = strings.ToValidUTF8(s[:min(len(s), 2*secretReach)], "")
	}
	return shorten(showable(s), headlineLength)
}

func shorten(s string, graphemes int) string {
	if len(s) > graphemes {
		if cut := text.Cut(s, graphemes); len(cut) < len(s) {
			return cut + "…"
		}
	}
	return s
}

// Label is what to call a session in a list.
func (s Session) Label() string { return cmp.Or(s.Name, s.FirstMessage, "(no messages)") }

// Project is the last element of the session's directory, safe to show.
func (s Session) Project() string { return text.Line(filepath.Base(s.Cwd)) }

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
