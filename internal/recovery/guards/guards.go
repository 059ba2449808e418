// Package guards gives a resumed session the tools, permissions and host arguments that it had, which
// reopening its file does not bring back. If they cannot be restored for certain, it refuses.
package guards

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// The flags by which the user can overrule each part of the record.
var (
	toolFlags     = []string{"--tools", "--no-tools"}
	trustFlags    = []string{"--approve", "--no-approve"}
	approvalFlags = []string{"--approval-mode", "--auto-approve", "--yolo"}
	modelFlags    = []string{"--model", "--provider"}
)

// reservedFlags would have the host run another session, or this one in another way.
var reservedFlags = []string{
	"--mode", "--print", "--session", "--session-id", "--resume", "--continue", "--fork", "--no-session", "--cwd", "--name", "--restore", "--goal",
}

// Plan is how to start the host for a resumed session: as its wait recorded, except where the user says otherwise.
type Plan struct {
	record.Guards
	kind host.Kind
	// repeated are the arguments on record, and given the user's.
	repeated, given host.Args
	// listTools is unset while the host's default tools may do: see host.Descriptor.ListingToolsChangesThem.
	listTools bool
}

// NewPlan refuses unless the tools, the permissions and the arguments are each on record or given.
func NewPlan(kind host.Kind, recorded *record.Guards, model protocol.Model, given host.Args) (Plan, error) {
	if i := slices.IndexFunc(given, func(a host.Arg) bool { return slices.Contains(reservedFlags, a.Flag) }); i >= 0 {
		return Plan{}, fmt.Errorf("%s cannot be among the host arguments: resume chooses the session and the mode", given[i].Flag)
	}
	g := Plan{Guards: record.Guards{Provider: model.Provider, Model: model.ID}, kind: kind, given: given}
	g.listTools = !kind.Descriptor().ListingToolsChangesThem
	if recorded != nil {
		g.Guards = *recorded
	} else if needed := g.exampleArgs(true, true); needed != "" {
		return Plan{}, errors.New("the session has no record of the tools and permissions that it had: pi-valet saved no wait when it stopped.\n" +
			"Give them as host arguments, with any -e extensions that it had. For example: -- " + needed)
	}
	if needed := g.exampleArgs(false, g.ApprovalMode == ""); needed != "" {
		return Plan{}, errors.New("the session's approval mode could not be read when it stopped, and the host would default to asking nothing; " +
			"give one, for example: -- " + needed)
	}
	if g.Planning {
		return Plan{}, errors.New("the session stopped in OMP's plan mode, which a headless host does not have; open it in OMP, where it resumes by itself")
	}
	missing := slices.DeleteFunc(slices.Clone(g.Withheld), func(flag string) bool { return given.Has(flag) })
	if len(missing) > 0 {
		return Plan{}, fmt.Errorf("the session ran with host arguments that are not stored; give them again, with any values: -- %s",
			strings.Join(missing, " "))
	}
	var err error
	g.repeated, err = g.repeatable()
	return g, err
}

// Check tells why `resume` would refuse a stopped session if it were given no host arguments. It starts
// no host, so Verify may still refuse.
func Check(s index.Session) error {
	if info, err := os.Stat(s.Cwd); err != nil || !info.IsDir() {
		return fmt.Errorf("its directory, %q, is gone", s.Cwd)
	}
	var recorded *record.Guards
	if s.Wait != nil {
		recorded = s.Wait.Guards
	}
	_, err := NewPlan(s.Host, recorded, protocol.Model{}, nil)
	return err
}

// CommandLine returns the host's arguments.
func (g Plan) CommandLine() host.Args {
	repeated := g.repeated
	if g.listTools || len(g.Tools) == 0 || g.given.Has(toolFlags...) {
		repeated = repeated.Without(toolFlags...)
	}
	return slices.Concat(host.ParseArgs(g.kind, g.restoringWords(), ""), repeated, g.given).KeepingExtensions(g.kind)
}

// Words returns the arguments with which a person should open a waiting session. It leaves out what would
// hamper them afterwards: a deadline, and a list of the tools that happened to be active.
func Words(s index.Session) []string {
	if s.Wait == nil || s.Wait.Guards == nil {
		return nil
	}
	g := Plan{Guards: *s.Wait.Guards, kind: s.Host}
	if modes := s.Host.Descriptor().ApprovalModes; g.ApprovalMode == "" && len(modes) > 0 {
		g.ApprovalMode = modes[0]
	}
	restoring := host.ParseArgs(s.Host, g.restoringWords(), "").Without(slices.Concat(modelFlags, toolFlags)...)
	repeated := slices.DeleteFunc(host.ParseArgs(s.Host, g.Args, "").Repeated(), isGone)
	return slices.Concat(restoring, repeated).Without("--max-time").KeepingExtensions(s.Host).Words()
}

// exampleArgs returns example arguments for what is unknown and the user has not given, or "".
func (g Plan) exampleArgs(toolsUnknown, approvalUnknown bool) string {
	var words []string
	if toolsUnknown && !g.given.Has(toolFlags...) {
		words = append(words, "--tools", "read,bash,edit,write")
	}
	if modes := g.kind.Descriptor().ApprovalModes; approvalUnknown && len(modes) > 0 && !g.given.Has(approvalFlags...) {
		words = append(words, "--approval-mode", modes[0])
	}
	return strings.Join(words, " ")
}

// repeatable returns the arguments on record. One whose file is gone has to be given anew.
func (g Plan) repeatable() (host.Args, error) {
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
	isText := strings.Contains(arg.Flag, "system-prompt") && (strings.Contains(arg.Value, "\n") || filepath.Dir(arg.Value) == "/")
	_, err := os.Stat(arg.Value)
	return filepath.IsAbs(arg.Value) && !isText && errors.Is(err, os.ErrNotExist)
}

func (g Plan) restoringWords() []string {
	var words []string
	restore := func(overruling []string, restoring ...string) {
		if !g.given.Has(overruling...) {
			words = append(words, restoring...)
		}
	}
	restore(modelFlags, "--model", g.SessionModel().String())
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
func (g Plan) toolsToList() []string {
	return slices.DeleteFunc(slices.Clone(g.Tools), func(tool string) bool {
		return slices.ContainsFunc(g.repeated, func(a host.Arg) bool {
			return slices.Contains(toolFlags, a.Flag) && !slices.Contains(strings.Split(a.Value, ","), tool)
		})
	})
}

// SessionModel is the model that the session ran on.
func (g Plan) SessionModel() protocol.Model { return protocol.Model{Provider: g.Provider, ID: g.Model} }
