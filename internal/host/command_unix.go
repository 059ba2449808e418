//go:build !windows

package host

import (
	"os/exec"
	"syscall"
)

func newCmd(path string, args []string) (*exec.Cmd, error) { return exec.Command(path, args...), nil }

// Detach keeps the terminal's Ctrl-C from a command that is about to start, and lets KillTree find its children.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// KillTree ends a detached command and what it has started. They may have ended already.
func KillTree(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
