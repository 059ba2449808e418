// Package replaced knows the four extensions that pi-valet takes the place of.
// Beside one of them, a job would be done twice.
package replaced

import (
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Job is naming or quota recovery.
type Job string

// The jobs.
const (
	Naming   Job = "naming"
	Recovery Job = "quota recovery"
)

// Extension is one of the four.
type Extension struct {
	Package string
	Job     Job
	// command is one that it registers. If generic, unrelated extensions may well have it too.
	command string
	generic bool
}

// All lists the four.
var All = []Extension{
	{Package: "pi-session-namer", Job: Naming, command: protocol.CommandRefresh},
	{Package: "@lystran/pi-session-rename", Job: Naming, command: protocol.CommandAutoRename, generic: true},
	{Package: "@hank-warren/pi-auto-name", Job: Naming, command: protocol.CommandRename, generic: true},
	{Package: "pi-quota-auto-continue", Job: Recovery, command: protocol.CommandQuota},
}

// Name is the package's name without its scope.
func (e Extension) Name() string { return e.Package[strings.LastIndexByte(e.Package, '/')+1:] }

// Loaded returns those that have registered one of the commands in a running host.
func Loaded(commands []protocol.OtherCommand) []Extension {
	return slices.DeleteFunc(slices.Clone(All), func(e Extension) bool {
		return !slices.ContainsFunc(commands, func(c protocol.OtherCommand) bool {
			// Pi tells commands that share a name apart by a suffix.
			name, _, _ := strings.Cut(c.Name, ":")
			return name == e.command && (!e.generic || strings.Contains(c.Path, e.Name()))
		})
	})
}

// Named returns the one with this package name. A copy without a manifest is known by the name without its scope.
func Named(name string) (Extension, bool) {
	i := slices.IndexFunc(All, func(e Extension) bool { return name == e.Package || name == e.Name() })
	if i < 0 {
		return Extension{}, false
	}
	return All[i], true
}
