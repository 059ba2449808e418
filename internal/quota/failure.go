package quota

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Failure is a failed assistant turn.
type Failure struct {
	Provider string
	Text     string
	// Headers are the response's, with lower-case names.
	Headers map[string]string
	// At is when it failed. Relative hints count from it, and clock times with no zone are read in its location.
	At time.Time
}

// Reading is what a failure says.
type Reading struct {
	Kind Kind
	// ResetAt is zero when the failure states no reset.
	ResetAt time.Time
}

const (
	// textEdge is how much is read at each end of a long text. Hosts add their own hints at both.
	textEdge = 4 << 10
	// longWait tells a window from a throttle when the words do not.
	longWait = 15 * time.Minute
)

// Read tells why a turn failed, and until when.
func Read(f Failure) Reading {
	f.Text = plain(f.Text)
	words := wordsOf(f.Text)
	hints := findHints(f)
	kind := classify(words, !hints.reset.IsZero())

	switch kind {
	case Network, Context, Auth, Other:
		return Reading{Kind: kind}
	case Window:
		return Reading{kind, firstKnown(hints.best(), hints.nextWindow)}
	case Throttle:
		if hints.best().Sub(f.At) >= longWait && !deniesWindow().MatchString(words) {
			kind = Window
		}
	}
	return Reading{kind, hints.best()}
}

// pattern compiles a regular expression on first use.
func pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

var (
	jsonEscape = pattern(`\\+(?:u[0-9a-fA-F]{4}|["/nrt])`)
	// Links and ids hold words and numbers that say nothing of the cause.
	noise      = pattern(`\x1b\[[0-9;]*m`, `(?:https?|wss?)://[!#-(*-~]*[\w/]`, `\breq_\w+`)
	typography = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("’", "'", "‘", "'", "：", ":", "（", "(", "）", ")", "，", ",", "～", "~", "≈", "~",
			"‑", "-", "–", "-", "—", "-", "−", "-", "`", "", "**", "")
	})
)

// plain undoes the ways in which one wording is dressed: JSON escapes, typography, links and spacing.
func plain(text string) string {
	if len(text) > 2*textEdge {
		text = text[:textEdge] + " … " + text[len(text)-textEdge:]
	}
	text = jsonEscape().ReplaceAllStringFunc(text, func(escape string) string {
		switch escape = strings.TrimLeft(escape, `\`); escape[0] {
		case 'u':
			code, _ := strconv.ParseUint(escape[1:], 16, 16)
			return string(rune(code))
		case '"', '/':
			return escape
		}
		return " "
	})
	text = noise().ReplaceAllString(typography().Replace(text), " ")
	return strings.Join(strings.Fields(text), " ")
}
