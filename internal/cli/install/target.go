// Package install puts the extension and its binary where the hosts find them, takes them away again,
// and says how to remove the other extensions that a host has.
package install

import (
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/host"
)

// Name is the name of the package, of its folder and of the command.
const Name = "pi-valet"

// Target is one agent directory of a host.
type Target struct {
	Kind     host.Kind
	AgentDir string
}

// Targets returns the agent directories of each host that is on the PATH or has been used.
// Both hosts can have the same one.
func Targets() []Target {
	var onPath, used []Target
	for _, kind := range host.Kinds() {
		_, missing := host.Command(kind)
		for i, dir := range host.AgentDirs(kind) {
			if missing == nil && (i == 0 || files.Exists(dir)) {
				onPath = append(onPath, Target{kind, dir})
			} else if files.Exists(dir) {
				used = append(used, Target{kind, dir})
			}
		}
	}
	// A directory that PI_CODING_AGENT_DIR names is no sign of a second host.
	for _, target := range used {
		if !slices.ContainsFunc(onPath, func(t Target) bool { return t.AgentDir == target.AgentDir }) {
			onPath = append(onPath, target)
		}
	}
	return onPath
}

// Folder is where Install puts the extension.
func (t Target) Folder() string { return filepath.Join(t.AgentDir, "extensions", Name) }

// Binary is where Install puts the binary.
func (t Target) Binary() string { return filepath.Join(t.Folder(), "bin", ThisPlatform().Executable()) }

// Host is the host's name in prose, with the profile if there is one.
func (t Target) Host() string {
	name := t.Kind.Descriptor().Name
	if profile := host.Profile(t.Kind, t.AgentDir); profile != "" {
		return name + " (profile " + profile + ")"
	}
	return name
}

// Command is the start of a command line that acts on this target.
func (t Target) Command() string {
	if profile := host.Profile(t.Kind, t.AgentDir); profile != "" {
		return string(t.Kind) + " --profile " + program.Quote(profile)
	}
	return string(t.Kind)
}
