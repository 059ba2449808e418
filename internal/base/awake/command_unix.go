//go:build unix

package awake

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

func acquire(patience time.Duration) (lock, error) { return acquireOn(runtime.GOOS, patience) }

func acquireOn(goos string, patience time.Duration) (lock, error) {
	if goos == "darwin" {
		return run(patience, "caffeinate", "-i")
	}
	// A lock on "sleep" would also keep the user from suspending the machine, or ask them for a password to do so.
	const noPassword = "--no-ask-password"
	args := []string{noPassword, "--what=idle", "--who=pi-valet", "--why=A stopped turn is about to resume"}
	held, err := run(patience, "systemd-inhibit", args...)
	if err != nil && strings.Contains(err.Error(), noPassword) {
		// A release that lacks the flag never asks.
		return run(patience, "systemd-inhibit", args[1:]...)
	}
	return held, err
}

// command holds a lock for as long as the cat that it runs, and that ends when our end of its input closes.
type command struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// run returns once cat has echoed a line, which shows that the lock was granted, or the command has outlasted our patience.
func run(patience time.Duration, name string, args ...string) (lock, error) {
	cmd := program.Command(context.Background(), name, append(args, "cat")...)
	if cmd.Err != nil {
		return nil, fmt.Errorf("%s is not on the PATH", name)
	}
	var complaint bytes.Buffer
	c, granted := command{cmd, make(chan struct{})}, make(signal, 1)
	// In a session of its own it has no terminal to ask on, and Ctrl-C does not reach it.
	program.Detach(cmd)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", granted, &complaint, time.Second
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(input, "\n")
	go func() {
		_ = cmd.Wait()
		close(c.exited)
	}()
	select {
	case <-c.exited:
		return nil, fmt.Errorf("%s failed (%s)", name, cmp.Or(text.Cut(text.Line(complaint.String()), 200), cmd.ProcessState.String()))
	case <-granted:
	case <-time.After(patience):
	}
	return c, nil
}

// signal is a writer that only tells that it was written to.
type signal chan struct{}

func (s signal) Write(data []byte) (int, error) {
	select {
	case s <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (c command) release() {
	if c.isHeld() {
		program.KillTree(c.cmd)
		<-c.exited
	}
}

func (c command) isHeld() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}
