package text

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestLineAndBlock(t *testing.T) {
	for _, c := range []struct{ in, line, block string }{
		{"\x1b[31mred\x1b[0m", "red", "red"},
		{"a\x1b]0;title\ab\x1b]8;;http://x\x1b\\c", "abc", "abc"},
		{"a\x1b]0;never closed\nnext", "a next", "a\nnext"},
		{"\u202Eleft\u2066 right\u200F\uFEFF", "left right", "left right"},
		{" a\t\u00a0b \r\n\r\nc\rd\u2028e\n", "a b c d e", "a b\n\nc\nd\ne"},
		{"bell\a\x00\x7f\u009b", "bell", "bell"},
		{"\u009b31mred\u009d0;title\u009c hid\U000E0041\U000E0042den", "red hidden", "red hidden"},
		{"bad\xffbyte", "bad\uFFFDbyte", "bad\uFFFDbyte"},
		{"修复 👩\u200d💻", "修复 👩\u200d💻", "修复 👩\u200d💻"},
	} {
		if line, block := Line(c.in), Block(c.in); line != c.line || block != c.block {
			t.Errorf("%q: got %q and %q, want %q and %q", c.in, line, block, c.line, c.block)
		}
	}
}

func TestCutKeepsGraphemesWhole(t *testing.T) {
	const s = "e\u0301🇯🇵👩\u200d💻修"
	for n, want := range []string{"", "e\u0301", "e\u0301🇯🇵", "e\u0301🇯🇵👩\u200d💻", s, s} {
		if got := Cut(s, n); got != want {
			t.Errorf("Cut(%d) = %q, want %q", n, got, want)
		}
	}
}

func TestLineIsSafeAndSettled(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b", "\x1b[", "\x1b]", "\x1bP", "\a", "\x9c", "末", "\u202e", "\n", " "}))
	rapid.Check(t, func(t *rapid.T) {
		got := Line(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
		unsafe := strings.ContainsFunc(got, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
		if unsafe || !utf8.ValidString(got) || Line(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLowerASCIIAgreesWithPlainLoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := rapid.SliceOfN(rapid.SampledFrom([]byte("@AMZ[`az{\x00\x7f\x80\xc1\xda\xff")), 0, 40).Draw(t, "bytes")
		want := bytes.Clone(got)
		for i, c := range want {
			if 'A' <= c && c <= 'Z' {
				want[i] += 'a' - 'A'
			}
		}
		if LowerASCII(got); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
