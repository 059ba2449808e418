package index

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Scope says which folders are read. Those of subagents can hold many times the files of the rest.
type Scope bool

// The scopes. A subagent's file that lies among the user's, or was remembered, is in both.
const (
	ProjectFolders  Scope = false
	SubagentFolders Scope = true
)

// holdsSubagents reports whether a folder is named after a session, even one that is gone.
func holdsSubagents(folder string) bool {
	return hasHostsName(folder) || transcript.ReadHeader(folder+extension).ID != ""
}

// hasHostsName reports whether a path ends in a time and an id, as the hosts name a new session.
func hasHostsName(path string) bool {
	const layout = "2006-01-02T15-04-05"
	started, _, hasID := strings.Cut(filepath.Base(path), "Z_")
	if !hasID || len(started) < len(layout) {
		return false
	}
	_, err := time.Parse(layout, started[:len(layout)])
	return err == nil
}

// subagentFolderOf returns the nearest folder around a file that is named after a session, or "".
func subagentFolderOf(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if holdsSubagents(dir) {
			return dir
		}
	}
	return ""
}

// filesBelow lists what may be a session at any depth. Tools keep their output there too, so nothing in it is warned of.
func filesBelow(folder string) (paths []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, extension) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func (r reading) isSubagent() bool {
	o := &r.record.Outline
	if o.Subagent || !r.nested {
		return o.Subagent
	}
	// A host puts the user's fork beside its original, which it names by path or by id. A subagent's parent is in another folder.
	parentDir := filepath.Dir(o.Parent)
	isUsersFork := o.Parent != "" && hasHostsName(r.path) && (parentDir == "." || IsSameDir(parentDir, filepath.Dir(r.path)))
	return !isUsersFork
}

// IsSubagentsTurn reports whether an agent started the last turn. A tool can do so in the user's session too.
func (s Session) IsSubagentsTurn() bool { return s.Subagent || s.Wait != nil && s.Wait.Subagent }

// nestedWithID returns the sessions in subagents' folders whose id starts with a prefix. It leaves the cache alone.
func nestedWithID(prefix string) (found []Session) {
	// A word that is to be searched for must not cost a look at every file.
	if strings.Trim(strings.ToLower(prefix), "0123456789abcdef-") != "" {
		return nil
	}
	for _, l := range discover(SubagentFolders, ignore) {
		if l.nested && startsWith(transcript.ReadHeader(l.path).ID, prefix) {
			if s, err := resolveFile(l.path); err == nil {
				found = append(found, s)
			}
		}
	}
	return found
}
