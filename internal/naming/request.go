package naming

import (
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/title"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// origin is who asked for a name.
type origin int

const (
	automatic origin = iota
	refresh
	// regenerate replaces any name, from a snapshot of the whole branch.
	regenerate
	undo
)

// request is one attempt at a name: first with the model, then with the host, which sets it.
type request struct {
	id     int
	origin origin
	hint   string
	Question
	// deadline is zero once the model has answered.
	deadline time.Time
	// setting is the record of the name that the host has been asked to set.
	setting saved.Name
}

type failure struct {
	reason string
	at     time.Time
	// standing is cleared by the next success. Until then the same failure is not announced again.
	standing bool
}

// cancel abandons the request, if any. Its answers will no longer match.
func (m *Machine) cancel() {
	if r := m.request; r != nil && !r.deadline.IsZero() {
		m.emit(protocol.Cancel{ID: r.id})
	}
	m.request = nil
}

func (m *Machine) newRequest(from origin) *request {
	m.cancel()
	m.lastID++
	m.spent = m.spent || from != automatic
	m.request = &request{id: m.lastID, origin: from}
	return m.request
}

// start begins a request, and reports false if there is nothing to name from.
func (m *Machine) start(from origin, hint string) bool {
	if m.Config.Model == config.Local {
		t, ok := m.localTitle(hint)
		if ok {
			m.checkedRun = m.runs
			m.newRequest(from)
			m.apply(t, true)
		}
		return ok
	}
	question, ok := NewQuestion(title.Input{
		Config: m.Config, Conversation: m.Conversation, Cwd: m.session.Cwd,
		Current: m.currentTitle(), Snapshot: from == regenerate, Hint: hint,
	}, m.Using)
	if !ok {
		return false
	}
	m.checkedRun = m.runs
	r := m.newRequest(from)
	r.Question, r.hint = question, hint
	if m.exhausted(r.Models[0]) {
		m.owed = true
		m.fail(quotaUsedUp)
		return true
	}
	r.Models = slices.DeleteFunc(r.Models, m.exhausted)
	if from != automatic {
		m.emit(protocol.Info("Naming the session…"))
	}
	m.ask()
	return true
}

const quotaUsedUp = "the model's quota is used up"

func (m *Machine) exhausted(model protocol.Model) bool {
	return m.Now.Before(m.limits[model]) || m.Exhausted(model)
}

// forgetLimit drops what is known against a model that has just answered a turn: a quota can come back early.
func (m *Machine) forgetLimit() {
	if m.Conversation.State() == transcript.Done {
		delete(m.limits, m.Using.Model)
	}
}

// currentTitle is what the model is told the session is called. A local title is not worth keeping.
func (m *Machine) currentTitle() title.Title {
	switch r := m.record; {
	case r.Name == m.name.Name && r.Local:
		return title.Title{}
	case r.Name == m.name.Name && r.Topic != "":
		return title.Title{Type: r.Type, Topic: r.Topic, Progress: r.Progress}
	}
	return segmentsOf(m.name.Name)
}

// segmentsOf takes apart a name that came without segments: one that was adopted, restored or unlocked.
func segmentsOf(name string) title.Title {
	parts := strings.Split(name, "｜")
	if _, err := time.Parse("0102", parts[0]); err != nil || len(parts) < 3 {
		return title.Title{Topic: name}
	}
	return title.Title{Type: parts[1], Topic: parts[2], Progress: strings.Join(parts[3:], " ")}
}

func (m *Machine) localTitle(hint string) (title.Title, bool) {
	if t, ok := title.Local(m.Config, transcript.Conversation{{Role: transcript.User, Text: hint}}); ok {
		return t, true
	}
	return title.Local(m.Config, m.Conversation)
}

func (m *Machine) ask() {
	r := m.request
	r.deadline = m.Now.Add(r.Timeout())
	m.emit(r.Effect(r.id))
}

func (m *Machine) completed(reply protocol.Completed) {
	r := m.request
	if r == nil || r.id != reply.ID || r.deadline.IsZero() {
		return
	}
	r.deadline = time.Time{}
	if reading := quota.Read(quota.Failure{Provider: reply.Model.Provider, Text: reply.Error, At: m.Now}); reading.Kind == quota.Window {
		m.limits[reply.Model] = reading.ResetAt
	}
	m.standIn = protocol.Model{}
	if reply.Model != r.Models[0] {
		m.standIn = reply.Model
	}
	outcome := r.Answer(reply)
	if outcome.Kind != title.Again && outcome.Kind != title.Failed {
		m.lastFailure.standing = false
	}
	switch outcome.Kind {
	case title.Again:
		m.ask()
	case title.Failed:
		m.fail(outcome.Reason)
	case title.Named:
		m.apply(outcome.Title, false)
	case title.Keep:
		m.keep()
	default:
		m.unchanged()
	}
}

// fail ends a request that got no title from the model. A session without a name takes the local one.
func (m *Machine) fail(reason string) {
	r := m.request
	r.deadline = time.Time{}
	expected := r.origin == automatic && (reason == quotaUsedUp || (m.lastFailure.standing && m.lastFailure.reason == reason))
	m.lastFailure = failure{reason: reason, at: m.Now, standing: true}
	if !expected {
		m.emit(protocol.Warning("Could not get a session name: " + reason + "."))
	}
	if t, ok := m.localTitle(r.hint); ok && m.name.Name == "" {
		m.apply(t, true)
		return
	}
	m.request = nil
}

func (m *Machine) apply(t title.Title, local bool) {
	record := m.recordFor(title.Render(m.Config, t, m.session.CreatedAt))
	record.Type, record.Topic, record.Progress, record.Local = t.Type, t.Topic, t.Progress, local
	if record.Name != m.name.Name {
		m.set(record)
		return
	}
	if m.request.origin == regenerate && !m.mayReplace() {
		m.save(record)
	}
	m.unchanged()
}

// keep lets a refresh bring the recorded segments into a changed format.
func (m *Machine) keep() {
	if r := m.record; m.request.origin == refresh && r.Name == m.name.Name && r.Topic != "" && !r.Local {
		m.apply(m.currentTitle(), false)
		return
	}
	m.unchanged()
}

func (m *Machine) unchanged() {
	switch {
	case m.request.origin == automatic:
	case m.name.Name == "":
		m.emit(protocol.Info(nothingToName))
	default:
		m.emit(protocol.Info("The name is unchanged: " + shown(m.name.Name)))
	}
	m.request = nil
}

func (m *Machine) set(record saved.Name) {
	r := m.request
	r.setting = record
	m.emit(protocol.SetName{ID: r.id, Name: record.Name, Expect: m.name.Name, Record: protocol.Append{CustomType: saved.NameType, Data: record}})
}

func (m *Machine) nameSet(result protocol.NameSet) {
	first := m.name.Name == ""
	m.observe(result.SessionName)
	r := m.request
	if r == nil || r.id != result.ID {
		return
	}
	if result.Result == "stale" || (result.Result == "taken" && result.HostAuto) {
		// Whatever came first did not cancel the request, so it still stands.
		m.set(r.setting)
		return
	}
	m.request = nil
	if result.Result != "set" {
		return
	}
	m.record, m.history = r.setting, r.setting.History
	switch {
	case r.origin == undo:
		m.emit(protocol.Info("Restored and locked: " + shown(m.name.Name)))
	case r.origin != automatic || first:
		m.emit(protocol.Info("Session named: " + shown(m.name.Name)))
	}
}
