// Package text makes other people's text safe to show: nothing it returns can
// move a cursor, retitle a window or reorder what stands beside it.
package text

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/unicode/norm"
)

// Line returns s as one line, without escape sequences, controls or bidi
// controls, and with each run of white space folded to one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Block(s)), " ")
}

// Block is Line for text that keeps its line breaks.
func Block(s string) string {
	return cleanLines(s, func(line string) string { return strings.Join(strings.Fields(line), " ") })
}

// Verbatim is Block for text that keeps its spaces and tabs too, such as code.
func Verbatim(s string) string {
	return cleanLines(s, func(line string) string { return line })
}

// WithoutControls is Verbatim for text in bulk: most has nothing to remove, and comes back at once.
// It keeps the line breaks at both ends.
func WithoutControls(s string) string {
	for _, r := range s {
		if (r < ' ' || r > '~') && r != '\n' && (r == utf8.RuneError || visible(r) < 0) {
			return eachLine(s, func(line string) string { return line })
		}
	}
	return s
}

// Composed returns s in Unicode's composed form (NFC), which keyboards type. File names on macOS come decomposed.
func Composed(s string) string { return norm.NFC.String(s) }

// Ends shortens a long s to about n bytes from each of its ends.
func Ends(s string, n int) string {
	if len(s) <= 2*n {
		return s
	}
	return strings.ToValidUTF8(s[:n]+" … "+s[len(s)-n:], "")
}

// Start shortens a long s to its first n bytes at most, and marks the cut.
func Start(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "") + "…"
}

// Fit cuts or pads s, which may be styled, to a number of columns.
func Fit(s string, width int) string {
	s = ansi.Truncate(s, max(0, width), "…")
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

func cleanLines(s string, finish func(string) string) string {
	return strings.Trim(eachLine(s, finish), "\n")
}

func eachLine(s string, finish func(string) string) string {
	lines := strings.Split(lineBreaksAsLF(strings.ToValidUTF8(s, "\uFFFD")), "\n")
	for i, line := range lines {
		// Line by line, so that an unterminated sequence hides no more than its own line.
		lines[i] = finish(strings.Map(visible, ansi.Strip(withSevenBitEscapes(line))))
	}
	return strings.Join(lines, "\n")
}

// Cut returns at most the first n graphemes of s.
func Cut(s string, n int) string {
	end := 0
	for each := graphemes.FromString(s); n > 0 && each.Next(); n-- {
		end = each.End()
	}
	return s[:end]
}

func lineBreaksAsLF(s string) string {
	for _, lineBreak := range []string{"\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		s = strings.ReplaceAll(s, lineBreak, "\n")
	}
	return s
}

// withSevenBitEscapes respells the one-character forms of CSI, OSC and ST, so that their arguments go too.
func withSevenBitEscapes(s string) string {
	if !strings.Contains(s, "\u009b") && !strings.Contains(s, "\u009d") {
		return s
	}
	return strings.NewReplacer("\u009b", "\x1b[", "\u009d", "\x1b]", "\u009c", "\x1b\\").Replace(s)
}

// visible keeps the zero-width joiner and non-joiner, which emoji and Persian need.
func visible(r rune) rune {
	switch {
	case r >= ' ' && r <= '~', r == '\t':
		return r
	case r >= 0x3001 && r < 0xFE00: // Chinese, Japanese and Korean skip the slow tables below.
		return r
	case unicode.IsSpace(r):
		return ' '
	// Tags spell invisible text. The few flags that use them become plain black flags.
	case r >= 0xE0000 && r <= 0xE007F:
		return -1
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\u200B', r == '\u2060', r == '\uFEFF':
		return -1
	}
	return r
}

// LowerASCII folds b in place, and so keeps every offset. It works on eight bytes at a time, as it sees all the text of every search.
func LowerASCII(b []byte) {
	const each = 0x0101010101010101
	for ; len(b) >= 8; b = b[8:] {
		word := binary.LittleEndian.Uint64(b)
		low := word & (0x7f * each)
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		binary.LittleEndian.PutUint64(b, word|upper>>2)
	}
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
}
