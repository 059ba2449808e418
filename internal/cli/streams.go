package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// streams are a command's input and outputs, and what they can show.
type streams struct {
	in, out, err          *os.File
	inTTY, outTTY, errTTY bool
	// color is whether standard output may be styled.
	color bool
}

func systemStreams() *streams {
	s := &streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	s.inTTY, s.outTTY, s.errTTY = isTerminal(s.in), isTerminal(s.out), isTerminal(s.err)
	s.color = s.outTTY && os.Getenv("NO_COLOR") == "" && !isDumb()
	return s
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// interactive reports whether the picker can run.
func (s *streams) interactive() bool { return s.inTTY && s.outTTY && !isDumb() }

func isDumb() bool { return os.Getenv("TERM") == "dumb" }

// widthOf is a terminal's number of columns.
func widthOf(f *os.File) int {
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// indented wraps text to a width. Its hyphens do not break meanwhile, so that a flag or a command stays whole.
func indented(lines, indent string, width int) string {
	const unbreakable = "\u2011"
	wrapped := ansi.Wrap(strings.ReplaceAll(lines, "-", unbreakable), width-len(indent), "")
	return indent + strings.NewReplacer(unbreakable, "-", "\n", "\n"+indent).Replace(wrapped)
}

// tilde shortens the paths in a message, except on Windows, whose shells would not expand them again.
func tilde(message string) string {
	if runtime.GOOS == "windows" {
		return message
	}
	return appdir.ShortenHome(message)
}

// styled applies a style where standard output may have one.
func (s *streams) styled(style ansi.Style, str string) string {
	if !s.color || len(style) == 0 {
		return str
	}
	return style.Styled(str)
}

// warn prints an error on standard error. It may quote file names and other people's text.
func (s *streams) warn(err error) {
	fmt.Fprintln(s.err, "pi-valet:", text.Block(err.Error()))
}

// printJSON prints a value on one line, or indented on a terminal.
func (s *streams) printJSON(value any) error {
	encoder := json.NewEncoder(s.out)
	encoder.SetEscapeHTML(false)
	if s.outTTY {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}
