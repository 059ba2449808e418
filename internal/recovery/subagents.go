package recovery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// subagentPoll is how often a parent looks at its subagents' waits while there may be news.
const subagentPoll = 2 * time.Second

// Subagent is a subagent's wait, as its own machine last listed it.
type Subagent struct {
	Session string
	Outlook
	// Awake means that its process keeps the machine from sleeping.
	Awake bool
	// Advice is what the user should know of this wait, in sentences.
	Advice []string
}

// Subagents follows the waits of one session's subagents. Nobody sees their own notices, so the parent speaks for them.
type Subagents struct {
	// cancelCommand is what stops their waits.
	cancelCommand string
	seen          map[string]Outlook
	waiting       []Subagent
	// cancelled is set from the cancelling of a subagent's wait until the next prompt, or until a run succeeds.
	cancelled bool
	// interrupted is set from the cutting off of a subagent's wait until the next run. A host does that just before it leaves a session.
	interrupted bool
	// parentRuns is set during a run, when one may start to wait at any time. StartedAt is when the last run started.
	parentRuns          bool
	startedAt, lookedAt time.Time
	// keptAwake is set once a subagent has kept the machine awake during this run.
	keptAwake bool
	footer    string
	// told has what was said since the first of those that wait now began to.
	told map[string]bool
}

// SubagentActions is what the parent is to do about its subagents.
type SubagentActions struct {
	Effects []protocol.Effect
	// Cancel has the sessions whose waits are to be cancelled, and Forget those to take off the list.
	Cancel, Forget []string
	// CancelOwnWait means that a cancelled subagent's failure has sent the parent into the same limit.
	CancelOwnWait bool
}

// FollowSubagents starts from the list as it is, so that no wait that has ended counts as news. Those that go on have outlasted a reload.
func FollowSubagents(listed []Subagent, cancelCommand string) *Subagents {
	s := &Subagents{cancelCommand: cancelCommand, seen: map[string]Outlook{}}
	for _, child := range listed {
		s.seen[child.Session] = child.Outlook
		if child.IsWaiting() {
			s.waiting = append(s.waiting, child)
		}
	}
	return s
}

// WakeAt is when the next Tick is due. It is zero while there can be no news.
func (s *Subagents) WakeAt() time.Time {
	if !s.parentRuns && len(s.waiting) == 0 {
		return time.Time{}
	}
	return s.lookedAt.Add(subagentPoll)
}

// Step takes one of the parent's events. It calls list only if that could have news.
func (s *Subagents) Step(now time.Time, event Event, list func() []Subagent) (do SubagentActions) {
	failed, isFailure := event.(Failed)
	_, isCancel := event.(Cancel)
	switch {
	case event == Started:
		s.parentRuns, s.interrupted, s.startedAt, s.lookedAt = true, false, now, now
	case event == NewInput:
		s.cancelled = false
	case event == Closed{}:
		s.keptAwake = false
	case event == Tick{}:
		do = s.look(now, list())
	case event == Succeeded, event == Aborted, event == Unfinished, isFailure && !failed.Reopened:
		s.parentRuns, s.keptAwake = false, false
		do = s.look(now, list())
		s.cancelled, do.CancelOwnWait = s.cancelled && event != Succeeded, s.cancelled && isFailure
	}
	if (isCancel || event == Aborted) && len(s.waiting) > 0 {
		for _, child := range s.waiting {
			do.Cancel = append(do.Cancel, child.Session)
		}
		if isCancel {
			do.Effects = append(do.Effects, protocol.Notify{Level: "info", Code: "subagents cancelled", Text: "The subagents' waits are cancelled, so they will fail."})
		}
	}
	return do
}

func (s *Subagents) look(now time.Time, listed []Subagent) (do SubagentActions) {
	tell := func(code, message string) {
		do.Effects = append(do.Effects, protocol.Notify{Level: "warning", Code: code, Text: message}, protocol.Alert{Code: code, Text: message})
	}
	s.waiting, s.lookedAt = nil, now
	for _, child := range listed {
		before := s.seen[child.Session]
		s.seen[child.Session], s.keptAwake = child.Outlook, s.keptAwake || (child.Awake && child.IsActive())
		if child.LastSwitch != before.LastSwitch {
			do.Effects = append(do.Effects, protocol.Notify{Level: "warning", Code: "subagent switched", Text: "In a subagent: " + text.Line(child.LastSwitch)})
		}
		switch justEnded := !child.EndedAt.Equal(before.EndedAt); {
		case child.IsWaiting():
			s.waiting = append(s.waiting, child)
		case child.Ended == Interrupted:
			// `pi-valet status` shows it until the parent's next run.
			if s.interrupted = s.interrupted || justEnded; !child.EndedAt.After(s.startedAt) {
				do.Forget = append(do.Forget, child.Session)
			}
		case justEnded && child.Ended == Cancelled:
			s.cancelled = true
		case justEnded && child.Ended.NeedsUser():
			tell("subagent gave up", "A subagent's wait has ended. "+text.Line(child.Note))
		}
	}
	footer := ""
	if len(s.waiting) > 0 {
		footer = fmt.Sprintf("quota: %s waiting, first resumes %s", text.Count(len(s.waiting), "subagent"), s.first().When(now))
	} else {
		s.told = nil
	}
	if news := s.news(now); news != "" {
		tell("subagent waits", news)
		do.Effects = append(do.Effects, protocol.SaveQueue{})
	}
	if footer != s.footer {
		s.footer = footer
		do.Effects = append(do.Effects, protocol.Footer{Key: "subagents", Text: footer})
	}
	return do
}

// news tells of the waits once, and gives each piece of advice once.
func (s *Subagents) news(now time.Time) string {
	var sentences []string
	for _, child := range s.waiting {
		if child.Checking {
			continue
		}
		if s.told == nil {
			s.told, sentences = map[string]bool{}, []string{s.Describe(now), s.cancelCommand + " stops that."}
		}
		for _, advice := range child.Advice {
			if !s.told[advice] {
				s.told[advice], sentences = true, append(sentences, advice)
			}
		}
	}
	return strings.Join(sentences, " ")
}

// WantsAwake reports whether the parent's run goes on from a subagent's wait. That wait covers only the subagent's own work.
func (s *Subagents) WantsAwake() bool { return s.parentRuns && s.keptAwake }

// LeftUnfinished reports whether leaving the session now leaves a subagent's task undone.
func (s *Subagents) LeftUnfinished() bool { return len(s.waiting) > 0 || s.interrupted }

func (s *Subagents) first() Subagent {
	known := slices.DeleteFunc(slices.Clone(s.waiting), func(child Subagent) bool { return child.Checking })
	if len(known) == 0 {
		return s.waiting[0]
	}
	return slices.MinFunc(known, func(a, b Subagent) int { return a.ResumeAt.Compare(b.ResumeAt) })
}

// Describe is a line on those that wait. It is empty if none does.
func (s *Subagents) Describe(now time.Time) string {
	switch n := len(s.waiting); n {
	case 0:
		return ""
	case 1:
		return "A subagent has hit a usage limit, and resumes " + s.first().When(now) + "."
	default:
		return fmt.Sprintf("%d subagents have hit a usage limit. The first resumes %s.", n, s.first().When(now))
	}
}
