package runner

import (
	"os"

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
		words[i] = text.Line(word)
	}
	return program.Line(words[0], words[1:]...)
}
