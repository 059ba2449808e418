package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
)

// OwnBinary returns the running program.
func OwnBinary() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// AddCommand writes a binary to path, unless something that is not a build of pi-valet is there.
func AddCommand(path string, binary []byte) (Outcome, error) {
	existed, err := ourCommandAt(path)
	if err != nil {
		return Unchanged, err
	}
	changed, err := apply(change{path, binary, 0o755})
	return outcomeOf(changed, existed), err
}

// RemoveCommand undoes AddCommand.
func RemoveCommand(path string) (Outcome, error) {
	if existed, err := ourCommandAt(path); !existed {
		return Unchanged, err
	}
	return Removed, remove(path)
}

// ourCommandAt fails for a link too, which belongs to whoever made it: npm, say.
func ourCommandAt(path string) (bool, error) {
	if info, _ := os.Lstat(path); info == nil {
		return false, nil
	} else if info.Mode().IsRegular() {
		// Go records the module in every binary. Parsing that with debug/buildinfo would add to each idle engine's memory.
		theirs, _ := os.ReadFile(path)
		if ours, ok := debug.ReadBuildInfo(); ok && bytes.Contains(theirs, []byte("\nmod\t"+ours.Main.Path+"\t")) {
			return true, nil
		}
	}
	return false, fmt.Errorf("%s was not made by `pi-valet install`, so it is left alone; move it away, or choose another directory", path)
}

// OnPath reports whether dir is one of the PATH's.
func OnPath(dir string) bool {
	wanted, _ := os.Stat(dir)
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(entry); err == nil && os.SameFile(info, wanted) {
			return true
		}
	}
	return false
}
