package waitlist

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/proc"
)

// Directory is a project's, in which `pi-valet resume` runs one turn at a time. Its value is the path of its lock.
type Directory string

// BackgroundTurn is what the sessions that are open in a directory learn of a turn that runs there.
type BackgroundTurn struct {
	V       int          `json:"v"`
	Session string       `json:"session"`
	Title   string       `json:"title"`
	Process proc.Process `json:"process"`
}

// DirectoryOf gives the same value for every path to a directory.
func DirectoryOf(path string) (Directory, error) {
	locks, err := appdir.StateDir("directories")
	resolved, _ := filepath.EvalSymlinks(path)
	return Directory(filepath.Join(locks, proc.Digest(resolved))), err
}

// Lock keeps two agents from editing one project at once, even if two commands run them. Unlock is nil while another has it.
func (d Directory) Lock() (unlock func(), err error) {
	release, err := appdir.Lock(string(d), 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return func() {
		// A file that cannot be removed is ignored once its process has ended.
		_ = files.Remove(d.TurnFile())
		release()
	}, nil
}

// TurnFile changes when a turn starts or ends in the directory.
func (d Directory) TurnFile() string { return string(d) + ".json" }

// Announce tells the sessions that are open in the directory whose turn runs there. The caller must have the lock.
func (d Directory) Announce(sessionID, title string) error {
	data, _ := json.Marshal(BackgroundTurn{version, sessionID, title, proc.Self()})
	return files.Replace(d.TurnFile(), data)
}

// Turn is zero unless one runs in the directory.
func (d Directory) Turn() (turn BackgroundTurn) {
	if data, _ := files.Read(d.TurnFile()); json.Unmarshal(data, &turn) != nil || turn.Process.State() != proc.Running {
		return BackgroundTurn{}
	}
	return turn
}
