// Package host knows where Pi and Oh My Pi (OMP) keep things, and how they are started.
package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Kind is a host, spelt as its command.
type Kind string

// The hosts.
const (
	Pi  Kind = "pi"
	OMP Kind = "omp"
)

// Command finds a host on the PATH.
func Command(kind Kind) (string, error) {
	path, err := exec.LookPath(string(kind))
	if err != nil {
		install := "npm install -g @earendil-works/pi-coding-agent"
		if kind == OMP {
			install = "bun install -g @oh-my-pi/pi-coding-agent"
		}
		return "", fmt.Errorf("cannot find %s: add it to your PATH, or install it with `%s`", kind, install)
	}
	return path, nil
}

// SessionArgs are the arguments that make a host open a session file, given by its absolute path.
func SessionArgs(kind Kind, path string) []string {
	if kind == OMP {
		return []string{"--resume", path}
	}
	return []string{"--session", path}
}

// Environ is this process's environment, changed if need be so that a host uses agentDir.
func Environ(kind Kind, agentDir string) []string {
	env := os.Environ()
	if active, _ := AgentDir(kind); agentDir == "" || agentDir == active {
		return env
	}
	if kind == OMP {
		env = append(env, "OMP_PROFILE="+profileOf(agentDir))
	}
	return append(env, agentDirVar+"="+agentDir)
}

// CachePath is pi-valet's folder in the user's cache directory. It may not exist.
func CachePath() (string, error) {
	base, err := os.UserCacheDir()
	return filepath.Join(base, "pi-valet"), err
}

// CacheDir returns CachePath, having seen that it exists and is private.
func CacheDir() (string, error) {
	dir, err := CachePath()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm()&0o077 == 0 {
		return dir, err
	}
	return dir, os.Chmod(dir, 0o700)
}
