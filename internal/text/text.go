// Package text makes other people's text safe to show: nothing it returns can
// move a cursor, retitle a window or reorder what stands beside it.
package text

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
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

func cleanLines(s string, finish func(string) string) string {
	lines := strings.Split(lineBreaksAsLF(strings.ToValidUTF8(s, "\uFFFD")), "\n")
	for i, line := range lines {
		// Line by line, so that an unterminated sequence hides no more than its own line.
		lines[i] = finish(strings.Map(visible, ansi.Strip(withSevenBitEscapes(line))))
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// Cut returns at most the first n graphemes of s.
func Cut(s string, n int) string {
	rest, state := s, -1
	for ; n > 0 && rest != ""; n-- {
		_, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
	}
	return s[:len(s)-len(rest)]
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
