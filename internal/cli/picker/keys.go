package picker

import (
	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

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
