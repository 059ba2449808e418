package resume

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// recently is how fresh a failure must be for Last, so that a script does not run some older session's work.
const recently = 10 * time.Minute

// Last returns the closed session that the caller has just seen stop on a quota. The sessions come newest first.
// Lineage is that of the calling process: where several jobs run side by side, it tells which session is its own.
// Only an agent's tool is given a subagent's session.
func Last(sessions []index.Session, lineage []string, now time.Time) (index.Session, error) {
	// distance is how far up the caller's ancestors one must go to meet the session's.
	distance := func(s index.Session) int {
		if s.Wait != nil && now.Sub(s.UpdatedAt) <= recently {
			if i := slices.IndexFunc(lineage, func(token string) bool { return slices.Contains(s.Wait.StartedBy, token) }); i >= 0 {
				return i
			}
		}
		return len(lineage)
	}
	byAgent := isRunByAgent()
	closed := slices.DeleteFunc(slices.Clone(sessions), func(s index.Session) bool {
		mayBeCallers := byAgent && (s.State != index.Quota || distance(s) < len(lineage))
		return s.Open || s.IsSubagentsTurn() && !mayBeCallers
	})
	if len(closed) == 0 {
		return index.Session{}, errors.New("this directory has no closed session of yours. For a subagent's, or one that OMP ran in a temporary folder in place of your home, give its file or id")
	}
	chosen := slices.MinFunc(closed, func(a, b index.Session) int { return distance(a) - distance(b) })
	isOwn := chosen.Wait != nil && len(chosen.Wait.StartedBy) > 0 && slices.Contains(lineage, chosen.Wait.StartedBy[0])
	rivals := []index.Session{chosen}
	for _, other := range closed {
		overlaps := other.CreatedAt.Before(chosen.UpdatedAt) && chosen.CreatedAt.Before(other.UpdatedAt) && now.Sub(other.UpdatedAt) <= recently
		switch isStopped := other.State == index.Quota; {
		case other.Path == chosen.Path || (isStopped && distance(other) > distance(chosen)):
		case overlaps && (isStopped || !isOwn):
			rivals = append(rivals, other)
		case !overlaps && !isStopped && other.UpdatedAt.After(chosen.UpdatedAt):
			return other, notStopped(other)
		}
	}
	switch age := now.Sub(chosen.FailedAt); {
	case chosen.State != index.Quota:
		return chosen, notStopped(chosen)
	case age > recently:
		return chosen, fmt.Errorf("the newest closed session here stopped on a quota %s ago; to resume it all the same: %s", text.Span(age), runner.Command("resume", chosen.ID))
	case len(rivals) > 1:
		return chosen, ambiguous(rivals)
	}
	return chosen, nil
}

// isRunByAgent goes by the variables that extension/started-by.ts does. Lineage cannot tell, since a tool and a `!` command have the same.
func isRunByAgent() bool {
	starter := os.Getenv(protocol.StarterVariable)
	onTerminal := slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) })
	return !onTerminal && (starter == "agent" || starter == "" && os.Getenv("PI_SESSION_ID") != "")
}

func notStopped(s index.Session) error {
	return fmt.Errorf("the newest closed session here, %s, did not stop on a quota: its state is %s", s.ID, s.State)
}

func ambiguous(sessions []index.Session) error {
	var list strings.Builder
	for _, s := range sessions {
		fmt.Fprintf(&list, "\n%s (%s) %s", s.ID, s.State, text.Cut(s.Label(), 60))
	}
	return fmt.Errorf("several sessions ran here at the same time, and which is yours cannot be told; give its id:%s", &list)
}
