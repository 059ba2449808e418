package waitlist

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Work is what a session did between its stop and the end of its wait, or has done so far. All of it is safe to show.
type Work struct {
	// Reply is the start of the last reply that had any text.
	Reply string
	// Files are those that a tool for editing has changed, relative to the session's directory if they are in it.
	Files []string
}

var errPastTheEnd = errors.New("the rest came after the wait")

// Work reads the session's file, so that the list holds nothing of a conversation. What cannot be read is left out.
func (r Row) Work() (w Work) {
	entry, hasBegun, hasEnded := r.Listed, false, false
	hasNotRun := entry.IsWaiting() && cmp.Or(entry.FirstStepID, entry.FailureID) == entry.FailureID
	if entry.Stage == "" || hasNotRun || entry.Parent != "" {
		return w
	}
	var edits []transcript.Call
	_ = transcript.Walk(r.Path, func(step transcript.Step) error {
		m := step.Message
		switch {
		case m != nil && (hasEnded || hasBegun && entry.isFollowedBy(*m)):
			return errPastTheEnd
		case !hasBegun:
			hasBegun = m != nil && m.ID == cmp.Or(entry.FirstStepID, entry.FailureID)
		case m != nil && m.Role == transcript.Assistant:
			edits, w.Reply = step.Calls, cmp.Or(m.Text, w.Reply)
		case step.Succeeded != "":
			if i := slices.IndexFunc(edits, func(c transcript.Call) bool { return c.ID == step.Succeeded && c.ChangesFiles() }); i >= 0 {
				w.addFiles(r.Cwd, edits[i].Targets)
			}
		}
		hasEnded = hasEnded || (m != nil && m.ID == entry.LastStepID)
		return nil
	})
	w.Reply = index.ReplyStart(w.Reply)
	return w
}

// isFollowedBy tells the user's next request, for an entry that does not name its last step.
func (e Entry) isFollowedBy(m transcript.Message) bool {
	return e.LastStepID == "" && !e.IsActive() && m.Role == transcript.User && !m.Injected && m.Time.After(e.EndedAt.Add(time.Minute))
}

func (w *Work) addFiles(dir string, paths []string) {
	for _, path := range paths {
		if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
			path = inside
		}
		if path = index.Headline(filepath.Clean(path)); !slices.Contains(w.Files, path) {
			w.Files = append(w.Files, path)
		}
	}
}
