package catalog

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// Quota is the state of a session whose last turn failed on a quota window.
const Quota transcript.State = "quota"

// Session describes a session file. Name, FirstMessage and Excerpt are safe to show: one line each,
// without control sequences or secrets. The other strings are exact.
type Session struct {
	ID        string
	Host      host.Kind
	Path, Cwd string
	// AgentDir holds the settings that apply to the session.
	AgentDir           string
	Name, FirstMessage string
	CreatedAt          time.Time
	// UpdatedAt is the file's modification time.
	UpdatedAt time.Time
	State     transcript.State
	// FailedAt is when the last turn failed, if it did.
	FailedAt time.Time
	// ResetAt is the reset that the saved wait knows or the error states, without slack.
	ResetAt time.Time
	// Wait is the last record for the failed turn, which may have ended or come from a fork's parent.
	Wait *saved.Wait
	// Open means that a running host holds the session's lease, or that we cannot tell.
	Open bool
	// Excerpt shows where Find met the words.
	Excerpt string

	size        int64
	wordsInName int
}

// Waiting reports whether the session's turn resumes if it is open, or is opened now.
func (s Session) Waiting(now time.Time) bool {
	return s.State == Quota && (s.Wait == nil || s.hasOwnWait()) && !saved.Stale(s.FailedAt, s.ResetAt, now)
}

func (s Session) hasOwnWait() bool {
	return s.Wait != nil && s.Wait.Ended == "" && s.Wait.SessionID == s.ID
}

// OpenNow looks at the session's lease again. Doubt counts as open.
func (s Session) OpenNow() bool {
	holders, err := lease.Open().Holders(s.ID)
	return err != nil || len(holders) > 0
}

func sessionsOf(readings []reading, warn func(error)) []Session {
	if len(readings) == 0 {
		return nil
	}
	holders, doubt := lease.Open().All()
	if doubt != nil {
		warn(fmt.Errorf("cannot tell which sessions are open, so all count as open: %w", doubt))
	}
	sessions := make([]Session, len(readings))
	for i, r := range readings {
		sessions[i] = r.session()
		sessions[i].Open = doubt != nil || len(holders[sessions[i].ID]) > 0
	}
	slices.SortFunc(sessions, newestFirst)
	return sessions
}

func (r reading) session() Session {
	o := &r.record.Outline
	s := Session{
		ID: o.ID, Path: r.path, Cwd: o.Cwd, Name: o.Name, FirstMessage: o.FirstMessage,
		CreatedAt: o.CreatedAt, UpdatedAt: time.Unix(0, r.record.Stamp.Modified), State: o.LastTurn.State(),
		Excerpt: r.match.excerpt, size: r.record.Stamp.Size, wordsInName: r.match.wordsInName,
	}
	s.Host, s.AgentDir = r.owner(o.OMP)
	if s.CreatedAt.IsZero() {
		s.CreatedAt = s.UpdatedAt
	}
	failure, failed := o.LastTurn.Failure()
	if !failed {
		return s
	}
	if s.FailedAt = failure.Time; s.FailedAt.IsZero() {
		s.FailedAt = s.UpdatedAt
	}
	cause := quota.Read(quota.Failure{Provider: failure.Provider, Text: failure.Error, At: s.FailedAt.Local()})
	s.ResetAt = cause.ResetAt
	if wait, ok := saved.WaitFor(o.Customs, failure.ID); ok {
		s.Wait = &wait
		if !wait.ResetAt.IsZero() {
			s.ResetAt = wait.ResetAt
		}
	}
	// The engine also saw the response's headers, which the file lacks.
	if cause.Kind == quota.Window || s.hasOwnWait() {
		s.State = Quota
	}
	return s
}

// InDir returns the sessions that were started in a directory, by whatever path.
func InDir(sessions []Session, dir string) []Session {
	here, _ := os.Stat(dir)
	isHere := map[string]bool{dir: true}
	var kept []Session
	for _, s := range sessions {
		if _, known := isHere[s.Cwd]; !known {
			there, err := os.Stat(s.Cwd)
			isHere[s.Cwd] = err == nil && os.SameFile(here, there)
		}
		if isHere[s.Cwd] {
			kept = append(kept, s)
		}
	}
	return kept
}

// ShortIDs maps each id to its shortest prefix, of 8 characters or more, that no other id starts with.
func ShortIDs(sessions []Session) map[string]string {
	ids := make([]string, len(sessions))
	for i, s := range sessions {
		ids[i] = s.ID
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	short := make(map[string]string, len(ids))
	for i, id := range ids {
		short[id] = id
		for n := range id {
			prefix := id[:n]
			if n >= 8 && (i == 0 || !strings.HasPrefix(ids[i-1], prefix)) &&
				(i+1 == len(ids) || !strings.HasPrefix(ids[i+1], prefix)) {
				short[id] = prefix
				break
			}
		}
	}
	return short
}
