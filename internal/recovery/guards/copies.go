package guards

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// CopiesBeside finds the files that may be copies of a session, for those who have no listing of all sessions.
func CopiesBeside(file, sessionID string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(file))
	for _, entry := range entries {
		if strings.Contains(entry.Name(), sessionID) && strings.HasSuffix(entry.Name(), ".jsonl") {
			paths = append(paths, filepath.Join(filepath.Dir(file), entry.Name()))
		}
	}
	return paths
}

// rivals says why another file with the session's id, as sync tools leave them, has the better claim to the turn.
func (t Turn) rivals(file string) []string {
	var stoppedIn string
	if t.Place != nil {
		stoppedIn = t.Place.File
	}
	// Without a record, the file that still has the name which its host gave it is the original.
	hasHostsName := func(path string) bool { return strings.HasSuffix(path, t.SessionID+".jsonl") }
	for _, other := range append(slices.Clone(t.Copies), stoppedIn) {
		if other == "" || isSameFile(other, file) || transcript.ReadHeader(other).ID != t.SessionID {
			continue
		}
		if !isSameFile(stoppedIn, file) && (other == stoppedIn || hasHostsName(other) || !hasHostsName(file)) {
			return []string{"this file may be a copy of " + index.ShortPath(other)}
		}
		if read, err := transcript.ReadFile(other); err == nil && read.Conversation.WentOnFrom(t.FailureID) {
			return []string{"it has been run in a copy of the session, " + index.ShortPath(other)}
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return os.SameFile(one, other)
}
