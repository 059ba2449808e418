package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Row is a session, and what there is to say of its wait.
type Row struct {
	index.Session
	Text string
	// Command is what the user can run about it, if anything.
	Command []string
	Listed  waitlist.Entry
}

// Overview sorts the waits of the last day by what they ask of the user.
type Overview struct {
	WillResume, NeedsYou, Ended []Row
}

// NewOverview takes all sessions, and those of them that Waiting has returned.
func NewOverview(sessions []index.Session, waiting []Wait, now time.Time) (o Overview) {
	byID, isWaiting := map[string]index.Session{}, map[string]bool{}
	for _, s := range slices.Backward(sessions) {
		byID[s.ID] = s
	}
	for _, w := range waiting {
		if isWaiting[w.ID] = true; w.Watched {
			o.WillResume = append(o.WillResume, Row{Session: w.Session, Text: w.when(now), Listed: w.Listed})
		} else {
			o.NeedsYou = append(o.NeedsYou, w.whyNot(now))
		}
	}
	entries := waitlist.Read(now)
	latest := latestEntries(entries)
	for _, entry := range entries {
		s, known := byID[cmp.Or(entry.Parent, entry.Session)]
		row := Row{Session: s, Listed: entry}
		switch {
		case !known || isWaiting[entry.Session] || latest[entry.Session] != entry:
		case entry.Parent != "" && entry.IsWaiting():
			row.Text = "a subagent, " + entry.When(now)
			o.WillResume = append(o.WillResume, row)
		case entry.Parent != "" && entry.Stage == recovery.Over && entry.Ended != recovery.Interrupted:
			row.Text = "a subagent: " + howItWent(s, entry, now)
			o.Ended = append(o.Ended, row)
		case entry.Parent != "":
			listed := slices.ContainsFunc(o.NeedsYou, func(r Row) bool { return r.ID == s.ID })
			if entry.Ended == recovery.Interrupted && !listed && !s.LastStepAt.After(entry.EndedAt.Add(time.Minute)) {
				row.Text, row.Command = recovery.SubagentCutOff, openCommand(s)
				row.Listed.Note = row.Text
				o.NeedsYou = append(o.NeedsYou, row)
			}
		case entry.Stage != recovery.Over:
			row.Text = entry.When(now)
			o.WillResume = append(o.WillResume, row)
		case entry.Ended.NeedsUser() && !wentOnSince(s, entry):
			row.Text, row.Command = entry.Note, openCommand(s)
			o.NeedsYou = append(o.NeedsYou, row)
		default:
			row.Text = howItWent(s, entry, now)
			o.Ended = append(o.Ended, row)
		}
	}
	return o
}

// wentOnSince reports whether the task no longer stands where the wait left it.
func wentOnSince(s index.Session, entry waitlist.Entry) bool {
	return s.State == transcript.Done || (entry.Ended != recovery.Interrupted && s.FailedAt.After(entry.EndedAt))
}

func openCommand(s index.Session) []string {
	if s.Open {
		return nil
	}
	return []string{"open", s.ID}
}

func (w Wait) when(now time.Time) string {
	if w.Listed.Stage == recovery.WillResume {
		return w.Listed.When(now)
	}
	return recovery.Outlook{ResumeAt: w.ResumeAt, Note: "when a check shows that the quota is back"}.When(now)
}

// whyNot recommends `resume` only where that would not refuse at once.
func (w Wait) whyNot(now time.Time) Row {
	row := Row{Session: w.Session, Listed: w.Listed, Command: openCommand(w.Session)}
	gaveUp := w.Listed.Ended == recovery.GivenUp && w.Listed.EndedAt.After(w.FailedAt)
	switch {
	case w.Listed.Stage == recovery.HeldBack:
		row.Text = w.Listed.Note
	case gaveUp:
		// The cause may have been mended since.
		row.Text = "At " + text.Clock(w.Listed.EndedAt, now) + ": " + w.Listed.Note
	case w.Open:
		row.Text = "It is open, but nothing there will resume it. /quota-resume status in it says more."
	default:
		if err := resume.Check(w.Session, nil); err != nil {
			row.Text = "Closed, and it cannot be resumed from here as it is: " + text.Line(err.Error()) + "."
			break
		}
		row.Text, row.Command = "Closed; it can resume "+w.when(now)+".", []string{"resume", w.ID}
	}
	return row
}

func howItWent(s index.Session, entry waitlist.Entry, now time.Time) string {
	how := string(entry.Ended)
	switch {
	case entry.Ended == recovery.Succeeded:
		how = "finished"
	case entry.Ended == recovery.Aborted && entry.Parent != "":
		// OMP may abort a subagent that has handed in its result, so this is no sign of trouble.
		how = "ended"
	case entry.Ended == recovery.Interrupted && s.State == transcript.Done:
		how = "finished since"
	case entry.Ended == recovery.NewInput || entry.Ended == recovery.OtherModel:
		how = "ended by " + how
	}
	how = text.Clock(entry.EndedAt, now) + " " + how
	if entry.ResumedAt.IsZero() {
		return how
	}
	return text.Clock(entry.ResumedAt, now) + " resumed, " + how
}
