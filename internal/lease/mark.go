package lease

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Mark is a note from one process to the others that have loaded a session: the file is ahead of them.
type Mark string

// The marks.
const (
	// RanHeadless is left when a headless host has ended. One that was loading the session then had no lease yet.
	RanHeadless Mark = "headless"
	// RanElsewhere is left when a second opener starts a run.
	RanElsewhere Mark = "elsewhere"
)

const markLife = time.Hour

// Leave sets a mark's time to now. A store that cannot take it has no leases either.
func (s *Store) Leave(mark Mark, sessionID string) {
	if s.err == nil {
		_ = os.WriteFile(s.markPath(mark, sessionID), nil, 0o600)
	}
}

// LeftAt is when a mark was last left. It is zero if that was never, and may be if it was long ago.
func (s *Store) LeftAt(mark Mark, sessionID string) time.Time {
	if info, err := os.Stat(s.markPath(mark, sessionID)); s.err == nil && err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func (s *Store) markPath(mark Mark, sessionID string) string {
	return filepath.Join(s.dir, digest(sessionID)+"-"+string(mark)+".mark")
}

func (s *Store) sweepMarks() {
	names, _ := fs.Glob(os.DirFS(s.dir), "*.mark")
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(s.dir, name)); err == nil && time.Since(info.ModTime()) > markLife {
			os.Remove(filepath.Join(s.dir, name))
		}
	}
}
