// Package program starts every outside program, so that what Windows needs is done in one place.
package program

import (
	"context"
	"os/exec"
	"syscall"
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

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
