package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/text"
)

// console is standard error during a long command: lines that stay, above one status line that only a terminal gets.
type console struct {
	streams *streams
	mu      sync.Mutex
	status  string
}

// Say prints a line that stays.
func (c *console) Say(line string) { c.print(c.streams.err, text.Block(line)) }

// Status replaces the status line. An empty one clears it.
func (c *console) Status(line string) {
	if !c.streams.errTTY || isDumb() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	// A line that wrapped could not be erased.
	c.status = ansi.Truncate(text.Line(line), widthOf(c.streams.err)-1, "…")
	fmt.Fprint(c.streams.err, c.status)
}

// print writes a safe line to either stream, both of which may be the terminal.
func (c *console) print(to *os.File, line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprintln(to, line)
	fmt.Fprint(c.streams.err, c.status)
}

func (c *console) erase() {
	if c.status != "" {
		fmt.Fprint(c.streams.err, "\r"+ansi.EraseEntireLine)
	}
}

// interruptible runs work that must clean up after itself, and exits as a shell expects after Ctrl-C.
func interruptible(work func(context.Context) error) error {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// A reader that has gone, such as head, must not end the work halfway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// Asking for the hang-up would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// A second Ctrl-C ends the command at once.
	context.AfterFunc(ctx, stop)
	err := work(ctx)
	if errors.Is(err, context.Canceled) {
		return exitCode(130)
	}
	return err
}
