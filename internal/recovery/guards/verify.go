package guards

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Verify compares the plan with what a started host reports, since hosts fall back to their defaults silently.
func (g Plan) Verify(opened protocol.Opened) error {
	live, added := opened.Guards, g.addedTools(opened)
	modes := g.kind.Descriptor().ApprovalModes
	unreadable := opened.Lacks(protocol.ReadPermissions)
	if needed := g.exampleArgs(unreadable && len(live.Tools) == 0, unreadable || live.ApprovalMode == ""); needed != "" {
		return errors.New("this host does not tell which tools and permissions it runs with, so they cannot be checked; " +
			"give them yourself, for example: -- " + needed)
	}
	switch chosen := g.given.Value("--approval-mode"); {
	case !g.given.Has(modelFlags...) && opened.Model != g.SessionModel():
		return fmt.Errorf("the host cannot use the session's model, %s; log in again, or choose another: -- --model PROVIDER/ID", g.SessionModel())
	case len(added) > 0:
		return fmt.Errorf("the host now adds tools that the session did not have (%s); to accept them: -- --tools %s",
			strings.Join(added, ", "), strings.Join(live.Tools, ","))
	case !g.given.Has(trustFlags...) && g.Trusted != nil && live.Trusted != nil && *live.Trusted != *g.Trusted:
		return fmt.Errorf("the host's trust in the project has changed; choose one: -- %s", strings.Join(trustFlags, " or "))
	case !g.given.Has(approvalFlags...) && g.ApprovalMode != "" && live.ApprovalMode != g.ApprovalMode:
		return fmt.Errorf("the host did not take the session's approval mode, %s; choose one: -- --approval-mode MODE", g.ApprovalMode)
	// OMP passes over a mode that it does not know, and asks nothing.
	case g.given.Has("--approval-mode") && (chosen == "" || chosen != live.ApprovalMode) && !slices.Contains(modes, chosen):
		return fmt.Errorf("the host has no approval mode %q; choose one of: %s", chosen, strings.Join(modes, ", "))
	}
	return g.verifyExtensions(live.Extensions)
}

// ListTools reports whether a started host has added tools by default. If so, CommandLine names each tool from now on.
func (g *Plan) ListTools(opened protocol.Opened) bool {
	needed := !g.listTools && len(g.addedTools(opened)) > 0
	g.listTools = g.listTools || needed
	return needed
}

// addedTools are those that a host has, though the session did not and the user has not chosen.
func (g Plan) addedTools(opened protocol.Opened) []string {
	if g.given.Has(toolFlags...) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(opened.Guards.Tools), func(tool string) bool { return slices.Contains(g.Tools, tool) })
}

// verifyExtensions is for OMP, which goes on without an extension that fails to load. Pi stops.
func (g Plan) verifyExtensions(loaded []string) error {
	for _, arg := range g.CommandLine() {
		if len(loaded) == 0 || !strings.HasSuffix(arg.Flag, "-extension") || !filepath.IsAbs(arg.Value) {
			continue
		}
		wanted, _ := os.Stat(arg.Value)
		if !slices.ContainsFunc(loaded, func(path string) bool { return isWithin(path, wanted) }) {
			return fmt.Errorf("the host could not load the extension %s; mend it, or remove it and give another: -- --extension PATH", arg.Value)
		}
	}
	return nil
}

// isWithin reports whether a path is a file, or lies under it, by whatever links.
func isWithin(path string, file os.FileInfo) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, file) {
			return true
		}
	}
	return false
}
