package picker

import (
	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// keyMap holds the keys that the text input does not get.
type keyMap struct {
	open, quit, interrupt       key.Binding
	up, down, pageUp, pageDown  key.Binding
	scrollUp, scrollDown        key.Binding
	scope, rename, pin, mention key.Binding
}

func newKeyMap() keyMap {
	bind := func(keys ...string) key.Binding { return key.NewBinding(key.WithKeys(keys...)) }
	return keyMap{
		open: bind("enter"), quit: bind("esc"), interrupt: bind("ctrl+c"),
		up: bind("up", "ctrl+p"), down: bind("down", "ctrl+n"), pageUp: bind("pgup"), pageDown: bind("pgdown"),
		// Some terminals keep the shifted arrows to themselves.
		scrollUp: bind("shift+up", "alt+up", "ctrl+up", "alt+p"), scrollDown: bind("shift+down", "alt+down", "ctrl+down", "alt+n"),
		scope: bind("tab", "shift+tab"), rename: bind("ctrl+r"), pin: bind("ctrl+t"), mention: bind("ctrl+o"),
	}
}

// keyHelp says what the keys do now.
func (m *model) keyHelp() []key.Binding {
	hint := func(keys, action string) key.Binding {
		return key.NewBinding(key.WithKeys(keys), key.WithHelp(keys, action))
	}
	switch m.mode {
	case renaming:
		return []key.Binding{hint("enter", "save"), hint("esc", "cancel")}
	case confirming:
		return []key.Binding{hint("enter", "open anyway"), hint("esc", "cancel")}
	default:
	}
	scope, pin := "project", "pin"
	if m.list.onlyProject {
		scope = "all"
	}
	if s := m.list.selected(); s != nil && s.Pinned {
		pin = "unpin"
	}
	keys, leave := []key.Binding{hint("enter", "open")}, "quit"
	if m.inHost {
		keys, leave = []key.Binding{hint("enter", "switch"), hint("^o", "mention")}, "back"
	}
	return append(keys, hint("tab", scope), hint("^r", "rename"), hint("^t", pin), hint("shift+↑↓", "scroll"), hint("esc", leave))
}

func newInput(prompt, placeholder string, limit int) textinput.Model {
	input := textinput.New()
	input.Prompt, input.Placeholder, input.CharLimit = prompt, placeholder, limit
	// The terminal's own paste needs no clipboard program.
	input.KeyMap.Paste.SetEnabled(false)
	input.SetVirtualCursor(false)
	input.SetStyles(textinput.Styles{
		Focused: textinput.StyleState{Prompt: accent, Placeholder: faint},
		Cursor:  textinput.CursorStyle{Shape: tea.CursorBar, Blink: true},
	})
	input.Focus()
	return input
}
