package host

import (
	"path/filepath"
	"strings"
)

// RelocatingArgs are SessionArgs for a session whose directory is gone. With them the host offers to go on in the current one.
//
// Pi always does. OMP does only for a session that it finds by its id; given a file, it goes on there without asking.
func RelocatingArgs(kind Kind, agentDir, path, id string) []string {
	if FindsByID(kind, agentDir, path, id) {
		return SessionArgs(kind, id)
	}
	return SessionArgs(kind, path)
}

// FindsByID reports whether the host is OMP, and its --resume and /resume find a session's file by its id.
func FindsByID(kind Kind, agentDir, path, id string) bool {
	inOwnStore := filepath.Dir(filepath.Dir(path)) == filepath.Join(agentDir, "sessions")
	return kind == OMP && inOwnStore && strings.HasSuffix(path, "Z_"+id+".jsonl") && !strings.HasPrefix(id, "-")
}
