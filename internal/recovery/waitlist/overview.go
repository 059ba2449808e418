package waitlist

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Row is a session, and what there is to say of its wait.
type Row struct {
	index.Session
	Text string
	// Command is what the user can run about it, if anything.
	Command []string
	Listed  Entry
}

// Overview sorts the waits of the last day by what they ask of the user.
type Overview struct {
	WillResume, NeedsYou, Ended []Row
}

// Overview is given resume's own check, so that it recommends that command only where it would not refuse at once.
func (l List) Overview(checkResume func(index.Session) error) (o Overview) {
	waits := map[string]bool{}
	for _, w := range l.Waiting() {
		if waits[w.ID+w.Path] = true; w.Watched {
			o.WillResume = append(o.WillResume, Row{Session: w.Session, Text: w.Listed.When(l.now), Listed: w.Listed})
		} else {
			o.NeedsYou = append(o.NeedsYou, w.whyNot(l.now, checkResume))
		}
	}
	var rows []Row
	for _, s := range l.Sessions {
		if l.latest(s).Stage == "" && !waits[s.ID+s.Path] && hasUnrunPrompts(s, l.now) {
			// The wait has left the list, or its process was ended between two prompts.
			over := recovery.Outlook{Stage: recovery.Over, Ended: recovery.Unfinished, EndedAt: s.Queue.SavedAt}
			rows = append(rows, Row{Session: s, Listed: Entry{Outlook: over}})
		}
		for _, entry := range l.entriesOf(s) {
			if entry.Parent != "" || (entry == l.latest(s) && !waits[s.ID+s.Path]) {
				rows = append(rows, Row{Session: s, Listed: entry})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Or(a.Listed.EndedAt, l.now).Compare(cmp.Or(b.Listed.EndedAt, l.now)) })
	for _, row := range rows {
		o.add(row, l.now)
	}
	return o
}

func (o *Overview) add(row Row, now time.Time) {
	s, entry := row.Session, row.Listed
	switch isSubagent := entry.Parent != ""; {
	case isSubagent && entry.IsWaiting():
		row.Text = "a subagent, " + entry.When(now)
		o.WillResume = append(o.WillResume, row)
	case isSubagent && entry.Stage == recovery.Over && entry.Ended != recovery.Interrupted:
		row.Text = "a subagent: " + howItWent(s, entry, now)
		o.Ended = append(o.Ended, row)
	case isSubagent:
		listed := slices.ContainsFunc(o.NeedsYou, func(r Row) bool { return r.ID == s.ID })
		if entry.Ended == recovery.Interrupted && !listed && !hasLaterStep(s, entry) {
			row.Text, row.Command, row.Listed.Note = recovery.SubagentCutOff, openCommand(s), recovery.SubagentCutOff
			o.NeedsYou = append(o.NeedsYou, row)
		}
	case entry.Stage != recovery.Over:
		row.Text = entry.When(now)
		o.WillResume = append(o.WillResume, row)
	case entry.Ended.NeedsUser() && !wentOnSince(s, entry) && !s.IsSubagentsTurn():
		row.Text, row.Command = cmp.Or(entry.Note, "Its wait has ended."), openCommand(s)
		o.NeedsYou = append(o.NeedsYou, row)
	case hasUnrunPrompts(s, now):
		row.Text, row.Command = howItWent(s, entry, now)+".", openCommand(s)
		o.NeedsYou = append(o.NeedsYou, row)
	default:
		row.Text = howItWent(s, entry, now)
		o.Ended = append(o.Ended, row)
	}
}

// Queued counts the prompts that are behind the row's turn, or were.
func (r Row) Queued() int {
	switch {
	case r.Listed.Parent != "" && r.Open:
		return 0
	case r.Listed.Parent == "" && r.Listed.Stage != "" && r.Listed.Stage != recovery.Over:
		return r.Listed.Queued
	}
	return len(r.Queue.Prompts)
}

// Unrun returns the start of each prompt that has not run.
func (r Row) Unrun() []string { return r.Queue.Prompts[:min(len(r.Queue.Prompts), r.Queued())] }

func hasUnrunPrompts(s index.Session, now time.Time) bool {
	// Those of an open session are in its host's queue, unless they went back to the editor.
	return len(s.Queue.Prompts) > 0 && (s.Queue.Returned || !s.Open) && !record.Stale(s.Queue.SavedAt, s.UpdatedAt, now)
}

// wentOnSince reports whether the task no longer stands where the wait left it.
func wentOnSince(s index.Session, entry Entry) bool {
	return s.State == transcript.Done || hasLaterStep(s, entry) || (entry.Ended != recovery.Interrupted && s.FailedAt.After(entry.EndedAt))
}

// hasLaterStep allows for what a host writes as it aborts a run.
func hasLaterStep(s index.Session, entry Entry) bool {
	return s.LastStepAt.After(entry.EndedAt.Add(time.Minute))
}

func openCommand(s index.Session) []string {
	if s.Open {
		return nil
	}
	return []string{"open", s.Argument()}
}

func (w Wait) whyNot(now time.Time, checkResume func(index.Session) error) Row {
	row := Row{Session: w.Session, Listed: w.Listed, Command: openCommand(w.Session)}
	gaveUp := w.Listed.Ended == recovery.GivenUp && w.Listed.EndedAt.After(w.FailedAt)
	switch {
	case w.Listed.Stage == recovery.Held:
		row.Text = w.Listed.Note
	case gaveUp:
		// The cause may have been mended since.
		row.Text = "At " + text.Clock(w.Listed.EndedAt, now) + ": " + w.Listed.Note
	case w.Open:
		row.Text = "It is open, but nothing there will resume it. /quota-resume status in it says more."
	default:
		err := checkResume(w.Session)
		if held, isHeld := errors.AsType[recovery.HeldError](err); isHeld {
			row.Text = string(held)
			break
		} else if err != nil {
			row.Text = "Closed, and it cannot be resumed from here as it is: " + text.Line(err.Error()) + "."
			break
		}
		when := recovery.Outlook{ResumeAt: w.ResumeAt, Note: "when a check shows that the quota is back"}.When(now)
		row.Text, row.Command = "Closed; it can resume "+when+".", []string{"resume", w.Argument()}
	}
	return row
}

func howItWent(s index.Session, entry Entry, now time.Time) string {
	if entry.Ended == recovery.Interrupted && s.State == transcript.Done {
		entry.Ended = "finished since"
	}
	return entry.HowItWent(now)
}

// HowItWent gives the times and the outcome of a wait that is over.
func (e Entry) HowItWent(now time.Time) string {
	how := string(e.Ended)
	switch {
	case e.Ended == recovery.Succeeded:
		how = "finished"
	case e.Ended == recovery.Aborted && e.Parent != "":
		// OMP may abort a subagent that has handed in its result, so this is no sign of trouble.
		how = "ended"
	case e.Ended == recovery.OtherError:
		how = "failed for another reason"
	case e.Ended == recovery.NewInput || e.Ended == recovery.OtherModel:
		how = "ended by " + how
	}
	how = text.Clock(e.EndedAt, now) + " " + how
	if e.ResumedAt.IsZero() {
		return how
	}
	return text.Clock(e.ResumedAt, now) + " resumed, " + how
}
