// Package alert calls for the attention of a user who is looking elsewhere: through the terminal, and through their own command.
package alert

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

var commandTimeout = 20 * time.Second

// Sequence returns a terminal's desktop notification, and a bell for the terminals that have none.
func Sequence(message string) string {
	const end, bell = "\x1b\\", "\a"
	body := "pi-valet: " + text.Cut(text.Line(message), 300)
	notification := "\x1b]9;" + body + end
	if os.Getenv("KITTY_WINDOW_ID") != "" {
		notification = "\x1b]99;;" + body + end
	}
	if os.Getenv("TMUX") != "" {
		// tmux passes this on only with allow-passthrough. The bell gets through without.
		notification = "\x1bPtmux;" + strings.ReplaceAll(notification, "\x1b", "\x1b\x1b") + end
	}
	return notification + bell
}

// Commands runs notifyCommand without holding up its caller.
type Commands struct {
	// Failed is told why a command did not work. It is called from another goroutine.
	Failed  func(problem string)
	running sync.WaitGroup
}

// Run starts a command, with the message as one more argument. An empty command does nothing.
func (c *Commands) Run(command []string, message string) {
	if len(command) == 0 {
		return
	}
	c.running.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
		defer cancel()
		err := program.Command(ctx, command[0], append(slices.Clone(command[1:]), program.Harmless(command[0], text.Line(message)))...).Run()
		if ctx.Err() != nil {
			err = fmt.Errorf("it was stopped after %.0f s", commandTimeout.Seconds())
		}
		if err != nil {
			c.Failed("notifyCommand failed: " + text.Line(err.Error()) + ". Check it in quota-auto-continue.json.")
		}
	})
}

// Wait returns once the commands that were started have ended.
func (c *Commands) Wait() { c.running.Wait() }
