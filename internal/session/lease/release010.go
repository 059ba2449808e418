package lease

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
)

// Note tells a host that runs release 0.1.0 that a session's file is ahead of it. That release does not look at the
// file, but at the time of an empty one beside the leases. We leave these notes and never read them.
type Note string

// The notes that release 0.1.0 knows.
const (
	HeadlessRunEnded Note = "headless"
	RunStarted       Note = "elsewhere"
)

const noteLife = time.Hour

// NoteFor010 sets a note's time to now. A store that cannot take it has no leases either.
func (s *Store) NoteFor010(note Note, sessionID string) {
	if s.err == nil {
		_ = os.WriteFile(filepath.Join(s.dir, proc.Digest(sessionID)+"-"+string(note)+".mark"), nil, 0o600)
	}
}

func (s *Store) removeOldNotes() {
	names, _ := fs.Glob(os.DirFS(s.dir), "*.mark")
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(s.dir, name)); err == nil && time.Since(info.ModTime()) > noteLife {
			os.Remove(filepath.Join(s.dir, name))
		}
	}
}
