package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// checkCopies tries each copy in the host, unless hostVersion is empty because the host cannot be used.
func (r *report) checkCopies(ctx context.Context, target install.Target, packages []install.Package, hostVersion string) {
	copies := slices.DeleteFunc(slices.Clone(packages), func(p install.Package) bool { return p.Name != install.Name })
	var removals []string
	for _, p := range copies {
		// A project's copy is code that the user may not trust, and another version would not talk to this command.
		if complete := r.checkCopy(ctx, p); complete && hostVersion != "" && !p.InProject && p.Version == protocol.Version {
			r.tryCopy(ctx, target, p, hostVersion)
		}
		removals = append(removals, p.Removal)
	}
	switch {
	case target.IsTurnedOff(packages):
		r.add("extension", Problem, "pi-valet is installed, but "+target.Host()+" is set not to load it", "turn it on in the settings in "+target.AgentDir)
	case len(copies) == 0:
		r.add("extension", Problem, "pi-valet is not installed in "+target.AgentDir+", or is turned off", "run `pi-valet install`")
	case len(copies) > 1:
		r.add("extension", Problem, fmt.Sprintf("%d copies are installed, and only the first to load works", len(copies)),
			"keep one: "+strings.Join(removals, ", or "))
	}
}

func (r *report) checkCopy(ctx context.Context, p install.Package) (complete bool) {
	if !p.Complete() {
		r.add("extension", Problem, "files are missing from "+p.Path, p.Repair)
		return false
	}
	mismatch := fmt.Sprintf("%s in %s, but this command is %s and cannot try it", p.Version, p.Path, protocol.Version)
	switch {
	case p.Version == protocol.Version:
		r.add("extension", OK, p.Version+" in "+p.Path, "")
	case !isOlder(p.Version, protocol.Version):
		r.add("extension", Advice, mismatch, "update this command, or run the one that came with the extension")
	case p.InProject:
		r.add("extension", Advice, mismatch, p.Repair)
	default:
		// An older release may be silently broken on the host of today.
		r.add("extension", Problem, mismatch, p.Repair)
	}
	r.checkBinary(ctx, p)
	return true
}

func (r *report) checkBinary(ctx context.Context, p install.Package) {
	binary, remedy := os.Getenv("PI_VALET_BIN"), "correct or unset PI_VALET_BIN"
	if binary == "" {
		binary, remedy = binaryOf(p.Path), p.Repair
	}
	if _, err := program.Find(binary); err != nil {
		r.add("binary", Problem, binary+" is missing or not executable", remedy)
		return
	}
	if p.InProject {
		r.add("binary", OK, binary+" (not run, as it belongs to this project)", "")
		return
	}
	switch version, err := askVersion(ctx, program.Command(ctx, binary, "version")); {
	case err != nil:
		r.add("binary", Problem, fmt.Sprintf("%s does not run: %v", binary, err), remedy)
	case version != p.Version:
		r.add("binary", Problem, fmt.Sprintf("%s is version %s, but the extension is %s", binary, version, p.Version), remedy)
	default:
		r.add("binary", OK, version+" at "+binary, "")
	}
}

// binaryOf looks where findBinary in extension/transport.ts does.
func binaryOf(dir string) string {
	name := filepath.Join("bin", install.ThisPlatform().Executable())
	beside := filepath.Join(dir, name)
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || files.Exists(beside) {
		return beside
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if packaged := filepath.Join(dir, "node_modules", install.ThisPlatform().Package(), name); files.Exists(packaged) {
			return packaged
		}
	}
	return beside
}
