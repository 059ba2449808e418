package waitlist

import (
	"os"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/proc"
)

// A session's file may not show what became of its stopped turn: it could not be written, it is a copy, or a sync tool
// has put an earlier version back. So a turn that has run, or whose end could not be saved, gets an empty file,
// which even a full disk takes.

const (
	turnsFolder = "turns"
	// marksKept is longer than any wait stands.
	marksKept = 60 * 24 * time.Hour
)

func markPath(session, failureID string) string {
	state, _ := appdir.StatePath()
	return filepath.Join(state, turnsFolder, proc.Digest(session+" "+failureID))
}

// MarkDealtWith notes that a stopped turn must not run again unasked. If that fails, only the session's file says so.
func MarkDealtWith(session, failureID string) {
	if IsDealtWith(session, failureID) {
		return
	}
	dir, _ := appdir.StateDir(turnsFolder)
	appdir.RemoveOlder(dir, marksKept)
	_ = os.WriteFile(markPath(session, failureID), nil, 0o600)
}

// IsDealtWith reports whether a turn has that mark.
func IsDealtWith(session, failureID string) bool { return exists(markPath(session, failureID)) }
