package resume

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
)

// The flags by which the user can overrule each guard on record.
var (
	toolFlags     = []string{"--tools", "--no-tools"}
	trustFlags    = []string{"--approve", "--no-approve"}
	approvalFlags = []string{"--approval-mode", "--auto-approve", "--yolo"}
	modelFlags    = []string{"--model", "--provider"}
)

// reservedFlags would have the host run another session, or this one in another way.
var reservedFlags = []string{
	"--mode", "--print", "--session", "--session-id", "--resume", "--continue", "--fork", "--no-session", "--cwd", "--name",
}

// guards are what a resumed session must run under: those on record, but for what the user has overruled.
type guards struct {
	saved.Guards
	kind host.Kind
	// repeated are the arguments on record, and given the user's.
	repeated, given host.Args
	// listTools is unset while OMP's default tools may do. Listing them changes how it offers some to the model.
	listTools bool
}

// planGuards refuses unless every guard is on record or given.
func planGuards(kind host.Kind, recorded *saved.Guards, model protocol.Model, given host.Args) (guards, error) {
	if i := slices.IndexFunc(given, func(a host.Arg) bool { return slices.Contains(reservedFlags, a.Flag) }); i >= 0 {
		return guards{}, fmt.Errorf("%s cannot be among the host arguments: resume chooses the session and the mode", given[i].Flag)
	}
	g := guards{Guards: saved.Guards{Provider: model.Provider, Model: model.ID}, kind: kind, given: given, listTools: kind != host.OMP}
	if recorded != nil {
		g.Guards = *recorded
	} else if err := requireStatedGuards(kind, given); err != nil {
		return guards{}, err
	}
	if g.Planning {
		return guards{}, errors.New("the session stopped in OMP's plan mode, which a headless host does not have; open it in OMP, where it resumes by itself")
	}
	missing := slices.DeleteFunc(slices.Clone(g.Withheld), func(flag string) bool { return given.Has(flag) })
	if len(missing) > 0 {
		return guards{}, fmt.Errorf("the session ran with host arguments that are not stored; give them again, with any values: -- %s",
			strings.Join(missing, " "))
	}
	var err error
	g.repeated, err = g.repeatable()
	return g, err
}

// args is the command line that brings the guards about.
func (g guards) args() host.Args {
	repeated := g.repeated
	if g.listTools || len(g.Tools) == 0 || g.given.Has(toolFlags...) {
		repeated = repeated.Without(toolFlags...)
	}
	return slices.Concat(host.ParseArgs(g.kind, g.restoringWords(), ""), repeated, g.given)
}

// Words is a command line that gives a person's host the guards of a session's wait. It leaves out what would hamper
// them afterwards: a deadline, and a list of the tools that happened to be active.
func Words(s catalog.Session) []string {
	if s.Wait == nil || s.Wait.Guards == nil {
		return nil
	}
	g := guards{Guards: *s.Wait.Guards, kind: s.Host}
	restoring := host.ParseArgs(s.Host, g.restoringWords(), "").Without(slices.Concat(modelFlags, toolFlags)...)
	repeated := slices.DeleteFunc(host.ParseArgs(s.Host, g.Args, "").Repeated(), isGone)
	return slices.Concat(restoring, repeated).Without("--max-time").Words()
}

func requireStatedGuards(kind host.Kind, given host.Args) error {
	example := "--tools read,bash,edit,write"
	if kind == host.OMP {
		example += " --approval-mode always-ask"
	}
	if given.Has(toolFlags...) && (kind != host.OMP || given.Has(approvalFlags...)) {
		return nil
	}
	return fmt.Errorf("the session has no record of its tools and other guards: pi-valet saved no wait when it stopped.\n"+
		"State them as host arguments, with any -e extensions that it had. For example: -- %s", example)
}

// repeatable returns the arguments on record. One whose file is gone has to be given anew.
func (g guards) repeatable() (host.Args, error) {
	var kept host.Args
	for _, arg := range host.ParseArgs(g.kind, g.Args, "").Repeated() {
		switch {
		case !isGone(arg):
			kept = append(kept, arg)
		case !g.given.Has(arg.Flag):
			return nil, fmt.Errorf("the session ran with %s %s, which is gone; put it back, or give another: -- %[1]s PATH", arg.Flag, arg.Value)
		}
	}
	return kept, nil
}

// isGone finds a missing file, which a host may pass over, or take for the text of a prompt.
func isGone(arg host.Arg) bool {
	isText := strings.HasSuffix(arg.Flag, "system-prompt") && (strings.Contains(arg.Value, "\n") || filepath.Dir(arg.Value) == "/")
	_, err := os.Stat(arg.Value)
	return filepath.IsAbs(arg.Value) && !isText && errors.Is(err, os.ErrNotExist)
}

func (g guards) restoringWords() []string {
	var words []string
	restore := func(overruling []string, restoring ...string) {
		if !g.given.Has(overruling...) {
			words = append(words, restoring...)
		}
	}
	restore(modelFlags, "--model", g.model().String())
	if len(g.Tools) == 0 || (g.listTools && len(g.toolsToList()) == 0) {
		restore(toolFlags, "--no-tools")
	} else if g.listTools {
		restore(toolFlags, "--tools", strings.Join(g.toolsToList(), ","))
	}
	if g.Trusted != nil && *g.Trusted {
		restore(trustFlags, "--approve")
	} else if g.Trusted != nil {
		restore(trustFlags, "--no-approve")
	}
	if g.ApprovalMode != "" {
		restore(approvalFlags, "--approval-mode", g.ApprovalMode)
	}
	return words
}

// toolsToList leaves out what OMP added to a typed list by itself, since listing that would lift its limits.
func (g guards) toolsToList() []string {
	return slices.DeleteFunc(slices.Clone(g.Tools), func(tool string) bool {
		return slices.ContainsFunc(g.repeated, func(a host.Arg) bool {
			return slices.Contains(toolFlags, a.Flag) && !slices.Contains(strings.Split(a.Value, ","), tool)
		})
	})
}

func (g guards) model() protocol.Model { return protocol.Model{Provider: g.Provider, ID: g.Model} }

// verify compares with what a started host reports, since hosts fall back silently.
func (g guards) verify(opened protocol.Opened) error {
	live, added := opened.Guards, g.addedTools(opened)
	switch {
	case !g.given.Has(modelFlags...) && opened.Model != g.model():
		return fmt.Errorf("the host cannot use the session's model, %s; log in again, or choose another: -- --model PROVIDER/ID", g.model())
	case len(added) > 0:
		return fmt.Errorf("the host now adds tools that the session did not have (%s); to accept them: -- --tools %s",
			strings.Join(added, ", "), strings.Join(live.Tools, ","))
	case !g.given.Has(trustFlags...) && g.Trusted != nil && live.Trusted != nil && *live.Trusted != *g.Trusted:
		return fmt.Errorf("the host trusts the project otherwise than it did; choose one: -- %s", strings.Join(trustFlags, " or "))
	case !g.given.Has(approvalFlags...) && g.ApprovalMode != "" && live.ApprovalMode != g.ApprovalMode:
		return fmt.Errorf("the host did not take the session's approval mode, %s; choose one: -- --approval-mode MODE", g.ApprovalMode)
	}
	return g.verifyExtensions(live.Extensions)
}

// addedTools are those that a host has, though the session did not and the user has not chosen.
func (g guards) addedTools(opened protocol.Opened) []string {
	if g.given.Has(toolFlags...) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(opened.Guards.Tools), func(tool string) bool { return slices.Contains(g.Tools, tool) })
}

// verifyExtensions is for OMP, which goes on without an extension that fails to load. Pi stops.
func (g guards) verifyExtensions(loaded []string) error {
	for _, arg := range g.args() {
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
