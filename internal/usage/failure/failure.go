package failure

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/usage/resettime"
)

// Failure is a failed assistant turn.
type Failure = resettime.Source

// Reading is what a failure says.
type Reading struct {
	Kind Kind
	// ResetAt is when a Window ends, rounded up. It is zero for the other kinds, and when the failure does not say.
	ResetAt time.Time
	// RetryAt is when a Throttle asks for the next try, if it does.
	RetryAt time.Time
}

const (
	// textEdge is how much is read at each end of a long text. Hosts add their own hints at both.
	textEdge = 4 << 10
	// shortWait is the longest that a per-minute limit asks for. A longer wait is a window, whatever it is called.
	shortWait = 90 * time.Second
)

// Read tells why a turn failed, and until when.
func Read(f Failure) Reading {
	f.Text = unescaped(f.Text)
	clues := clues{rateLimitVendor: rateLimitVendor().MatchString(f.Provider) || rateLimitLink().MatchString(f.Text)}
	f.Text = plain(f.Text)
	hints := resettime.Find(f)
	clues.words, clues.statesReset = wordsOf(f.Text), hints.StatesReset()
	if stated := hints.Stated(); !stated.IsZero() {
		clues.liftsSoon = stated.Sub(f.At) <= shortWait
	}
	clues.resetsLater = hints.StatesReset() && hints.Stated().After(f.At)
	clues.liftsLate, clues.showsFullWindow = hints.Best().Sub(f.At) > shortWait, hints.ShowsFullWindow()

	reading := Reading{Kind: clues.kind()}
	if reading.Kind == Window {
		reading.ResetAt = hints.WindowEnd()
	} else if reading.Kind == Throttle && hints.Best().After(f.At) {
		reading.RetryAt = hints.Best()
	}
	return reading
}

// ResetFromEpoch reads a reset given in seconds or milliseconds since 1970. It returns the zero time
// if that is too far from at, the time of the failure, to be believed.
func ResetFromEpoch(n float64, at time.Time) time.Time {
	if reset := resettime.FromEpoch(n); n > 0 && reset.Sub(at).Abs() <= resettime.Horizon {
		return reset.In(at.Location())
	}
	return time.Time{}
}

var (
	jsonEscape = text.Pattern(`\\+(?:u[0-9a-fA-F]{4}|["/nrt])`)
	// Links and ids hold words and numbers that say nothing of the cause.
	noise      = text.Pattern(`\x1b\[[0-9;]*m`, `(?:https?|wss?)://[!#-(*-~]*[\w/]`, `\breq_\w+`)
	typography = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("’", "'", "‘", "'", "：", ":", "（", "(", "）", ")", "，", ",", "～", "~", "≈", "~",
			"‑", "-", "–", "-", "—", "-", "−", "-", "`", "", "**", "")
	})
)

// unescaped undoes JSON's escapes in both ends of a text.
func unescaped(text string) string {
	if len(text) > 2*textEdge {
		text = text[:textEdge] + " … " + text[len(text)-textEdge:]
	}
	return jsonEscape().ReplaceAllStringFunc(text, func(escape string) string {
		switch escape = strings.TrimLeft(escape, `\`); escape[0] {
		case 'u':
			code, _ := strconv.ParseUint(escape[1:], 16, 16)
			return string(rune(code))
		case '"', '/':
			return escape
		}
		return " "
	})
}

// plain removes what varies between copies of one wording: typography, links and spacing.
func plain(text string) string {
	text = noise().ReplaceAllString(typography().Replace(text), " ")
	return strings.Join(strings.Fields(text), " ")
}
