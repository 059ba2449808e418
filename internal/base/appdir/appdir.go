// Package appdir knows pi-valet's own directories, and how its processes take turns with a file.
package appdir

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// StateParts is the state directory's path below the home directory. It ignores the XDG variables,
// so that a host and a command agree even if their environments do not.
func StateParts(goos string) []string {
	if goos == "windows" {
		return []string{"AppData", "Local", "State", "pi-valet"}
	}
	return []string{".local", "state", "pi-valet"}
}

// StatePath is the folder for what must outlast the cache. It may not exist.
func StatePath() (string, error) {
	home, err := os.UserHomeDir()
	if err == nil && !filepath.IsAbs(home) {
		err = fmt.Errorf("%q is not an absolute path", home)
	}
	if err != nil {
		return "", fmt.Errorf("no home directory: %w", err)
	}
	return filepath.Join(home, filepath.Join(StateParts(runtime.GOOS)...)), nil
}

// StateDir returns StatePath, or a folder in it, having seen that it exists.
func StateDir(folder ...string) (string, error) {
	dir, err := StatePath()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, filepath.Join(folder...))
	return dir, os.MkdirAll(dir, 0o700)
}

// CachePath is pi-valet's folder in the user's cache directory. It may not exist.
func CachePath() (string, error) {
	base, err := os.UserCacheDir()
	return filepath.Join(base, "pi-valet"), err
}

// CacheDir returns CachePath, having seen that it exists and is private.
func CacheDir() (string, error) {
	dir, err := CachePath()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm()&0o077 == 0 {
		return dir, err
	}
	return dir, os.Chmod(dir, 0o700)
}

// RemoveOlder clears a folder of the files that have not been written for age. What it cannot remove stays.
func RemoveOlder(dir string, age time.Duration) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > age {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
