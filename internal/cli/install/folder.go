package install

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/extension"
)

const (
	// receipt marks a folder as ours, and lists the files in it that are.
	receipt  = ".pi-valet-files"
	manifest = "package.json"
)

// Outcome is what became of a folder or a command.
type Outcome int

// The outcomes.
const (
	Unchanged Outcome = iota
	Created
	Updated
	Removed
)

// Install writes the extension and a binary to the target's folder. A running host keeps the engine that it has.
func (t Target) Install(binary []byte) (Outcome, error) {
	dir := t.Folder()
	before, err := readReceipt(dir)
	if err != nil {
		return Unchanged, err
	}
	if entries, _ := os.ReadDir(dir); before == nil && len(entries) > 0 {
		return Unchanged, fmt.Errorf("%s was not made by `pi-valet install`, so it is left alone; move it away and install again", dir)
	}
	files, err := extension.Files()
	if err != nil {
		return Unchanged, err
	}
	binaryName := "bin/" + ThisPlatform().Executable()
	files[binaryName] = binary
	names := slices.Sorted(maps.Keys(files))
	stale := slices.DeleteFunc(slices.Clone(before), func(name string) bool { return files[name] != nil })

	// The receipt comes first, so that an interrupted install can be repeated or undone.
	if err := writeReceipt(dir, slices.Concat(names, stale)); err != nil {
		return Unchanged, err
	}
	// In this order the manifest, by which a host finds the extension, comes last.
	var changes []change
	for _, name := range names {
		mode := fs.FileMode(0o644)
		if name == binaryName {
			mode = 0o755
		}
		changes = append(changes, change{filepath.Join(dir, name), files[name], mode})
	}
	changed, err := apply(changes...)
	if err == nil {
		err = removeAll(dir, stale)
	}
	if err == nil {
		err = writeReceipt(dir, names)
	}
	return outcomeOf(changed, before != nil), err
}

// Uninstall removes what Install wrote, and the folder unless someone has put more in it.
func (t Target) Uninstall() (Outcome, error) {
	dir := t.Folder()
	names, err := readReceipt(dir)
	if names == nil {
		return Unchanged, err
	}
	slices.Reverse(names)
	if err := removeAll(dir, names); err != nil {
		return Unchanged, err
	}
	// While an old binary is in the folder, the receipt lets a later install or uninstall know it as ours.
	if len(oldBinariesIn(filepath.Dir(t.Binary()), t.Binary())) > 0 {
		return Removed, nil
	}
	if err := remove(filepath.Join(dir, receipt)); err != nil {
		return Unchanged, err
	}
	removeIfEmpty(dir)
	return Removed, nil
}

func outcomeOf(changed, existed bool) Outcome {
	switch {
	case !changed:
		return Unchanged
	case existed:
		return Updated
	}
	return Created
}

// readReceipt returns nil if there is none.
func readReceipt(dir string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(dir, receipt))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append([]string{}, strings.Fields(string(data))...), func(name string) bool {
		return !filepath.IsLocal(name) || filepath.Clean(name) == "."
	}), nil
}

func writeReceipt(dir string, names []string) error {
	_, err := apply(change{filepath.Join(dir, receipt), []byte(strings.Join(names, "\n") + "\n"), 0o644})
	return err
}

// removeAll removes files, and the folders below dir that this leaves empty.
func removeAll(dir string, names []string) error {
	for _, name := range names {
		if err := remove(filepath.Join(dir, name)); err != nil {
			return err
		}
		for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
			removeIfEmpty(filepath.Join(dir, parent))
		}
	}
	return nil
}

// removeIfEmpty looks first, because os.Remove would take a link to a folder whatever is in it.
func removeIfEmpty(dir string) {
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		os.Remove(dir)
	}
}
