package doctor

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pi-valet/pi-valet/internal/install"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

func (r *report) checkCopies(target install.Target) {
	copies := target.Copies()
	var removals []string
	for _, p := range copies {
		r.checkCopy(p)
		removals = append(removals, p.Removal)
	}
	switch {
	case len(copies) == 0:
		r.add("extension", Problem, "pi-valet is not installed in "+target.AgentDir+", or is turned off", "run `pi-valet install`")
	case len(copies) > 1:
		r.add("extension", Problem, fmt.Sprintf("%d copies are installed, and only the first to load works", len(copies)),
			"keep one: "+strings.Join(removals, ", or "))
	}
}

func (r *report) checkCopy(p install.Package) {
	if !p.Complete() {
		r.add("extension", Problem, "files are missing from "+p.Path, p.Repair)
		return
	}
	if p.Version == protocol.Version {
		r.add("extension", OK, p.Version+" in "+p.Path, "")
	} else {
		r.add("extension", Advice, fmt.Sprintf("%s in %s, but this command is %s", p.Version, p.Path, protocol.Version),
			"update the older of the two; for the extension, "+p.Repair)
	}

	binary, remedy := os.Getenv("PI_VALET_BIN"), "correct or unset PI_VALET_BIN"
	if binary == "" {
		binary, remedy = binaryOf(p.Path), p.Repair
	}
	if _, err := exec.LookPath(binary); err != nil {
		r.add("binary", Problem, binary+" is missing or not executable", remedy)
		return
	}
	if p.InProject {
		r.add("binary", OK, binary+" (not run, as it belongs to this project)", "")
		return
	}
	switch version, err := askVersion(binary, "version"); {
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
	if err != nil || exists(beside) {
		return beside
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if packaged := filepath.Join(dir, "node_modules", install.ThisPlatform().Package(), name); exists(packaged) {
			return packaged
		}
	}
	return beside
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
