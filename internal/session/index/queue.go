package index

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Queue is what a session has saved of the prompts that were queued behind a stopped turn, and have not run.
type Queue struct {
	// Prompts has the start of each, safe to show.
	Prompts []string
	SavedAt time.Time
	// Returned means that they went back to the editor, and so will not run.
	Returned bool
}

// readQueue brings a queue up to date with the entries that were just read.
func readQueue(q Queue, o *transcript.Outline) Queue {
	for i, entry := range o.Customs {
		if saved, ok := record.Last[record.Queue](o.Customs[i:i+1], record.QueueType); ok && saved.SessionID == o.ID {
			q = Queue{Prompts: saved.Prompts(), SavedAt: entry.Time, Returned: saved.Returned}
			for n, prompt := range q.Prompts {
				q.Prompts[n] = Headline(prompt)
			}
		}
	}
	if q.Returned && o.LastRequestAt.After(q.SavedAt) {
		// The user has had them in the editor, and has gone on.
		return Queue{}
	}
	return q
}
