package engine

import (
	"encoding/json"
	"time"

	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// Watcher runs a session's recovery machine against the clock, the settings and the shared ledger.
// The engine and `pi-valet resume` each have one.
type Watcher struct {
	*recovery.Machine
	settings *Settings
	ledger   ledger.Store
}

// NewWatcher returns a watcher with nothing pending.
func NewWatcher(session recovery.Session, settings *Settings) *Watcher {
	return &Watcher{Machine: recovery.New(session), settings: settings}
}

// Handle steps the machine. While nothing is pending, only an event that can start something touches a file.
func (w *Watcher) Handle(event any) []protocol.Effect {
	switch event.(type) {
	case recovery.Failed, recovery.Status, recovery.Check, recovery.Cancel, recovery.Now:
	default:
		if !w.Pending() {
			return nil
		}
	}
	var effects []protocol.Effect
	settings, problems := w.settings.Quota()
	for _, problem := range problems {
		effects = append(effects, protocol.Warning(problem))
	}
	w.ledger.Update(func(book ledger.Book, now time.Time) {
		effects = append(effects, w.Step(recovery.World{Now: now, Config: settings, Book: book}, event)...)
	})
	return effects
}

// Failure returns the failure that the session's branch ends on.
func (m *Mirror) Failure(refusal protocol.Settled, guards *saved.Guards) (recovery.Failure, bool) {
	failure, ok := recovery.FailureOf(m.Conversation, m.Records, refusal, time.Local)
	failure.Guards = guards
	return failure, ok
}

// Outcome is the recovery machine's event for a run that has settled.
func (m *Mirror) Outcome(settled protocol.Settled, guards *saved.Guards) any {
	if failure, ok := m.Failure(settled, guards); ok {
		return recovery.Failed{Failure: failure, Stopped: settled.Stopped}
	}
	if m.Conversation.State() == transcript.Aborted {
		return recovery.Aborted
	}
	return recovery.Succeeded
}

// Remember notes an entry that the host has been asked to store, since it does not report ours back.
func (m *Mirror) Remember(entry protocol.Append) {
	data, _ := json.Marshal(entry.Data)
	m.record(transcript.Entry{Type: "custom", CustomType: entry.CustomType, Data: data})
}
