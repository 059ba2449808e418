package waitlist

import (
	"errors"
	"io/fs"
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
func MarkDealtWith(session, failureID string) { mark(markPath(session, failureID)) }

// MarkTold notes that the user hears of some stranded turns, and reports whether that is news of any.
func MarkTold(stranded []Entry) (isNews bool) {
	for _, e := range stranded {
		isNews = mark(markPath(e.Session, e.FailureID+" told "+string(e.Ended))) || isNews
	}
	return isNews
}

// mark reports false if the mark was there, be it only since a moment ago.
func mark(path string) bool {
	if exists(path) {
		return false
	}
	dir, _ := appdir.StateDir(turnsFolder)
	appdir.RemoveOlder(dir, marksKept)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		file.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}

// IsDealtWith reports whether a turn has that mark.
func IsDealtWith(session, failureID string) bool { return exists(markPath(session, failureID)) }
