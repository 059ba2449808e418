package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
)

// storedList is the name of a file in the state directory that holds a list of strings.
type storedList string

const (
	// outsideFiles holds the paths of session files that are in no store.
	outsideFiles storedList = "outside-sessions.json"
	// pins holds the ids of pinned sessions.
	pins storedList = "pins.json"

	listVersion = 1
)

type listFile struct {
	V        int      `json:"v"`
	Sessions []string `json:"sessions"`
}

func (l storedList) read() ([]string, error) {
	dir, err := appdir.StatePath()
	if err != nil {
		return nil, nil //nolint:nilerr // With no home directory, nothing can have been stored.
	}
	path := filepath.Join(dir, string(l))
	data, err := files.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file listFile
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file); err != nil {
		return nil, fmt.Errorf("%s is damaged; mend or delete it: %w", path, err)
	}
	if file.V > listVersion {
		return nil, fmt.Errorf("%s was written by a newer pi-valet; update this one", path)
	}
	return file.Sessions, nil
}

// update changes the list under a lock. It never overwrites a file that it cannot read.
func (l storedList) update(change func([]string) []string) error {
	dir, err := appdir.StateDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, string(l))
	unlock, err := appdir.Lock(path+".lock", lockPatience)
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer unlock()
	list, err := l.read()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(listFile{listVersion, change(list)}, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(path, data)
}

// Pin pins or unpins a session. The session's file is not touched.
func Pin(s Session, pinned bool) error {
	return pins.update(func(ids []string) []string {
		if ids = slices.DeleteFunc(ids, func(id string) bool { return id == s.ID }); pinned {
			return append(ids, s.ID)
		}
		return ids
	})
}

// PinnedFirst moves the pinned sessions to the front, and otherwise keeps the order.
func PinnedFirst(sessions []Session) []Session {
	return append(only(sessions, func(s Session) bool { return s.Pinned }), only(sessions, func(s Session) bool { return !s.Pinned })...)
}

// Remember makes List and Resolve include a session file that is in no store, as under --session-dir.
// It also forgets the remembered files that are gone.
func Remember(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// A store that a variable or a project's settings name is not seen from elsewhere, so its files count as outside.
	l := locate(path)
	for _, agentDir := range l.store.AgentDirs {
		if !l.nested && l.store.Dir == filepath.Join(agentDir, "sessions") && os.Getenv("PI_CODING_AGENT_DIR") == "" {
			return nil
		}
	}
	return outsideFiles.update(func(paths []string) []string {
		return append(slices.DeleteFunc(paths, func(p string) bool { return p == path || isGone(p) }), path)
	})
}

func remembered(warn func(error)) []string {
	paths, err := outsideFiles.read()
	if err != nil {
		warn(err)
	}
	return slices.DeleteFunc(paths, isGone)
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
