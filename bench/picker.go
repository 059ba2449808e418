package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// typedQueries have the costliest kinds of word: common ones, prefixes of many, a slip, and Chinese.
var typedQueries = []string{"the login redirect fails", "quicksilvre queue", "src/server/routes.ts", "修复登录页面", "karo mitesu"}

// keystrokes runs the picker in a terminal, and times each key until the screen shows it.
// The list is searched before a frame is drawn, so that frame has the new list too.
func (b *bench) keystrokes(home string, sessions int, target time.Duration) error {
	const columns, rows = 140, 40
	cmd := exec.CommandContext(b.ctx, b.valet, "open", latinWord)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TERM=xterm-256color"}
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		return err
	}
	// The picker ends when its terminal does, or a wait for it that is too long.
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	defer func() {
		watchdog.Reset(0)
		_ = cmd.Wait()
		keys.Close()
	}()
	screen := vt.NewEmulator(columns, rows)
	go func() { _, _ = io.Copy(io.Discard, screen) }()

	// No name has this word, so the count shows that the conversations are being searched.
	if err := awaitTopLine(keys, screen, fmt.Sprintf(" %d/%d", sessions*sayingPer100/100, sessions)); err != nil {
		return err
	}
	var times []time.Duration
	for _, query := range typedQueries {
		fmt.Fprint(keys, "\x15")
		if err := awaitTopLine(keys, screen, "Type to search"); err != nil {
			return err
		}
		for at, key := range query {
			time.Sleep(80 * time.Millisecond) // A fast typist's pace.
			began := time.Now()
			if fmt.Fprint(keys, string(key)); key == ' ' {
				continue // A space changes neither the list nor the text on the screen.
			}
			if err := awaitTopLine(keys, screen, "> "+query[:at]+string(key)); err != nil {
				return err
			}
			times = append(times, time.Since(began))
		}
	}
	slices.Sort(times)
	median, slow := times[len(times)/2], times[len(times)*95/100]
	b.check(fmt.Sprintf("a key in the picker, %d sessions", sessions),
		fmt.Sprintf("%7.1f ms for 95%% of %d keys; median %.1f ms", slow.Seconds()*1000, len(times), median.Seconds()*1000),
		fmt.Sprint("under ", target), slow < target)
	return nil
}

func awaitTopLine(terminal *os.File, screen *vt.Emulator, want string) error {
	for buf := make([]byte, 64<<10); ; {
		n, err := terminal.Read(buf)
		if err != nil {
			return fmt.Errorf("the picker never showed %q: %w\n%s", want, err, screen)
		}
		_, _ = screen.Write(buf[:n])
		var top strings.Builder
		for x := range screen.Width() {
			top.WriteString(screen.CellAt(x, 0).Content)
		}
		if strings.Contains(top.String(), want) {
			return nil
		}
	}
}
