package index

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/git"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Quota is the state of a session whose last turn failed on a quota window.
const Quota transcript.State = "quota"

// Session describes a session file. Name, FirstMessage, LastRequest and Excerpt are safe to show: one line each,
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
	// Size is the length of the file in bytes.
	Size  int64
	State transcript.State
	// LastStepAt is the time of the last message.
	LastStepAt time.Time
	// FailedAt is when the last turn failed, if it did.
	FailedAt time.Time
	// ResetAt is the reset that the saved wait knows or the error states, without slack.
	ResetAt time.Time
	// Wait is the last record for the failed turn, which may have ended or come from a fork's parent. Only the file has its conditions.
	Wait  *record.Wait
	Queue Queue
	// CarriedOn means that another branch has work that is newer than the failed turn.
	CarriedOn bool
	// Copies are the other files with its id, as sync tools leave them. Only a listing finds them.
	Copies []string
	// Open means that a running host holds the session's lease, or that we cannot tell.
	Open bool
	// Pinned sessions come first in the picker and in a terminal's list.
	Pinned bool
	// Subagent means that an agent started the session, and not a person.
	Subagent bool
	// Parent is the path or the id of the session that this one was forked from.
	Parent string
	// LastRequest is known only for a fork.
	LastRequest string
	// HasTitleSlot means that the file has the line in which OMP keeps a name.
	HasTitleSlot bool
	// Excerpt shows what a search matched.
	Excerpt string

	opening     string
	topic       string
	wordsInName int
	worktrees   *git.Worktrees
}

// OpenNow looks at the session's lease again. If that cannot be checked, the session counts as open.
func (s Session) OpenNow() bool {
	holders, err := lease.Open().Holders(s.ID)
	return err != nil || len(holders) > 0
}

// OpenOrClosed is Open as a word.
func (s Session) OpenOrClosed() string {
	if s.Open {
		return "open"
	}
	return "closed"
}

func sessionsOf(readings []reading, warn func(error)) []Session {
	if len(readings) == 0 {
		return nil
	}
	holders, leaseErr := lease.Open().All()
	if leaseErr != nil {
		warn(fmt.Errorf("cannot tell which sessions are open, so all count as open: %w", leaseErr))
	}
	pinned, err := pins.read()
	if err != nil {
		warn(err)
	}
	// Sessions are large, so they are sorted before they are made.
	slices.SortFunc(readings, newestFirst)
	sessions := make([]Session, len(readings))
	firstWith := make(map[string]int, len(readings))
	worktrees := &git.Worktrees{Near: make([]string, len(readings))}
	for i, r := range readings {
		sessions[i] = r.session()
		sessions[i].worktrees, worktrees.Near[i] = worktrees, sessions[i].Cwd
		if first, isCopy := firstWith[sessions[i].ID]; isCopy {
			noteCopy(sessions[first : i+1])
		} else {
			firstWith[sessions[i].ID] = i
		}
		sessions[i].Open = leaseErr != nil || len(holders[sessions[i].ID]) > 0
		sessions[i].Pinned = slices.Contains(pinned, sessions[i].ID)
	}
	return sessions
}

// noteCopy makes the last session known to those before it that have its id, and those to it.
func noteCopy(sessions []Session) {
	last := &sessions[len(sessions)-1]
	for i := range sessions[:len(sessions)-1] {
		if s := &sessions[i]; s.ID == last.ID {
			s.Copies, last.Copies = append(s.Copies, last.Path), append(last.Copies, s.Path)
		}
	}
}

// Argument is what a command must be given to mean this session.
func (s Session) Argument() string {
	if len(s.Copies) > 0 {
		return s.Path
	}
	return s.ID
}

func (r reading) session() Session {
	o := &r.record.Outline
	s := Session{
		ID: o.ID, Path: r.path, Cwd: o.Cwd, Name: o.Name, FirstMessage: o.FirstMessage, opening: o.Opening.Words,
		CreatedAt: r.record.createdAt(), UpdatedAt: time.Unix(0, r.record.Stamp.Modified), State: o.LastTurn.State(),
		Parent: o.Parent, LastRequest: o.LastRequest, HasTitleSlot: o.HasSlot, topic: r.record.Topic, Queue: r.record.Queue,
		Excerpt: r.match.excerpt, Size: r.record.Stamp.Size, wordsInName: r.match.wordsInName, Subagent: r.isSubagent(),
	}
	s.Host, s.AgentDir = r.owner(o.OMP)
	if o.LastTurn.LastStep().CutOffEmpty && s.State == transcript.Done {
		s.State = transcript.Unanswered
	}
	s.readStop(o)
	return s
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
