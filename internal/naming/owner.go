package naming

import (
	"maps"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// historyLength bounds the past names in each entry.
const historyLength = 10

// chosenByUser reports whether the session has a name that no automatic namer is known to have given.
func (m *Machine) chosenByUser() bool {
	name := m.name.Name
	return name != "" && name != m.record.Name && !m.name.HostAuto && !slices.Contains(m.inherited, name)
}

func (m *Machine) mayReplace() bool { return !m.record.Locked && !m.chosenByUser() }

// Left is what outlasts a session that the host has left.
type Left struct {
	// kept is its name, if that was locked or the user's.
	kept     string
	openedAt time.Time
}

// Leave returns what the next session needs to know of this one.
func (m *Machine) Leave() Left {
	if m.mayReplace() {
		return Left{}
	}
	return Left{kept: m.name.Name, openedAt: m.openedAt}
}

// keepParentsLock locks a new fork that has taken a locked name along, but branches off before the entry that locked it.
func (m *Machine) keepParentsLock() {
	parent := m.session.Before
	isNewFork := m.session.Forked && m.session.CreatedAt.After(parent.openedAt)
	if isNewFork && parent.kept != "" && parent.kept == m.name.Name && m.mayReplace() && !m.newer {
		m.saveLocked(true)
	}
}

// inheritedNames returns the names that pi-session-namer and pi-auto-name last set by themselves.
func inheritedNames(records []transcript.Entry) []string {
	var names []string
	namer, ok := saved.Last[struct {
		AutoName   string `json:"autoName"`
		ManualLock bool   `json:"manualLock"`
	}](records, "pi-session-namer")
	if ok && !namer.ManualLock {
		names = append(names, namer.AutoName)
	}
	data, _ := saved.Last[any](records, "pi-auto-name")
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
	if name.Name == "" || name.HostAuto || !m.mayReplace() || m.newer {
		return
	}
	// The user chose the very name that passes for automatic, so only a lock can say whose it is.
	m.saveLocked(true)
}

// saveLocked records the current name as automatic, and whether it is locked.
func (m *Machine) saveLocked(locked bool) {
	record := m.record
	if record.Name != m.name.Name {
		record = saved.Name{Name: m.name.Name}
	}
	record.History, record.Locked = m.history, locked
	m.save(record)
}

// save stores a record that changes no name.
func (m *Machine) save(record saved.Name) {
	record.V = saved.Version
	m.record = record
	m.emit(protocol.Append{CustomType: saved.NameType, Data: record})
}

// historyBefore is what the history would be if the session took a name now.
func (m *Machine) historyBefore(name string) []saved.PastName {
	if name == m.name.Name {
		return m.history
	}
	return withPast(m.history, m.name.Name, m.Now.UTC().Truncate(time.Second))
}

func withPast(history []saved.PastName, name string, until time.Time) []saved.PastName {
	if name == "" {
		return history
	}
	history = append(slices.Clone(history), saved.PastName{Name: name, Until: until})
	return history[max(0, len(history)-historyLength):]
}

// recordFor starts the record of a name, which may be the current one.
func (m *Machine) recordFor(name string) saved.Name {
	return saved.Name{V: saved.Version, Name: name, History: m.historyBefore(name)}
}
