package host

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// Command finds a host on the PATH.
func Command(kind Kind) (string, error) {
	path, err := exec.LookPath(string(kind))
	if err != nil {
		return "", fmt.Errorf("cannot find %s: %s", kind, InstallAdvice(kind))
	}
	return path, nil
}

// InstallAdvice is a clause for someone who does not have the host on the PATH.
func InstallAdvice(kind Kind) string {
	return "add it to your PATH, or install it with `" + kind.Descriptor().InstallCommand + "`"
}

// Installed lists the hosts that are on the PATH.
func Installed() (kinds []Kind) {
	for _, kind := range Kinds() {
		if _, err := Command(kind); err == nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// NewCmd prepares a host to run with an agent directory, or with its active one if that is "".
// Start every host this way: on Windows it is a batch file, whose arguments need quoting of their own.
func NewCmd(kind Kind, agentDir string, args ...string) (*exec.Cmd, error) {
	path, err := Command(kind)
	if err != nil {
		return nil, err
	}
	cmd, err := newCmd(path, args)
	if err == nil {
		cmd.Env = Environ(kind, agentDir)
	}
	return cmd, err
}

// SessionArgs are the arguments that make a host open a session file, given by its absolute path.
func SessionArgs(kind Kind, path string) []string {
	return []string{kind.Descriptor().sessionFlag, path}
}

// Environ is this process's environment, changed if need be so that a host uses agentDir.
func Environ(kind Kind, agentDir string) []string {
	if active, _ := AgentDir(kind); agentDir == "" || agentDir == active {
		return os.Environ()
	}
	return append(os.Environ(), kind.Descriptor().dirs.selecting(agentDir)...)
}

// batchCommandLine is the command line on which cmd.exe runs a batch file that passes its arguments
// on with %*, as npm's do. cmd.exe then reads each argument twice, so each is escaped twice.
func batchCommandLine(path string, args []string) (string, error) {
	special, beforeQuote := regexp.MustCompile(`[\][()%!^"<>&|;,= \t]`), regexp.MustCompile(`(\\*)("|$)`)
	escape := func(s string) string { return special.ReplaceAllString(s, "^$0") }
	words := []string{escape(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("an argument has a line break, which Windows cannot pass to " + path + "; put its text in a file, and give that")
		}
		// The program at the end takes backslashes literally unless a quote follows them.
		quoted := `"` + strings.ReplaceAll(beforeQuote.ReplaceAllString(arg, "$1$1$2"), `"`, `\"`) + `"`
		words = append(words, escape(escape(quoted)))
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
