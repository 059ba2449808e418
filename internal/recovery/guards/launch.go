// Package guards sees that a resumed turn gets nothing that it did not have. It records what a turn ran under, compares
// that with the present before each retry, and gives a host that we start the arguments that restore it.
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

// Launch is how to start the host for a resumed session: as its wait recorded, except where the user says otherwise.
type Launch struct {
	record.Guards
	kind host.Kind
	// repeated are the arguments on record, and given the user's.
	repeated, given host.Args
	// listTools is unset while the host's default tools may do: see host.Descriptor.ListingToolsChangesThem.
	listTools bool
	// anyway means that the user wants the turn run without what cannot be restored.
	anyway bool
}

// NewLaunch refuses unless the tools, the permissions and the arguments are each on record or given.
func NewLaunch(kind host.Kind, recorded *record.Guards, model protocol.Model, given host.Args, anyway bool) (Launch, error) {
	if i := slices.IndexFunc(given, func(a host.Arg) bool { return slices.Contains(reservedFlags, a.Flag) }); i >= 0 {
		return Launch{}, fmt.Errorf("%s cannot be among the host arguments: resume chooses the session and the mode", given[i].Flag)
	}
	l := Launch{Guards: record.Guards{Provider: model.Provider, Model: model.ID}, kind: kind, given: given, anyway: anyway}
	l.listTools = !kind.Descriptor().ListingToolsChangesThem
	if recorded != nil {
		l.Guards = *recorded
	} else if needed := l.exampleArgs(true, true); needed != "" {
		return Launch{}, errors.New("the session has no record of the tools and permissions that it had: pi-valet saved no wait when it stopped.\n" +
			"Give them as host arguments, with any -e extensions that it had. For example: -- " + needed)
	}
	if needed := l.exampleArgs(false, l.ApprovalMode == ""); needed != "" {
		return Launch{}, errors.New("the session's approval mode could not be read when it stopped, and the host would default to asking nothing; " +
			"give one, for example: -- " + needed)
	}
	if l.Planning && !anyway {
		return Launch{}, errors.New("the session stopped in OMP's plan mode, which a headless host does not have; open it in OMP, where it resumes by itself")
	}
	missing := slices.DeleteFunc(slices.Clone(l.Withheld), func(flag string) bool { return given.Has(flag) })
	if len(missing) > 0 && !anyway {
		return Launch{}, fmt.Errorf("the session ran with host arguments that are not stored; give them again, with any values: -- %s",
			strings.Join(missing, " "))
	}
	var err error
	l.repeated, err = l.repeatable()
	return l, err
}

// CommandLine returns the host's arguments.
func (l Launch) CommandLine() host.Args {
	repeated := l.repeated
	if l.listTools || len(l.Tools) == 0 || l.given.Has(toolFlags...) {
		repeated = repeated.Without(toolFlags...)
	}
	return slices.Concat(host.ParseArgs(l.kind, l.restoringWords(), ""), repeated, l.given).KeepingExtensions(l.kind)
}

// ArgsForPerson returns the arguments with which a person should open a waiting session. It leaves out what would
// hamper them afterwards: a deadline, and a list of the tools that happened to be active. The host's engine makes the check.
func ArgsForPerson(kind host.Kind, recorded *record.Guards) []string {
	if recorded == nil {
		return nil
	}
	l := Launch{Guards: *recorded, kind: kind}
	if modes := kind.Descriptor().ApprovalModes; l.ApprovalMode == "" && len(modes) > 0 {
		l.ApprovalMode = modes[0]
	}
	restoring := host.ParseArgs(kind, l.restoringWords(), "").Without(slices.Concat(modelFlags, toolFlags)...)
	repeated := slices.DeleteFunc(host.ParseArgs(kind, l.Args, "").Repeated(), isGone)
	return slices.Concat(restoring, repeated).Without("--max-time").KeepingExtensions(kind).Words()
}

// exampleArgs returns example arguments for what is unknown and the user has not given, or "".
func (l Launch) exampleArgs(toolsUnknown, approvalUnknown bool) string {
	var words []string
	if toolsUnknown && !l.given.Has(toolFlags...) {
		words = append(words, "--tools", "read,bash,edit,write")
	}
	if modes := l.kind.Descriptor().ApprovalModes; approvalUnknown && len(modes) > 0 && !l.given.Has(approvalFlags...) {
		words = append(words, "--approval-mode", modes[0])
	}
	return strings.Join(words, " ")
}

// repeatable returns the arguments on record. One whose file is gone has to be given anew.
func (l Launch) repeatable() (host.Args, error) {
	var kept host.Args
	for _, arg := range host.ParseArgs(l.kind, l.Args, "").Repeated() {
		switch {
		case !isGone(arg):
			kept = append(kept, arg)
		case !l.given.Has(arg.Flag) && !l.anyway && !isValet(arg.Value):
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

func (l Launch) restoringWords() []string {
	var words []string
	restore := func(overruling []string, restoring ...string) {
		if !l.given.Has(overruling...) {
			words = append(words, restoring...)
		}
	}
	restore(modelFlags, "--model", l.UsedModel().String())
	if len(l.Tools) == 0 || (l.listTools && len(l.toolsToList()) == 0) {
		restore(toolFlags, "--no-tools")
	} else if l.listTools {
		restore(toolFlags, "--tools", strings.Join(l.toolsToList(), ","))
	}
	if l.Trusted != nil && *l.Trusted {
		restore(trustFlags, "--approve")
	} else if l.Trusted != nil {
		restore(trustFlags, "--no-approve")
	}
	if l.ApprovalMode != "" {
		restore(approvalFlags, "--approval-mode", l.ApprovalMode)
	}
	return words
}

// toolsToList leaves out the tools that OMP added to a typed list by itself. Such a write tool cannot touch files,
// but one that --tools names can.
func (l Launch) toolsToList() []string {
	return slices.DeleteFunc(slices.Clone(l.Tools), func(tool string) bool {
		return slices.ContainsFunc(l.repeated, func(a host.Arg) bool {
			return slices.Contains(toolFlags, a.Flag) && !slices.Contains(strings.Split(a.Value, ","), tool)
		})
	})
}
