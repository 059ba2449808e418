package waitlist

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery"
)

// SubagentPoll is how often a parent looks at the list while one of its subagents may be waiting.
const SubagentPoll = 2 * time.Second

// Subagents follows the waits of one session's subagents. Nobody sees their own notices, so the parent speaks for them.
type Subagents struct {
	parent string
	seen   map[string]Entry
}

// News is a subagent's entry, and what has happened since the last look.
type News struct {
	Entry
	// HasNewTime is set when a wait has just got a time at which it resumes, and JustEnded when it has just ended.
	HasNewTime, JustEnded bool
	// SwitchNotice and EndNotice are empty unless there is something to tell the user.
	SwitchNotice, EndNotice string
}

// FollowSubagents starts from the list as it is now, so that nothing earlier counts as news.
func FollowSubagents(parent string) *Subagents {
	s := &Subagents{parent: parent, seen: map[string]Entry{}}
	s.Look(time.Now())
	return s
}

// Look returns all the subagents that are on the list.
func (s *Subagents) Look(now time.Time) (all []News) {
	for _, entry := range Read(now) {
		if entry.Parent == "" || entry.Parent != s.parent {
			continue
		}
		before := s.seen[entry.Session]
		s.seen[entry.Session] = entry
		news := News{
			Entry:      entry,
			HasNewTime: entry.IsWaiting() && !entry.ResumeAt.IsZero() && entry.ResumeAt.Sub(before.ResumeAt).Abs() >= time.Minute,
			JustEnded:  entry.Stage == recovery.Over && !entry.EndedAt.Equal(before.EndedAt),
		}
		if entry.LastSwitch != before.LastSwitch {
			news.SwitchNotice = "In a subagent: " + text.Line(entry.LastSwitch)
		}
		if news.JustEnded && entry.Ended.NeedsUser() && entry.Ended != recovery.Interrupted {
			news.EndNotice = "A subagent's wait has ended. " + text.Line(entry.Note)
		}
		all = append(all, news)
	}
	return all
}
