// Package pisubagents knows the time limits of the pi-subagents package, which run on while a subagent waits.
// They are the user's to lift, so pi-valet only names them.
package pisubagents

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Package is its name on npm.
const Package = "pi-subagents"

// IsLoaded goes by a command that @tintinweb/pi-subagents, which has no such limits, does not have.
func IsLoaded(commands []protocol.OtherCommand) bool {
	return slices.ContainsFunc(commands, func(c protocol.OtherCommand) bool { return strings.HasPrefix(c.Name, "subagents-stop") })
}

// ConfigFile holds its settings.
func ConfigFile(agentDir string) string {
	return filepath.Join(agentDir, "extensions", "subagent", "config.json")
}

// Timeout is how long after its start a subagent is ended, unless its task or its agent says otherwise.
func Timeout(agentDir string) time.Duration { return setting(agentDir, "timeoutMs", 30*time.Minute) }

// QuietLimit is how long a subagent in the background may be silent before its parent's model is told to look into that.
func QuietLimit(agentDir string) time.Duration {
	return setting(agentDir, "control.needsAttentionAfterMs", time.Minute)
}

func setting(agentDir, key string, otherwise time.Duration) time.Duration {
	// Without a file that can be read, the package has its defaults.
	if ms := gjson.Get(files.Text(ConfigFile(agentDir)), key).Int(); ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return otherwise
}
