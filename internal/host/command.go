package host

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/pi-valet/pi-valet/internal/base/program"
)

// Command finds a host on the PATH.
func Command(kind Kind) (string, error) {
	path, err := program.Find(string(kind))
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
func NewCmd(kind Kind, agentDir string, args ...string) (*exec.Cmd, error) {
	path, err := Command(kind)
	if err != nil {
		return nil, err
	}
	cmd := program.Command(context.Background(), path, args...)
	cmd.Env = Environ(kind, agentDir)
	return cmd, cmd.Err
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
