package record

import (
	"cmp"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Conditions are what a turn ran under. A part is absent if the host could not tell it, or the release did not store it.
type Conditions struct {
	Guards *Guards `json:"guards,omitempty"`
	Place  *Place  `json:"place,omitempty"`
}

// FilledFrom takes what is not on record from the present, so that at least a later change shows.
func (c Conditions) FilledFrom(now Conditions) Conditions {
	if c.Place == nil && now.Place != nil {
		// The file may be a copy.
		c.Place = &Place{Dir: now.Place.Dir, Branch: now.Place.Branch, User: now.Place.User}
	}
	c.Guards = cmp.Or(c.Guards, now.Guards)
	return c
}

// Guards are the tools and permissions that a session ran with, which reopening its file does not bring back.
type Guards struct {
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Tools    []string `json:"tools"`
	// Trusted is whether the host trusted the project. It is absent if there was nothing to trust, or the host does not ask.
	Trusted *bool `json:"trusted,omitempty"`
	// ApprovalMode is OMP's tool approval setting.
	ApprovalMode string `json:"approvalMode,omitempty"`
	// Rules are its answers for single tools and shell commands: allow, prompt or deny.
	Rules map[string]string `json:"rules,omitzero"`
	// Planning is OMP's plan mode.
	Planning bool `json:"planning,omitempty"`
	// Args are the host arguments to repeat, such as -e, with absolute paths.
	Args []string `json:"args,omitempty"`
	// Withheld names the host flags that were given but whose values are not stored.
	Withheld []string `json:"withheld,omitempty"`
	// ValueChecks has a few bits of a hash of each such value: enough to tell two apart, and too few to find one.
	ValueChecks map[string]string `json:"valueChecks,omitempty"`
	// Extensions are those that the host had, but for pi-valet. The project's own have a hash of their code.
	Extensions map[string]string `json:"extensions,omitzero"`
}

// Place is where a turn ran, and as whom.
type Place struct {
	Dir string `json:"dir"`
	// File is the session's, which tells it from a copy.
	File string `json:"file,omitempty"`
	// Branch is git's, or the commit if none is checked out. It is empty outside a repository.
	Branch string `json:"branch,omitempty"`
	// User is the user's id. Windows has none, and gives -1.
	User int `json:"user"`
}

// UsedModel is the model that the session ran on. It is zero for nil guards.
func (g *Guards) UsedModel() protocol.Model {
	if g == nil {
		return protocol.Model{}
	}
	return protocol.Model{Provider: g.Provider, ID: g.Model}
}
