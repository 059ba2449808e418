package guards

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/git"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Host is a running host, as far as it bears on what a turn may do.
type Host struct {
	Kind     host.Kind
	AgentDir string
	Args     host.Args
	// Unreadable means that it cannot report its tools and permissions.
	Unreadable bool

	reported protocol.GuardsChanged
	// extensions are as they were when it loaded them.
	extensions map[string]string
}

// Report takes in what the host says of itself.
func (h *Host) Report(report protocol.GuardsChanged) {
	before := h.reported.Guards.Extensions
	if h.reported = report; h.extensions == nil || !slices.Equal(before, report.Guards.Extensions) {
		h.extensions = h.findExtensions()
	}
}

// File is that of the session which it has open, if any.
func (h *Host) File() string { return h.reported.File }

// Guards are those that it has last reported.
func (h *Host) Guards() protocol.Guards { return h.reported.Guards }

// MoveTo notes that the session goes on in another file.
func (h *Host) MoveTo(file string) { h.reported.File = file }

// Conditions are what a turn would run under now.
func (h *Host) Conditions(model protocol.Model) record.Conditions {
	now, live := record.Conditions{Place: PlaceOf(h.reported.Cwd, h.reported.File)}, h.reported.Guards
	if !h.Unreadable {
		now.Guards = &record.Guards{
			Provider: model.Provider, Model: model.ID, Tools: live.Tools, Trusted: live.Trusted, ApprovalMode: live.ApprovalMode, Planning: live.Planning,
			Args: h.Args.Repeated().Words(), Withheld: h.Args.Withheld(), ValueChecks: map[string]string{}, Extensions: h.extensions,
		}
		if live.Rules != nil {
			now.Guards.Rules = map[string]string{}
		}
		for subject, approval := range live.Rules {
			now.Guards.Rules[storable(subject)] = approval
		}
		for flag, value := range h.Args.WithheldValues() {
			now.Guards.ValueChecks[flag] = proc.Digest(value)[:4]
		}
	}
	return now
}

// storable takes the secrets out of a rule's subject. Two that differ only in those must still be told apart.
func storable(subject string) string {
	if shown := redact.Secrets(subject); shown != subject {
		return shown + " #" + proc.Digest(subject)[:4]
	}
	return subject
}

// PlaceOf describes a session's directory as it is now, for this process's user.
func PlaceOf(dir, file string) *record.Place {
	dir = resolved(dir)
	return &record.Place{Dir: dir, File: file, Branch: git.Head(dir), User: os.Geteuid()}
}

// resolved follows the links in an absolute path, if it exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		return target
	}
	return path
}

// isWithin reports whether a path is another, or lies under it, by whatever links.
func isWithin(path, other string) bool {
	rest, err := filepath.Rel(resolved(other), resolved(path))
	return err == nil && filepath.IsLocal(rest)
}
