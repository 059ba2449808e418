package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// console is standard error during a long command: lines that stay, above status lines that only a terminal gets.
type console struct {
	streams *streams
	mu      sync.Mutex
	rows    []string
	// drawn is how many lines of the screen the rows take now.
	drawn int
	said  sync.Map
}

// Say prints a line that stays.
func (c *console) Say(line string) { c.print(c.streams.err, text.Block(line)) }

// Progress is Say, as the one status line does not name its session.
func (c *console) Progress(line string) { c.Say(line) }

// SayOnce passes over a line that it has printed before.
func (c *console) SayOnce(line string) {
	if _, isRepeat := c.said.LoadOrStore(line, true); !isRepeat {
		c.Say(line)
	}
}

func (c *console) showsRows() bool { return c.streams.errTTY && !isDumb() }

// Status replaces the one status line. An empty one clears it.
func (c *console) Status(line string) { c.setRow(0, line) }

// Alert passes a notification on to the terminal.
func (c *console) Alert(sequence string) {
	if c.streams.errTTY {
		c.redraw(func() { fmt.Fprint(c.streams.err, sequence) })
	}
}

func (c *console) setRow(n int, line string) {
	if c.showsRows() {
		c.redraw(func() {
			c.rows = append(c.rows, make([]string, max(0, n+1-len(c.rows)))...)
			c.rows[n] = text.Verbatim(strings.ReplaceAll(line, "\n", " "))
		})
	}
}

// print writes a safe line to either stream, both of which may be the terminal.
func (c *console) print(to *os.File, line string) { c.redraw(func() { fmt.Fprintln(to, line) }) }

// redraw takes the rows off the screen, lets change print or alter them, and draws them again.
func (c *console) redraw(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drawn > 0 {
		fmt.Fprint(c.streams.err, "\r"+ansi.EraseEntireLine+strings.Repeat(ansi.CursorUp(1)+ansi.EraseEntireLine, c.drawn-1))
	}
	change()
	var shown []string
	for _, row := range c.rows {
		if row != "" {
			// A line that wrapped could not be erased.
			shown = append(shown, ansi.Truncate(row, widthOf(c.streams.err)-1, "…"))
		}
	}
	// Nor could one that has scrolled off the screen.
	if _, height, err := term.GetSize(int(c.streams.err.Fd())); err == nil && height > 2 && len(shown) >= height {
		shown = append(shown[:height-2], fmt.Sprintf("and %d more", len(shown)-height+2))
	}
	c.drawn = len(shown)
	fmt.Fprint(c.streams.err, strings.Join(shown, "\n"))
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
