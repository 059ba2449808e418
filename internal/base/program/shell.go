package program

import (
	"runtime"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

var (
	plainInSh = text.Pattern(`^[\pL\pN_./:@+-]+$`)
	// A leading @ or ~ means something to PowerShell.
	plainInPowerShell = text.Pattern(`^[\pL\pN_./:\\+-][\pL\pN_./:\\+@~-]*$`)
	// PowerShell takes typographic quotes for quotes too.
	powerShellQuote = text.Pattern(`['‘’‚‛]`)
)

// Line spells a command for the user to paste into a shell, which on Windows is PowerShell.
func Line(name string, args ...string) string {
	words := []string{Quote(name)}
	if runtime.GOOS == "windows" && words[0] != name {
		// Without this, PowerShell takes a quoted name for a string to print.
		words[0] = "& " + words[0]
	}
	for _, arg := range args {
		words = append(words, Quote(arg))
	}
	return strings.Join(words, " ")
}

// Quote spells one argument of such a command.
func Quote(word string) string {
	switch onWindows := runtime.GOOS == "windows"; {
	case plainInSh().MatchString(word) && !onWindows, plainInPowerShell().MatchString(word) && onWindows:
		return word
	case onWindows:
		return "'" + powerShellQuote().ReplaceAllString(word, "$0$0") + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
