package naming

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

const nothingToName = "There is no task to name the session after yet."

// shown makes a name safe to print. The user's may hold anything.
func shown(name string) string { return text.Cut(text.Line(name), 200) }

// IsCommand reports whether a slash command is one of the machine's.
func IsCommand(name string) bool {
	return slices.Contains([]string{
		protocol.CommandRefresh, protocol.CommandLock, protocol.CommandUnlock, protocol.CommandStatus,
		protocol.CommandUndo, protocol.CommandAutoRename, protocol.CommandRename,
	}, name)
}

func (m *Machine) command(c protocol.Command) {
	if m.hasNewerRecord && c.Name != protocol.CommandStatus {
		m.emit(protocol.Warning("A newer pi-valet has named this session, so this one leaves the name alone. Update pi-valet."))
		return
	}
	makesName := c.Name == protocol.CommandRefresh || c.Name == protocol.CommandAutoRename || c.Name == protocol.CommandRename
	if reason := m.cannotName(); reason != "" && (makesName || c.Name == protocol.CommandUndo && m.session.Lacks(protocol.SetNames)) {
		m.emit(protocol.Warning("The session cannot be named: " + reason + "."))
		return
	}
	switch c.Name {
	case protocol.CommandRefresh:
		if !m.mayReplace() {
			m.emit(protocol.Info("The name is locked. /session-name-unlock frees it; /auto-rename replaces it."))
		} else if !m.start(refresh, "") {
			m.emit(protocol.Warning(nothingToName))
		}
	case protocol.CommandAutoRename, protocol.CommandRename:
		from := regenerate
		if c.Name == protocol.CommandRename {
			from = rename
		}
		if !m.start(from, strings.TrimSpace(c.Args)) {
			m.emit(protocol.Warning(nothingToName))
		}
	case protocol.CommandLock:
		m.lock()
	case protocol.CommandUnlock:
		m.unlock()
	case protocol.CommandUndo:
		m.undo()
	case protocol.CommandStatus:
		m.emit(protocol.Info(m.status()))
	}
}

func (m *Machine) lock() {
	m.cancel()
	if m.mayReplace() {
		m.saveLocked(true)
	}
	if m.name.Name == "" {
		m.emit(protocol.Info("The session is locked without a name. /session-name-unlock frees it."))
		return
	}
	m.emit(protocol.Info("The name is locked. /session-name-unlock frees it."))
}

func (m *Machine) unlock() {
	if m.request != nil && m.request.origin == undo {
		m.cancel()
	}
	if !m.mayReplace() {
		m.saveLocked(false)
	}
	if off := m.offReason(); off != "" {
		m.emit(protocol.Info("The name is unlocked, but automatic naming is off: " + off + "."))
		return
	}
	m.emit(protocol.Info("The name is unlocked. /session-name-refresh updates it now."))
}

// previousName is the place in the history of the name that undo restores, or -1.
func (m *Machine) previousName() int {
	last := len(m.history) - 1
	for last >= 0 && m.history[last].Name == m.name.Name {
		last--
	}
	return last
}

func (m *Machine) undo() {
	last := m.previousName()
	if last < 0 {
		m.emit(protocol.Info("There is no earlier name to restore."))
		return
	}
	m.newRequest(undo, "")
	// The name that is undone stays out of the history, so that undoing again goes further back.
	m.set(record.Name{V: record.Version, Name: m.history[last].Name, Locked: true, History: m.history[:last]})
}

// Offer is a command that applies just now. One with no label is left out of the menu.
type Offer struct{ Command, Label string }

// Summary returns for /valet the name with its owner, and the commands that apply.
func (m *Machine) Summary(w World) (line string, offers []Offer) {
	m.look(w)
	defer func() { m.World = World{} }()
	var owner string
	switch off := m.offReason(); {
	case m.chosenByUser():
		owner = "you chose it"
	case m.record.Locked:
		owner = "locked"
	case off != "":
		owner = "automatic naming is off: " + off
	default:
		owner = "automatic; next check: " + m.nextCheck()
	}
	offer := func(applies bool, command, label string) {
		if applies && !m.hasNewerRecord {
			offers = append(offers, Offer{command, label})
		}
	}
	canName := m.cannotName() == "" && len(m.Conversation) > 0
	offer(canName, protocol.CommandAutoRename, "Rename it from the conversation")
	offer(canName && m.mayReplace(), protocol.CommandRefresh, "")
	offer(m.mayReplace() && m.name.Name != "", protocol.CommandLock, "Lock the name")
	offer(!m.mayReplace(), protocol.CommandUnlock, "Unlock the name, so that it follows the work")
	if last := m.previousName(); last >= 0 {
		offer(!m.session.Lacks(protocol.SetNames), protocol.CommandUndo, "Undo the name, back to "+text.Cut(shown(m.history[last].Name), 60))
	}
	return "Name: " + cmp.Or(shown(m.name.Name), "none yet") + " (" + owner + ")", offers
}

// CommandsOf spells offers as slash commands, on one indented line.
func CommandsOf(offers []Offer) (line string) {
	for _, offer := range offers {
		if line += "  /" + offer.Command; offer.Command == protocol.CommandAutoRename {
			line += " [hint]"
		}
	}
	return line + "  /" + protocol.CommandStatus
}

func (m *Machine) status() string {
	lines := []string{"Name: " + shown(m.name.Name)}
	if m.name.Name == "" {
		lines[0] = "Name: none yet"
	}
	switch off := m.offReason(); {
	case m.chosenByUser():
		lines = append(lines, "Locked: you chose this name. /session-name-unlock hands it to automatic naming.")
	case m.record.Locked:
		lines = append(lines, "Locked. /session-name-unlock frees it.")
	case off == "":
		lines = append(lines, fmt.Sprintf("Unlocked; %s style, model %s. Next check: %s.", m.Config.Style, text.Line(m.Config.Model), m.nextCheck()))
	}
	if off := m.offReason(); off != "" {
		lines = append(lines, "Automatic naming is off: "+off+".")
	}
	if m.fallback.ID != "" {
		lines = append(lines, "The configured model was unavailable, so "+text.Line(m.fallback.String())+" was asked.")
	}
	if f := m.lastFailure; f.reason != "" {
		lines = append(lines, fmt.Sprintf("Last failure, at %s: %s.", text.Clock(f.at, m.Now), f.reason))
	}
	if len(m.history) > 0 {
		lines = append(lines, "History, newest first:")
		for _, p := range slices.Backward(m.history) {
			line := "  " + shown(p.Name)
			if !p.Until.IsZero() {
				line += "  (until " + text.Clock(p.Until, m.Now) + ")"
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (m *Machine) nextCheck() string {
	runs := 1
	switch style, every := m.Config.Style, m.Config.CheckEveryTurns; {
	case m.request != nil:
		return "under way"
	case style == config.Imperative && m.firstMessageSeen:
		return "none, as this style names a new session once"
	case style == config.Imperative:
		return "at the first message"
	case m.name.Name == "":
	case style == config.Short:
		runs += m.runs % 2
	case m.nameAfterNextRun:
	case every == 0:
		return "after a compaction, as periodic checks are off"
	default:
		runs = max(1, every-(m.runs-m.checkedRun))
	}
	next := fmt.Sprintf("after %d more runs", runs)
	if runs == 1 {
		next = "after the next run"
	}
	if !m.finalCheckAt.IsZero() {
		next += ", or at " + text.Clock(m.finalCheckAt, m.Now) + " if the session stays idle"
	}
	return next
}
