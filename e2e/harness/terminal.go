package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Keys for Terminal.Press.
const (
	Enter  = "\r"
	Escape = "\x1b"
	CtrlC  = "\x03"
	CtrlU  = "\x15"
	Up     = "\x1b[A"
	Down   = "\x1b[B"
)

// Terminal is a program in a pseudo-terminal, with an emulated screen.
type Terminal struct {
	*Process
	pty *os.File

	mu     sync.Mutex
	screen *vt.Emulator
}

// StartTerminal starts the host's TUI, and returns once its editor takes input.
func (w *World) StartTerminal(options ...Option) *Terminal {
	w.t.Helper()
	defer awaitTurnToStart()()
	t := w.SpawnTerminal(w.HostCommand(options...), 120, 50)
	if w.Host.IsOMP() {
		t.awaitOMPEditor()
	} else {
		t.AwaitPi()
	}
	return t
}

// AwaitPi waits for the window's title, which Pi sets once its extensions have started.
func (t *Terminal) AwaitPi() {
	t.w.t.Helper()
	t.Await("Pi's window title", func() bool { return strings.Contains(t.Stdout(), "\x1b]0;") })
}

// awaitOMPEditor types spaces and waits for Enter to clear them: OMP draws its editor at once,
// but ignores Enter until it has started. Submitting only spaces has no other effect.
func (t *Terminal) awaitOMPEditor() {
	t.w.t.Helper()
	const prompt, spaces = "╰─ ", "      "
	column := func() int {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.screen.CursorPosition().X
	}
	home := utf8.RuneCountInString(prompt)
	t.Await("OMP's editor", func() bool { return strings.Contains(t.Screen(), strings.TrimSpace(prompt)) })
	t.Press(spaces)
	t.Await("OMP to echo", func() bool { return column() == home+len(spaces) })
	t.Await("OMP to take Enter", func() bool {
		t.Press(Enter)
		return poll(300*time.Millisecond, func() bool { return column() == home })
	})
}

// SpawnTerminal starts any command in a terminal of the given size.
func (w *World) SpawnTerminal(cmd *exec.Cmd, columns, rows uint16) *Terminal {
	w.t.Helper()
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	w.must(err)
	t := &Terminal{Process: w.newProcess(cmd), pty: file, screen: vt.NewEmulator(int(columns), int(rows))}
	t.describe = t.Screen
	t.watch()
	go t.answerQueries()
	go t.draw()
	return t
}

// answerQueries keeps reading after the program has gone, as the emulator blocks on unread answers.
func (t *Terminal) answerQueries() {
	_, _ = io.Copy(t.pty, t.screen)
	_, _ = io.Copy(io.Discard, t.screen)
}

func (t *Terminal) draw() {
	chunk := make([]byte, 32<<10)
	for {
		n, err := t.pty.Read(chunk)
		_, _ = t.stdout.Write(chunk[:n])
		t.mu.Lock()
		_, _ = t.screen.Write(chunk[:n])
		t.mu.Unlock()
		if err != nil {
			break
		}
	}
	<-t.exited
	t.pty.Close()
	// The emulator's own Close races with its Read.
	t.screen.InputPipe().(io.Closer).Close()
}

// Screen returns the visible text.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

// StyledScreen returns the visible text with the escape sequences for its colours.
func (t *Terminal) StyledScreen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Render()
}

// AwaitScreen waits until the screen shows text.
func (t *Terminal) AwaitScreen(text string) {
	t.w.t.Helper()
	t.Await(fmt.Sprintf("%q on the screen", text), func() bool { return strings.Contains(t.Screen(), text) })
}

// AwaitGone waits until the screen no longer shows text.
func (t *Terminal) AwaitGone(text string) {
	t.w.t.Helper()
	t.Await(fmt.Sprintf("%q to leave the screen", text), func() bool { return !strings.Contains(t.Screen(), text) })
}

// Press sends keys, and does not wait.
func (t *Terminal) Press(keys string) {
	t.w.t.Helper()
	_, err := t.pty.WriteString(keys)
	t.w.must(err)
}

// Type types text that fits on one line, and waits for its echo.
func (t *Terminal) Type(text string) {
	t.w.t.Helper()
	before := t.Screen()
	t.Press(text)
	t.Await(fmt.Sprintf("the echo of %q", text), func() bool {
		screen := t.Screen()
		return screen != before && strings.Contains(screen, text)
	})
}

// Submit types a message or a slash command, and presses Enter.
func (t *Terminal) Submit(text string) {
	t.w.t.Helper()
	t.Type(text)
	t.Press(Enter)
}

// Close ends the program as closing its window would.
func (t *Terminal) Close() Result {
	t.w.t.Helper()
	t.Signal(syscall.SIGHUP)
	return t.Wait()
}
