package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
)

// Both hosts read these variables, so they can end up sharing a directory.
const (
	agentDirVar   = "PI_CODING_AGENT_DIR"
	sessionDirVar = "PI_CODING_AGENT_SESSION_DIR"
)

// AgentDir returns the directory where a host started now would keep its settings. It may not exist.
func AgentDir(kind Kind) (string, error) { return kind.Descriptor().dirs.agentDir() }

// AgentDirs returns the active agent directory, then those of the host's other profiles.
func AgentDirs(kind Kind) []string {
	active, _ := AgentDir(kind)
	var dirs []string
	for _, dir := range append([]string{active}, kind.Descriptor().dirs.otherAgentDirs()...) {
		if dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Profile names the host's profile that an agent directory belongs to, or returns "".
func Profile(kind Kind, agentDir string) string { return kind.Descriptor().dirs.profileOf(agentDir) }

func inHome(kind Kind, names ...string) (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot find %s's directory: %w; set it, or %s", kind, err, agentDirVar)
	}
	return under(home, names...), nil
}

// under is filepath.Join for a directory that may be unknown. Then the result is empty too.
func under(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(append([]string{dir}, names...)...)
}

// absolute resolves a path from the environment or the settings, where it may start with ~.
func absolute(path string) (string, error) {
	path, err := appdir.ExpandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
