package runner

import (
	"os"
	"runtime"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Command spells a pi-valet command so that it works when pasted into a shell, even if pi-valet is not on the PATH.
func Command(args ...string) string {
	words := append([]string{"pi-valet"}, args...)
	if _, err := program.Find(words[0]); err != nil {
		if own, err := os.Executable(); err == nil {
			words[0] = own
		}
	}
	for i, word := range words {
		words[i] = quoted(text.Line(word))
	}
	return strings.Join(words, " ")
}

var plainWord = text.Pattern(`^[\pL\pN_./:@+-]+$`)

func quoted(word string) string {
	switch {
	case plainWord().MatchString(word):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
