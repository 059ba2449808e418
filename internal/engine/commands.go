package engine

import (
	"context"
	"os"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// runCommand runs a pi-valet command in a process of its own, since it may take long or need much memory.
// If the session is still open then, done gets its output, and what it said on standard error.
func (s *session) runCommand(args []string, done func(out []byte, said string, err error)) {
	go func() {
		var stderr strings.Builder
		binary, _ := os.Executable()
		cmd := program.Command(context.Background(), binary, args...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		s.finished <- func() {
			if s.session == s {
				done(out, text.Cut(strings.TrimSpace(text.Block(stderr.String())), 2000), err)
			}
		}
	}()
}
