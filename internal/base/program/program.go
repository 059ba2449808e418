// Package program starts every outside program, so that what Windows needs is done in one place.
package program

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Command prepares a program, given by its path or by its name on the PATH. Each argument reaches it as text.
// As with exec.Command, what keeps it from starting is in the result's Err.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, err := Find(name)
	if err != nil {
		return &exec.Cmd{Path: name, Err: err}
	}
	cmd := exec.CommandContext(ctx, path, args...)
	adapt(cmd)
	return cmd
}

// Output runs a command and returns what it prints on both streams. At the time limit, or when ctx ends, it ends the
// command with all that it has started.
func Output(ctx context.Context, cmd *exec.Cmd, limit time.Duration) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %v", limit))
	defer cancel()
	var output strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	OwnGroup(cmd)
	if err := cmd.Start(); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { KillTree(cmd) })()
	err := cmd.Wait()
	return output.String(), cmp.Or(context.Cause(ctx), err)
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
