package program

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/windows"
)

// Find returns the path of a program. It never looks in the current directory for a bare name, as exec.LookPath does,
// and it passes over the kinds of file in PATHEXT that only a shell can open, such as a pi.js.
func Find(name string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, extension := range []string{".com", ".exe", ".bat", ".cmd"} {
			path := filepath.Join(dir, name)
			if !strings.EqualFold(filepath.Ext(name), extension) {
				path += extension
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() && filepath.IsAbs(dir) {
				return path, nil
			}
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// Shell prepares a command line of the user's, such as PAGER holds, for the system's shell.
func Shell(ctx context.Context, line string) *exec.Cmd {
	cmd := Command(ctx, systemProgram("cmd.exe"))
	attributes(cmd).CmdLine = `cmd.exe /d /s /c "` + line + `"`
	// As with Find, a program in the current directory must not stand in for the one on the PATH.
	cmd.Env = append(os.Environ(), "NoDefaultCurrentDirectoryInExePath=1")
	return cmd
}

func adapt(cmd *exec.Cmd) {
	// The engine has no console, so each program that it starts would open a window.
	if _, err := windows.GetConsoleCP(); err != nil {
		attributes(cmd).CreationFlags |= windows.CREATE_NO_WINDOW
	}
	if isBatchFile(cmd.Path) {
		attributes(cmd).CmdLine, cmd.Err = batchCommandLine(filepath.FromSlash(cmd.Path), cmd.Args[1:])
		cmd.Path = systemProgram("cmd.exe")
	}
}

func isBatchFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

func systemProgram(name string) string {
	return filepath.Join(os.Getenv("SystemRoot"), "System32", name)
}

// Harmless returns text from a model or a user in a form that a script cannot run by mistake.
func Harmless(script, text string) string {
	if path, _ := Find(script); isBatchFile(path) {
		return withoutBatchSyntax(text)
	}
	return text
}

// OwnGroup keeps the terminal's Ctrl-C from a command that is about to start.
func OwnGroup(cmd *exec.Cmd) { attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP }

// Detach has a command that is about to start outlive this process and its console.
func Detach(cmd *exec.Cmd) {
	attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	if CanDetach() {
		attributes(cmd).CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
}

// CanDetach is false if the system may end even a detached command together with this login.
// That is so in a job that lets no process leave, which shows by trying.
var CanDetach = sync.OnceValue(func() bool {
	probe := Command(context.Background(), systemProgram("cmd.exe"), "/d", "/c", "exit")
	attributes(probe).CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	return !errors.Is(probe.Run(), windows.ERROR_ACCESS_DENIED)
})

// KillTree ends a command and what it has started. They may have ended already.
func KillTree(cmd *exec.Cmd) {
	_ = Command(context.Background(), systemProgram("taskkill.exe"), "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	_ = cmd.Process.Kill()
}
