package naming

import (
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/prompt"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// origin is who asked for a name.
type origin int

const (
	automatic origin = iota
	refresh
	// regenerate replaces any name, from a snapshot of the whole branch.
	regenerate
	// rename is regenerate, asked for with Pi's /rename.
	rename
	undo
)

func (o origin) replacesAnyName() bool { return o == regenerate || o == rename }

// request is one attempt at a name: first with the model, then with the host, which sets it.
type request struct {
	id     int
	origin origin
	hint   string
	// explainsHint is set after `/rename TEXT`, which people type expecting TEXT to become the name.
	explainsHint bool
	Question
	// deadline is zero once the model has answered.
	deadline time.Time
	// setting is the record of the name that the host has been asked to set.
	setting record.Name
}

type failedRequest struct {
	reason string
	at     time.Time
	// ongoing is cleared by the next success. Until then the same failure is not announced again.
	ongoing bool
}

func (r *request) hintNote() string {
	if !r.explainsHint {
		return ""
	}
	return "\nYour text was taken as a hint. /name TEXT sets the name exactly."
}

// cancel abandons the request, if any. Its answers will no longer match.
func (m *Machine) cancel() {
	if r := m.request; r != nil && !r.deadline.IsZero() {
		m.emit(protocol.Cancel{ID: r.id})
	}
	m.request = nil
}

func (m *Machine) newRequest(from origin, hint string) *request {
	m.cancel()
	m.lastID++
	m.firstMessageSeen = m.firstMessageSeen || from != automatic
	m.request = &request{id: m.lastID, origin: from, hint: hint, explainsHint: from == rename && hint != ""}
	return m.request
}

// start begins a request, and reports false if there is nothing to name from.
func (m *Machine) start(from origin, hint string) bool {
	if m.Config.Model == config.Local {
		t, ok := m.localTitle(hint)
		if ok {
			m.checkedRun, m.finalCheckAt = m.runs, time.Time{}
			m.newRequest(from, hint)
			m.apply(t, true)
		}
		return ok
	}
	question, ok := NewQuestion(prompt.Input{
		Config: m.Config, Conversation: m.Conversation, Cwd: m.session.Cwd,
		Current: m.currentTitle(), Snapshot: from.replacesAnyName(), Hint: hint,
	}, m.Using)
	if !ok {
		return false
	}
	m.checkedRun, m.finalCheckAt = m.runs, time.Time{}
	r := m.newRequest(from, hint)
	r.Question = question
	if m.exhausted(r.Models[0]) {
		m.nameAfterNextRun = true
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

// forgetLimit clears the recorded limit of a model that has just answered a turn, since a quota can come back early.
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
	if t, ok := local.Title(m.Config, transcript.Conversation{{Role: transcript.User, Text: hint}}); ok {
		return t, true
	}
	return local.Title(m.Config, m.Conversation)
}

func (m *Machine) ask() {
	r := m.request
	if reason := m.cannotName(); reason != "" {
		// The settings file broke between a request and its retry.
		m.emit(protocol.Warning("Could not get a session name: " + reason + "."))
		m.request = nil
		return
	}
	r.deadline = m.Now.Add(r.Timeout())
	m.emit(r.Effect(r.id))
}

func (m *Machine) completed(reply protocol.Completed) {
	r := m.request
	if r == nil || r.id != reply.ID || r.deadline.IsZero() {
		return
	}
	r.deadline = time.Time{}
	// The patterns that read an error take half a megabyte once they have been used.
	if reply.Error != "" {
		if reading := failure.Read(failure.Failure{Provider: reply.Model.Provider, Text: reply.Error, At: m.Now}); reading.Kind == failure.Window {
			m.limits[reply.Model] = reading.ResetAt
		}
	}
	m.fallback = protocol.Model{}
	if reply.Model != r.Models[0] {
		m.fallback = reply.Model
	}
	outcome := r.Answer(reply)
	if outcome.Kind != prompt.Again && outcome.Kind != prompt.Failed {
		m.lastFailure.ongoing = false
	}
	switch outcome.Kind {
	case prompt.Again:
		m.ask()
	case prompt.Failed:
		m.fail(outcome.Reason)
	case prompt.Named:
		m.apply(outcome.Title, false)
	case prompt.Keep:
		m.keep()
	default:
		m.unchanged()
	}
}

// fail ends a request that got no title from the model. A session without a name takes the local one.
func (m *Machine) fail(reason string) {
	r := m.request
	r.deadline = time.Time{}
	quiet := r.origin == automatic && (reason == quotaUsedUp || (m.lastFailure.ongoing && m.lastFailure.reason == reason))
	m.lastFailure = failedRequest{reason: reason, at: m.Now, ongoing: true}
	t, hasLocal := m.localTitle(r.hint)
	useLocal := hasLocal && m.name.Name == ""
	if !quiet {
		warning := "Could not get a session name: " + reason + "."
		if useLocal {
			warning += " Your own words are used instead."
		}
		m.emit(protocol.Warning(warning + r.hintNote()))
	}
	if useLocal {
		m.apply(t, true)
		return
	}
	m.request = nil
}

func (m *Machine) apply(t title.Title, isLocal bool) {
	entry := m.recordFor(title.Render(m.Config, t, m.session.CreatedAt))
	entry.Type, entry.Topic, entry.Progress, entry.Local = t.Type, t.Topic, t.Progress, isLocal
	if entry.Name != m.name.Name {
		m.set(entry)
		return
	}
	if m.request.origin.replacesAnyName() && !m.mayReplace() {
		m.save(entry)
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
		m.emit(protocol.Info("The name is unchanged: " + shown(m.name.Name) + m.request.hintNote()))
	}
	m.request = nil
}

func (m *Machine) set(entry record.Name) {
	r := m.request
	r.setting = entry
	m.emit(protocol.SetName{ID: r.id, Name: entry.Name, Expect: m.name.Name, Record: protocol.Append{CustomType: record.NameType, Data: entry}})
}

func (m *Machine) nameSet(result protocol.NameSet) {
	first := m.name.Name == ""
	m.observe(result.SessionName)
	r := m.request
	if r == nil || r.id != result.ID {
		return
	}
	if result.Result == "stale" || (result.Result == "taken" && result.HostAuto) {
		// An event crossed with ours. It did not cancel the request, so we try again.
		m.set(r.setting)
		return
	}
	m.request = nil
	if result.Result == "behind" && r.origin != automatic {
		m.emit(protocol.Warning("The name was not set: another process has carried this session on. Open the session again."))
	}
	if result.Result != "set" {
		return
	}
	m.record, m.history = r.setting, r.setting.History
	switch {
	case r.origin == undo:
		m.emit(protocol.Info("Restored and locked: " + shown(m.name.Name)))
	case r.origin != automatic || first:
		m.emit(protocol.Info("Session named: " + shown(m.name.Name) + r.hintNote()))
	}
}
