package naming

import (
	"maps"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// historyLength bounds the past names in each entry.
const historyLength = 10

// chosenByUser reports whether the session has a name that no automatic namer is known to have given.
func (m *Machine) chosenByUser() bool {
	name := m.name.Name
	return name != "" && name != m.record.Name && !m.name.HostAuto && !slices.Contains(m.inherited, name)
}

func (m *Machine) mayReplace() bool { return !m.record.Locked && !m.chosenByUser() }

// Closed is what naming knows of a session that no host has open.
type Closed struct {
	ChosenByUser, Locked bool
	// Local means that the name was made without a model.
	Local bool
	// Title is what a model is told that the session is called.
	Title title.Title
	// History goes with the next name if that is the same again, and HistoryIfReplaced if it is another.
	History, HistoryIfReplaced []record.PastName
}

// ReadClosed judges a session's file by the rules of an open session.
func ReadClosed(o transcript.Outline, now time.Time) Closed {
	m := New(Session{Opened: protocol.Opened{SessionName: protocol.SessionName{Name: o.Name, HostAuto: o.HostAuto}}, Records: o.Customs})
	m.Now = now
	return Closed{
		ChosenByUser: m.chosenByUser(), Locked: m.record.Locked, Local: m.record.Local && m.record.Name == o.Name,
		Title: m.currentTitle(), History: m.history, HistoryIfReplaced: m.historyBefore(""),
	}
}

// Left is what is remembered of a session after the host has switched to another.
type Left struct {
	// kept is its name, if that was locked or the user's.
	kept     string
	openedAt time.Time
}

// Close returns what the next session needs to know of this one.
func (m *Machine) Close() Left {
	if m.mayReplace() {
		return Left{}
	}
	return Left{kept: m.name.Name, openedAt: m.openedAt}
}

// keepParentsLock locks a new fork that has taken a locked name along, but branches off before the entry that locked it.
func (m *Machine) keepParentsLock() {
	parent := m.session.Before
	isNewFork := m.session.Forked && m.session.CreatedAt.After(parent.openedAt)
	if isNewFork && parent.kept != "" && parent.kept == m.name.Name && m.mayReplace() && !m.hasNewerRecord {
		m.saveLocked(true)
	}
}

// inheritedNames returns the names that pi-session-namer and pi-auto-name last set by themselves.
func inheritedNames(records []transcript.Entry) []string {
	var names []string
	namer, ok := record.Last[struct {
		AutoName   string `json:"autoName"`
		ManualLock bool   `json:"manualLock"`
	}](records, transcript.SessionNamerType)
	if ok && !namer.ManualLock {
		names = append(names, namer.AutoName)
	}
	data, _ := record.Last[any](records, transcript.AutoNameType)
	return append(names, stringsIn(data)...)
}

// stringsIn returns every string in decoded JSON: which field of pi-auto-name's entry holds the name is not documented.
func stringsIn(value any) (found []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case map[string]any:
		return stringsIn(slices.Collect(maps.Values(v)))
	case []any:
		for _, item := range v {
			found = append(found, stringsIn(item)...)
		}
	}
	return found
}

// observe notes the name that the host has now.
func (m *Machine) observe(name protocol.SessionName) {
	m.history = m.historyBefore(name.Name)
	m.name = name
}

func (m *Machine) renamed(name protocol.SessionName) {
	if !name.HostAuto {
		m.cancel()
	}
	m.observe(name)
	if name.Name == "" || name.HostAuto || !m.mayReplace() || m.hasNewerRecord {
		return
	}
	// The user typed the same name that we had set. Without a lock it would still count as automatic.
	m.saveLocked(true)
}

// saveLocked records the current name as automatic, and whether it is locked.
func (m *Machine) saveLocked(locked bool) {
	entry := m.record
	if entry.Name != m.name.Name {
		entry = record.Name{Name: m.name.Name}
	}
	entry.History, entry.Locked = m.history, locked
	m.save(entry)
}

// save stores a record that changes no name.
func (m *Machine) save(entry record.Name) {
	entry.V = record.Version
	m.record = entry
	m.emit(protocol.Append{CustomType: record.NameType, Data: entry})
}

// historyBefore is what the history would be if the session took a name now.
func (m *Machine) historyBefore(name string) []record.PastName {
	if name == m.name.Name {
		return m.history
	}
	return withPast(m.history, m.name.Name, m.Now.UTC().Truncate(time.Second))
}

func withPast(history []record.PastName, name string, until time.Time) []record.PastName {
	if name == "" {
		return history
	}
	history = append(slices.Clone(history), record.PastName{Name: name, Until: until})
	return history[max(0, len(history)-historyLength):]
}

// recordFor starts the record of a name, which may be the current one.
func (m *Machine) recordFor(name string) record.Name {
	return record.Name{V: record.Version, Name: name, History: m.historyBefore(name)}
}
