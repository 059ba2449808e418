package guards

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/disk"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Turn is a stopped turn, and what it ran under.
type Turn struct {
	Kind                 host.Kind
	SessionID, FailureID string
	record.Conditions
	// Copies are other files that may hold the session.
	Copies []string
	// MayRunTwice means that the user has asked for the turn, whatever a copy or an unsaved run has done.
	MayRunTwice bool
}

// Check is made before every retry that the user has not asked for, by whatever route.
// It compares what the turn ran under with what it would run under now.
func Check(turn Turn, now record.Conditions) (hold recovery.Hold) {
	place := placeDifferences(turn.Place, now.Place)
	if file := now.Place.File; file != "" {
		if err := disk.CheckAppend(file); err != nil {
			hold.CannotSave = fmt.Sprintf("%v (%s)", index.WithoutPath(err), index.ShortPath(file))
		}
		if !turn.MayRunTwice {
			place = append(place, turn.rivals(file)...)
		}
	}
	if !turn.MayRunTwice && waitlist.IsDealtWith(turn.SessionID, turn.FailureID) {
		place = append(place, "it has been run or ended already, in a copy of the session or in a way that could not be saved")
	}
	switch had := turn.Guards; {
	case had == nil:
	case now.Guards == nil:
		hold.Permissions = "this host does not tell which tools and permissions it runs with"
	default:
		lost, changed := extensionDifferences(had.Extensions, now.Guards.Extensions, now.Guards.Args, now.Place.Dir)
		place = append(place, changed...)
		hold.Permissions = strings.Join(slices.Concat(widerPermissions(turn.Kind, had, now.Guards), flagDifferences(turn.Kind, had, now.Guards), lost), "; ")
	}
	hold.Place = strings.Join(place, "; ")
	return hold
}

func placeDifferences(had, now *record.Place) (found []string) {
	if had == nil {
		return nil
	}
	// Any other user may do less than root.
	if now.User != had.User && had.User != 0 {
		who := fmt.Sprint("user ", now.User)
		if now.User == 0 {
			who = "root"
		}
		found = append(found, fmt.Sprintf("it would run as %s, not as user %d", who, had.User))
	}
	switch {
	case !isWithin(now.Dir, had.Dir) || !isWithin(had.Dir, now.Dir):
		found = append(found, fmt.Sprintf("it would run in %s, not in %s", index.ShortPath(now.Dir), index.ShortPath(had.Dir)))
	case had.Branch != "" && now.Branch == "":
		found = append(found, fmt.Sprintf("it ran on git's %s, and the repository is gone", had.Branch))
	case had.Branch != "" && now.Branch != had.Branch:
		found = append(found, fmt.Sprintf("git has %s checked out, not %s", now.Branch, had.Branch))
	}
	return found
}

func widerPermissions(kind host.Kind, had, now *record.Guards) (found []string) {
	if added := without(now.Tools, had.Tools, kind.Descriptor().TerminalTools); len(added) > 0 {
		found = append(found, "it would have more tools ("+strings.Join(added, ", ")+")")
	}
	if asksLess(kind, now.ApprovalMode, had.ApprovalMode) {
		before := ", not " + had.ApprovalMode
		if had.ApprovalMode == "" {
			before = ", and the earlier one is not known"
		}
		found = append(found, "its approval mode would be "+now.ApprovalMode+before)
	}
	if looser := looserRules(had, now); len(looser) > 0 {
		found = append(found, "the approval rules allow more for "+strings.Join(looser, ", "))
	}
	if isTrue(now.Trusted) && !isTrue(had.Trusted) {
		found = append(found, "the project is now trusted")
	}
	if had.Planning && !now.Planning {
		found = append(found, "it would not be in plan mode")
	}
	return found
}

// asksLess reports whether an approval mode lets something pass that another would ask about. Each of always-ask
// and always-ask-cached does so, since one asks before a read and the other does not remember an answer.
func asksLess(kind host.Kind, mode, than string) bool {
	modes := kind.Descriptor().ApprovalModes
	freedom := func(mode string) int { return slices.Index(modes, strings.TrimSuffix(mode, "-cached")) }
	if freedom(mode) < 0 || freedom(than) < 0 {
		return mode != than && slices.Index(modes, mode) != 0
	}
	return mode != than && freedom(mode) >= freedom(than)
}

func looserRules(had, now *record.Guards) (subjects []string) {
	if had.Rules == nil {
		return nil
	}
	// With no rule, the approval mode decides.
	freedom := map[string]int{"deny": 0, "prompt": 1, "": 2, "allow": 3}
	if had.ApprovalMode == "yolo" {
		freedom["allow"] = freedom[""]
	}
	inEither := maps.Clone(had.Rules)
	maps.Copy(inEither, now.Rules)
	for _, subject := range slices.Sorted(maps.Keys(inEither)) {
		if freedom[now.Rules[subject]] > freedom[had.Rules[subject]] {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func flagDifferences(kind host.Kind, had, now *record.Guards) (found []string) {
	before, after := host.ParseArgs(kind, had.Args, ""), host.ParseArgs(kind, now.Args, "")
	lost, gained := without(had.Withheld, now.Withheld), without(now.Withheld, had.Withheld)
	for _, arg := range before {
		switch {
		case arg.MayBeDropped(), slices.ContainsFunc(after, func(a host.Arg) bool { return a.Keeps(arg) || (a.Flag == arg.Flag && isSameFile(a.Value, arg.Value)) }):
		case arg.Flag == "--extension" && (isValet(arg.Value) || (had.Extensions != nil && now.Extensions != nil)):
		case arg.Flag == "--trusted-extension" && isValet(arg.Value) && after.Has(arg.Flag):
		// A typed list of tools limits OMP beyond what its active tools show. A shorter one does so too.
		case slices.Contains(toolFlags, arg.Flag) && after.Has(toolFlags...) && len(without(typedTools(after), typedTools(before))) == 0:
		default:
			lost = append(lost, describe(arg))
		}
	}
	for _, arg := range after {
		if arg.Widens() && !slices.Contains(before, arg) {
			gained = append(gained, describe(arg))
		}
	}
	if len(lost) > 0 {
		found = append(found, "it would run without "+strings.Join(lost, ", "))
	}
	// Nothing tells whether an extension's flag limits the agent or frees it.
	if len(gained) > 0 {
		found = append(found, "it would run with "+strings.Join(gained, ", "))
	}
	for _, flag := range slices.Sorted(maps.Keys(had.ValueChecks)) {
		if check, hasValue := now.ValueChecks[flag]; hasValue && check != had.ValueChecks[flag] {
			found = append(found, flag+" has another value")
		}
	}
	return found
}

func typedTools(args host.Args) []string {
	return strings.FieldsFunc(args.Value("--tools"), func(r rune) bool { return r == ',' })
}

func describe(arg host.Arg) string {
	if filepath.IsAbs(arg.Value) && !strings.Contains(arg.Value, "\n") {
		return arg.Flag + " " + index.ShortPath(arg.Value)
	}
	return strings.TrimSpace(arg.Flag + " " + text.Cut(text.Line(redact.Secrets(arg.Value)), 40))
}

func without(all []string, lists ...[]string) []string {
	unwanted := slices.Concat(lists...)
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(unwanted, s) })
}
