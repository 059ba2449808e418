package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Both hosts read these variables, so they can end up sharing a directory.
const (
	agentDirVar   = "PI_CODING_AGENT_DIR"
	sessionDirVar = "PI_CODING_AGENT_SESSION_DIR"
)

// AgentDir returns the directory where a host started now would keep its settings. It may not exist.
func AgentDir(kind Kind) (string, error) {
	if profile := activeProfile(); kind == OMP && profile != "" {
		return homeAgentDir(OMP, profile)
	}
	return baseAgentDir(kind)
}

// AgentDirs returns the active agent directory, and for OMP then those of its other profiles.
func AgentDirs(kind Kind) []string {
	var dirs []string
	add := func(dir string, err error) {
		if err == nil && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	add(AgentDir(kind))
	if kind == OMP {
		add(baseAgentDir(OMP))
		if root, err := configRoot(OMP); err == nil {
			for _, profile := range profilesIn(root) {
				add(homeAgentDir(OMP, profile))
			}
		}
	}
	return dirs
}

// baseAgentDir is the agent directory when no profile is chosen.
func baseAgentDir(kind Kind) (string, error) {
	if dir := os.Getenv(agentDirVar); dir != "" {
		return absolute(dir)
	}
	return homeAgentDir(kind, "")
}

func homeAgentDir(kind Kind, profile string) (string, error) {
	root, err := configRoot(kind)
	if err != nil {
		return "", err
	}
	return filepath.Join(inProfile(root, profile), "agent"), nil
}

func configRoot(kind Kind) (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot find %s's directory: %w; set it, or %s", kind, err, agentDirVar)
	}
	if kind == OMP {
		return filepath.Join(home, cmp.Or(os.Getenv("PI_CONFIG_DIR"), ".omp")), nil
	}
	return filepath.Join(home, ".pi"), nil
}

func inProfile(root, profile string) string {
	if profile == "" {
		return root
	}
	return filepath.Join(root, "profiles", profile)
}

func activeProfile() string {
	profile, set := os.LookupEnv("OMP_PROFILE")
	if !set {
		profile = os.Getenv("PI_PROFILE")
	}
	profile = strings.TrimSpace(profile)
	if profile == "default" || strings.HasPrefix(profile, ".") || strings.ContainsAny(profile, `/\`) {
		return ""
	}
	return profile
}

func profilesIn(root string) []string {
	entries, _ := os.ReadDir(filepath.Join(root, "profiles"))
	var names []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// profileOf returns the OMP profile that an agent directory belongs to, or "".
func profileOf(agentDir string) string {
	profile := filepath.Base(filepath.Dir(agentDir))
	if dir, _ := homeAgentDir(OMP, profile); dir != agentDir {
		return ""
	}
	return profile
}

// absolute resolves a path from the environment or the settings, where it may start with ~.
func absolute(path string) (string, error) {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	return filepath.Abs(path)
}
