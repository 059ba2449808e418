package runner

import (
	"cmp"

	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
)

// list keeps the session's entry current. One that cannot be saved is tried again, and `pi-valet status` meanwhile goes by the session.
func (r *Runner) list() {
	entry := &r.Listed
	if outlook := r.Outlook(); outlook != entry.Outlook {
		r.noteSteps(outlook)
		if entry.Outlook = outlook; outlook.Ended == recovery.NotSaved {
			waitlist.MarkDealtWith(entry.Session, outlook.FailureID)
		}
	}
	entry.Awake = r.KeepsAwake() && entry.IsActive()
	wasNeverListed := entry.Stage == "" && r.saved.Stage == ""
	if *entry != r.saved && !wasNeverListed && entry.Save() == nil {
		r.saved = *entry
	}
}

// noteSteps marks where in the session the wait's work begins and ends, as the outlook is about to change.
func (r *Runner) noteSteps(next recovery.Outlook) {
	switch entry := &r.Listed; {
	case !entry.IsActive() && next.IsActive():
		entry.FirstStepID, entry.LastStepID = next.FailureID, ""
	case !entry.IsActive():
		entry.FirstStepID, entry.LastStepID = next.FailureID, next.FailureID
	case !next.IsActive():
		entry.LastStepID = cmp.Or(r.Mirror.Conversation.LastStep().ID, next.FailureID)
	}
}
