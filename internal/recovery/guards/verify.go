package guards

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Obeyed sees that a started host has followed its command line, since hosts fall back to their defaults silently.
func (l Launch) Obeyed(opened protocol.Opened) error {
	live, modes := opened.Guards, l.kind.Descriptor().ApprovalModes
	unreadable := opened.Lacks(protocol.ReadPermissions)
	if needed := l.exampleArgs(unreadable && len(live.Tools) == 0, unreadable || live.ApprovalMode == ""); needed != "" {
		return errors.New("this host does not tell which tools and permissions it runs with, so they cannot be checked; " +
			"give them yourself, for example: -- " + needed)
	}
	switch chosen := l.given.Value("--approval-mode"); {
	case !l.given.Has(modelFlags...) && opened.Model != l.UsedModel():
		return fmt.Errorf("the host cannot use the session's model, %s; log in again, or choose another: -- --model PROVIDER/ID", l.UsedModel())
	// OMP passes over a mode that it does not know, and asks nothing.
	case l.given.Has("--approval-mode") && (chosen == "" || chosen != live.ApprovalMode) && !slices.Contains(modes, chosen):
		return fmt.Errorf("the host has no approval mode %q; choose one of: %s", chosen, strings.Join(modes, ", "))
	}
	// OMP goes on without an extension that fails to load. Pi stops.
	for _, arg := range l.CommandLine() {
		isLoaded := slices.ContainsFunc(live.Extensions, func(path string) bool { return isWithin(path, arg.Value) })
		if len(live.Extensions) > 0 && strings.HasSuffix(arg.Flag, "-extension") && filepath.IsAbs(arg.Value) && !isLoaded && !isValet(arg.Value) && !l.anyway {
			return fmt.Errorf("the host could not load the extension %s; mend it, or remove it and give another: -- --extension PATH", arg.Value)
		}
	}
	return nil
}

// ListTools reports whether a started host has added tools by default. If so, CommandLine names each tool from now on.
func (l *Launch) ListTools(opened protocol.Opened) bool {
	needed := !l.listTools && !l.given.Has(toolFlags...) && len(without(opened.Guards.Tools, l.Tools)) > 0
	l.listTools = l.listTools || needed
	return needed
}

// Granted returns what a turn may run under: what it had, but as the started host has it where the user has said so.
func (l Launch) Granted(had, now record.Conditions) record.Conditions {
	if l.anyway {
		return now
	}
	if had = had.FilledFrom(now); now.Guards == nil {
		// The user has stated them, or the host would not be started.
		return record.Conditions{Place: had.Place}
	}
	granted, live := *had.Guards, now.Guards
	granted.Args, granted.Withheld, granted.ValueChecks, granted.Extensions = live.Args, live.Withheld, live.ValueChecks, maps.Clone(granted.Extensions)
	if l.given.Has(toolFlags...) {
		granted.Tools = live.Tools
	}
	if l.given.Has(approvalFlags...) {
		granted.ApprovalMode = live.ApprovalMode
	}
	if l.given.Has(trustFlags...) {
		granted.Trusted = live.Trusted
	}
	if granted.Extensions == nil || l.given.Has("--no-extensions") || (l.given.Has(trustFlags...) && isTrue(live.Trusted) != isTrue(had.Guards.Trusted)) {
		granted.Extensions = maps.Clone(live.Extensions)
	}
	for _, replaced := range slices.DeleteFunc(host.ParseArgs(l.kind, had.Guards.Args, ""), func(a host.Arg) bool { return !isGone(a) }) {
		maps.DeleteFunc(granted.Extensions, func(path, _ string) bool { return isWithin(path, replaced.Value) })
	}
	return record.Conditions{Guards: &granted, Place: had.Place}
}

func isTrue(b *bool) bool { return b != nil && *b }
