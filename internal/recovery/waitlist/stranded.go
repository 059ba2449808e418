package waitlist

import (
	"os"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/recovery"
)

// Stranded returns the entries of the stopped turns that nothing watches, and of the unattended ones that need the
// user. It reads no session. Those that isOpen names are left to their hosts.
func Stranded(now time.Time, isOpen func(sessionID string) bool) []Entry {
	entries := Read(now)
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		needsUser := e.Ended == recovery.Interrupted || (e.Unattended && e.Ended.NeedsUser())
		if (e.Stage != recovery.Left && !needsUser) || e.Parent != "" || e.ByAgent || e.Seen || e.isOutdatedBy(entries) {
			return true
		}
		// Work in a host without the extension shows only in the file's time. That of a killed process's end is not known.
		file, err := os.Stat(e.File)
		return err != nil || (!e.wasKilled && file.ModTime().After(e.EndedAt.Add(time.Minute))) || isOpen(e.Session)
	})
}

// isOutdatedBy reports whether another process has the session's wait now, or has had it since.
func (e Entry) isOutdatedBy(entries []Entry) bool {
	return slices.ContainsFunc(entries, func(other Entry) bool {
		return other.Session == e.Session && other.File == e.File && other.Parent == "" && (other.IsActive() || other.EndedAt.After(e.EndedAt))
	})
}

// Opened notes that a host has a session, so that its earlier stops are no longer news.
func Opened(sessionID string) {
	for _, e := range Read(time.Now()) {
		if e.Session == sessionID && e.Stage == recovery.Left {
			e.Remove()
		} else if e.Session == sessionID && e.Ended.NeedsUser() {
			e.Seen = true
			// If that fails, the next host says once too often that the turn is stranded.
			_ = e.Save()
		}
	}
}
