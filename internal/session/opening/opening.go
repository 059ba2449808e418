// Package opening finds the words with which the user opened a session, and tidies them.
// They are its local title, and its row in a list while it has no name. It is pure.
package opening

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Lengths in characters. Every word that starts within the first is kept, and its sentence may run on to the second.
const (
	alwaysKept = 60
	longest    = 80
)

// Quality says how well some words tell what a session is about.
type Quality int

// The qualities, worst first.
const (
	None Quality = iota
	// Vague words would fit any session, as "fix it" does.
	Vague
	// PastedError is the line of a paste that says what went wrong.
	PastedError
	// Request is the user's own words on a subject. Nothing replaces it.
	Request
)

// Opening is the best start that a session's prompts have had so far.
type Opening struct {
	// Words are one line, without controls or secrets.
	Words   string
	Quality Quality
}

// Add takes the user's next prompt.
func (o *Opening) Add(prompt string) {
	if o.Quality == Request {
		return
	}
	if words, quality := read(prompt); quality > o.Quality {
		// Joining lines and removing markup may have put a secret beside its label.
		*o = Opening{cut(redact.Secrets(text.Composed(words))), quality}
	}
}

func read(prompt string) (string, Quality) {
	var words, vague, failure, attached string
	for l := range lines(prompt) {
		if utf8.RuneCountInString(words) > longest || l.closes(words) {
			break
		}
		own := tidy(l.text)
		if l.pasted || words == "" && bareReference().MatchString(l.text) {
			failure, attached = cmp.Or(failure, errorIn(own)), cmp.Or(attached, own)
			continue
		}
		if words == "" {
			// A line without a subject is passed over, unless its sentence may go on in the next.
			own = withoutPleasantries(own)
			if keyWords(own) == 0 && (!strings.Contains(own, " ") || endsInMark(own) || heading().MatchString(l.text)) {
				vague = cmp.Or(vague, own)
				continue
			}
		}
		words = l.after(words, own)
	}
	words = cmp.Or(words, vague)
	words = strings.TrimSuffix(words, farewell().FindString(words[max(0, len(words)-len(", thank you!!!")):]))
	// "Explain this" is about what came with it.
	if subject := cmp.Or(failure, attached); words != "" && subject != "" && (keyWords(words) < 2 || strings.HasSuffix(words, ":")) {
		words = strings.TrimRight(words, closingMarks) + ": " + subject
	}
	switch {
	case keyWords(words) > 0:
		return words, Request
	case failure != "":
		return failure, PastedError
	case strings.ContainsFunc(words, unicode.IsLetter):
		return words, Vague
	case picture().MatchString(strings.TrimSpace(prompt)):
		return image, Vague
	}
	return "", None
}

var heading = text.Pattern(`^(?:#+ |\*\*.*\*\*$)`)

// closes reports whether words that can stand alone end before l: at a paste, at a heading, or as a headline.
func (l line) closes(words string) bool {
	switch {
	case keyWords(words) < enoughKeyWords:
		return false
	case strings.HasSuffix(words, ":"):
		// A paragraph that a colon brings in is quoted text, unless it is a list.
		return l.startsParagraph && !l.pasted && !listMarker().MatchString(l.text)
	}
	return l.pasted || heading().MatchString(l.text) || l.startsParagraph && l.isCapitalized() && !endsInMark(words)
}

// after puts l's own words after those before, with a full stop where only the layout parted them.
func (l line) after(before, own string) string {
	if before != "" && own != "" && !endsInMark(before) && (l.startsParagraph || l.isCapitalized() || listMarker().MatchString(l.text)) {
		before += "."
	}
	return strings.TrimSpace(before + " " + own)
}

func (l line) isCapitalized() bool { return strings.IndexFunc(l.text, unicode.IsUpper) == 0 }

const closingMarks = " .,:;!?。，：；！？、"

func endsInMark(s string) bool { return strings.TrimRight(s, closingMarks) != s }

var sentenceEnd = text.Pattern(`[.!?](?: |$)|[。！？]`)

// FirstSentence returns s up to its first full stop.
func FirstSentence(s string) string {
	if at := sentenceEnd().FindStringIndex(s); at != nil {
		return s[:at[0]]
	}
	return s
}

// cut brings s within the limit, and marks a cut inside a sentence.
func cut(s string) string {
	kept, most := len(text.Cut(s, alwaysKept)), len(text.Cut(s, longest))
	if kept == len(s) {
		return strings.TrimRight(s, closingMarks)
	}
	if end := kept - 1 + len(FirstSentence(s[kept-1:])); end <= most {
		return strings.TrimRight(s[:end], closingMarks)
	}
	// The word at the limit is finished, unless it is far too long for one. Chinese and Japanese can end anywhere.
	rest := text.Cut(s[kept:], alwaysKept)
	if end := strings.IndexFunc(rest+" ", func(r rune) bool { return r == ' ' || isUnspaced(r) }); end < len(rest) || kept+end == len(s) {
		kept += end
	}
	if kept == len(s) {
		return strings.TrimRight(s, closingMarks)
	}
	return strings.TrimRight(s[:kept], closingMarks) + "…"
}
