package naming

import (
	"encoding/json"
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
	fields, _ := saved.Last[map[string]json.RawMessage](records, "pi-auto-name")
	for value := range maps.Values(fields) {
		var name string
		if json.Unmarshal(value, &name) == nil {
			names = append(names, name)
		}
	}
	return names
}

func (m *Machine) renamed(name protocol.SessionName) {
	if !name.HostAuto {
		m.cancel()
	}
	m.name = name
	if name.Name == "" || name.HostAuto || !m.mayReplace() || m.newer {
		return
	}
	// The user chose the very name that passes for automatic, so only a lock can say whose it is.
	record := m.record
	record.Locked = true
	m.save(record)
}

// save stores a record that changes no name.
func (m *Machine) save(record saved.Name) {
	record.V = saved.Version
	m.record = record
	m.emit(protocol.Append{CustomType: saved.NameType, Data: record})
}

// history is the names before the current one, oldest first.
func (m *Machine) history() []saved.PastName {
	past := slices.Clone(m.record.History)
	if m.record.Name != "" && m.record.Name != m.name.Name {
		// Someone else replaced it, and nothing says when.
		past = append(past, saved.PastName{Name: m.record.Name})
	}
	return past
}

// recordFor starts the record of a name, which may be the current one.
func (m *Machine) recordFor(name string) saved.Name {
	past := m.history()
	if m.name.Name != "" && m.name.Name != name {
		past = append(past, saved.PastName{Name: m.name.Name, Until: m.Now.UTC().Truncate(time.Second)})
	}
	return saved.Name{V: saved.Version, Name: name, History: past[max(0, len(past)-historyLength):]}
}
