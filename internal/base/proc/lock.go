package proc

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
)

const (
	// LockFolder is the folder in the state directory with one lock file for each process.
	LockFolder = "processes"
	// LockVariable names the lock whose file a host has passed to us as descriptor 3.
	LockVariable = "PI_VALET_LOCK"
	// lockGrace is how long a new lock file may be unlocked: a host creates it before its engine locks it.
	lockGrace = time.Minute
)

var errNoLock = errors.New("the process has no lock")

func lockPath(name string) (string, error) {
	if name == "" || filepath.Base(name) != name {
		return "", errNoLock
	}
	state, err := appdir.StatePath()
	return filepath.Join(state, LockFolder, name), err
}

func isLocked(name string) (bool, error) {
	path, err := lockPath(name)
	if err != nil {
		return false, err
	}
	return probeLock(path)
}

// takeLock returns the name of a new lock that this process holds, or "" if there can be none.
func takeLock() string {
	name := rand.Text()
	if dir, err := appdir.StateDir(LockFolder); err != nil || holdLock(filepath.Join(dir, name)) != nil {
		return ""
	}
	return name
}

// LockForHost locks the file that the host has opened and passed to us. The lock then lasts exactly as long as the host.
// If that fails, the host is known by its process id.
func LockForHost() {
	if path, err := lockPath(os.Getenv(LockVariable)); err == nil {
		lockInherited(path)
	}
	os.Unsetenv(LockVariable)
}

// RemoveOldLocks deletes the lock files of processes that have ended.
func RemoveOldLocks() {
	dir, _ := appdir.StateDir(LockFolder)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()).Abs() < lockGrace {
			continue
		}
		if held, err := isLocked(entry.Name()); err == nil && !held {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
