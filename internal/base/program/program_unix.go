//go:build !windows

package program

import (
	"context"
	"os/exec"
	"syscall"
)

// Find returns the path of a program. It never looks in the current directory for a bare name.
func Find(name string) (string, error) { return exec.LookPath(name) }

// Shell prepares a command line of the user's, such as PAGER holds, for the system's shell.
func Shell(ctx context.Context, line string) *exec.Cmd { return Command(ctx, "sh", "-c", line) }

func adapt(*exec.Cmd) {}

// Harmless returns text from a model or a user in a form that a script cannot run by mistake.
func Harmless(_, text string) string { return text }

// OwnGroup keeps the terminal's Ctrl-C from a command that is about to start, and lets KillTree find its children.
func OwnGroup(cmd *exec.Cmd) { attributes(cmd).Setpgid = true }

// Detach has a command that is about to start outlive this process and its terminal.
func Detach(cmd *exec.Cmd) { attributes(cmd).Setsid = true }

// CanDetach is false if the system may end even a detached command together with this login.
func CanDetach() bool { return true }

// KillTree ends a command in a group of its own, and what it has started. They may have ended already.
func KillTree(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
