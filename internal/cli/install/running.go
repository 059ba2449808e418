package install

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

// Windows cannot remove or replace a program that runs, but it can rename one.

func isWindowsBinary(path string) bool { return strings.HasSuffix(path, ".exe") }

func oldPrefix(path string) string { return filepath.Base(path) + ".old-" }

// setAside moves a running binary among the temporary files. If those are on another drive, it stays in its folder.
func setAside(path string) error {
	name := oldPrefix(path) + rand.Text()
	if os.Rename(path, filepath.Join(os.TempDir(), name)) == nil {
		return nil
	}
	return files.Rename(path, filepath.Join(filepath.Dir(path), name))
}

// ClearOldBinaries removes the binaries that were set aside from a path, and returns those that still run.
func ClearOldBinaries(path string) (running []string) {
	if !isWindowsBinary(path) {
		return nil
	}
	for _, dir := range []string{os.TempDir(), filepath.Dir(path)} {
		for _, old := range oldBinariesIn(dir, path) {
			if os.Remove(old) != nil {
				running = append(running, old)
			}
		}
	}
	return running
}

func oldBinariesIn(dir, path string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), oldPrefix(path)) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
