package waitlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// List joins the sessions, whose files say whether a wait stands, to the entries, which say who is seeing to it.
type List struct {
	// Sessions has a stand-in for each one that waits and has no file.
	Sessions []index.Session
	// entries are by session, a subagent's under its parent, oldest change first.
	entries map[string][]Entry
	// left has the waits that their processes have left, by session.
	left map[string]Entry
	now  time.Time
}

// Load reads the entries for some sessions.
func Load(sessions []index.Session, now time.Time) List {
	l := List{Sessions: slices.Clip(sessions), entries: map[string][]Entry{}, left: map[string]Entry{}, now: now}
	for _, entry := range Read(now) {
		id := cmp.Or(entry.Parent, entry.Session)
		if entry.Stage == recovery.Left {
			l.left[id] = entry
			continue
		}
		l.entries[id] = append(l.entries[id], entry)
		if entry.IsWaiting() && !slices.ContainsFunc(l.Sessions, func(s index.Session) bool { return s.ID == id }) {
			l.Sessions = append(l.Sessions, index.Session{ID: id, Name: fmt.Sprintf("(not saved) process %d", entry.Process.PID), Open: true})
		}
	}
	return l
}

// entriesOf returns those of a session and its subagents, but not those of its copies.
func (l List) entriesOf(s index.Session) []Entry {
	return slices.DeleteFunc(slices.Clone(l.entries[s.ID]), func(e Entry) bool { return slices.Contains(s.Copies, e.File) })
}

// Active returns the waits and the resumed turns that processes have for a session and its subagents, its own first.
func (l List) Active(s index.Session) []Entry {
	active := slices.DeleteFunc(l.entriesOf(s), func(e Entry) bool { return e.Stage == recovery.Over })
	slices.SortStableFunc(active, func(a, b Entry) int { return strings.Compare(a.Parent, b.Parent) })
	return active
}

// Unfinished returns the sessions that have anything to cancel.
func (l List) Unfinished() []index.Session {
	return slices.DeleteFunc(slices.Clone(l.Sessions), func(s index.Session) bool { return !s.Waiting(l.now) && len(l.Active(s)) == 0 })
}

// Unattended returns the sessions that a `pi-valet resume` or a script is waiting for, or running.
func (l List) Unattended() []index.Session {
	return slices.DeleteFunc(l.Unfinished(), func(s index.Session) bool {
		return !slices.ContainsFunc(l.Active(s), func(e Entry) bool { return e.Unattended || e.Log != "" })
	})
}

// latest is the entry that speaks for a session: an active one, or else the last to end.
func (l List) latest(s index.Session) (latest Entry) {
	for _, e := range l.entriesOf(s) {
		// A suspended process has yet to learn that its wait was cancelled.
		isOutdated := e.IsWaiting() && s.Wait != nil && s.Wait.FailureID == e.FailureID && recovery.Reason(s.Wait.Ended) == recovery.Cancelled
		if e.Parent == "" && !isOutdated {
			latest = e
		}
	}
	return latest
}

// Wait is a session that is stopped on a quota.
type Wait struct {
	index.Session
	// ResumeAt allows for slack, delays and quiet hours. It is zero if no reset is known.
	ResumeAt time.Time
	// Watched means that a running process will resume it.
	Watched bool
	// Listed is what the last process that dealt with the wait has said of it, if anything.
	Listed Entry
}

// Waiting returns the sessions whose waits stand, earliest failure first.
func (l List) Waiting() (waits []Wait) {
	for _, s := range l.Sessions {
		entry := l.latest(s)
		if entry.Stage == recovery.Running || (!entry.IsWaiting() && !s.Waiting(l.now)) {
			continue
		}
		if left, isLeft := l.left[s.ID]; isLeft {
			entry.Log, entry.Reserve = left.Log, left.Reserve
		}
		settings, _ := config.LoadQuota(s.AgentDir)
		at := settings.WithSlack(s.ResetAt)
		if !at.IsZero() {
			at = settings.QuietUntil(at.In(l.now.Location()))
		}
		waits = append(waits, Wait{Session: s, ResumeAt: cmp.Or(entry.ResumeAt, at), Watched: entry.Stage == recovery.WillResume, Listed: entry})
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return a.FailedAt.Compare(b.FailedAt) })
	return waits
}
