package ledger

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// lockTimeout bounds the wait for a process that was suspended while it held the lock.
const lockTimeout = time.Second

// Store shares a Ledger through the user's cache directory.
// Where that cannot be used it keeps the ledger in memory, and the session manages alone.
type Store struct {
	ledger Ledger
	// unsaved means that the file is behind the ledger in memory.
	unsaved bool
	// seen is the file's content at the last Update.
	seen []byte
}

// Read returns the ledger as it stands. It is empty if there is none.
func Read() Ledger {
	ledger := Ledger{}
	if path, err := filePath(); err == nil {
		data, _ := files.Read(path)
		ledger = decode(data)
	}
	ledger.Tidy(time.Now(), isRunning)
	return ledger
}

// Update lets change work on the ledger, with no other process in between. The time it is given was read under the lock.
func (s *Store) Update(change func(ledger Ledger, now time.Time)) {
	path, unlock, err := lock()
	if err == nil {
		defer unlock()
		data, _ := files.Read(path)
		if !s.unsaved || !bytes.Equal(data, s.seen) {
			s.ledger = decode(data)
		}
		s.seen = data
	}
	if s.ledger == nil {
		s.ledger = Ledger{}
	}
	// Without its monotonic reading, which stops while a laptop sleeps.
	now := time.Now().Round(0)
	s.ledger.Tidy(now, isRunning)
	change(s.ledger, now)
	if err == nil {
		err = s.write(path)
	}
	s.unsaved = err != nil
}

// Changed reports whether another process has written to the ledger since the last Update.
func (s *Store) Changed() bool {
	path, err := filePath()
	data, _ := files.Read(path)
	return err == nil && !bytes.Equal(data, s.seen)
}

func (s *Store) write(path string) error {
	data, err := json.Marshal(s.ledger)
	if err != nil || bytes.Equal(data, s.seen) {
		return err
	}
	if err = files.Replace(path, data); err != nil {
		protocol.Log("the ledger cannot be saved", "error", err)
		return err
	}
	s.seen = data
	return nil
}

func filePath() (string, error) {
	dir, err := appdir.CacheDir()
	return filepath.Join(dir, "usage.json"), err
}

func lock() (path string, unlock func(), err error) {
	if path, err = filePath(); err != nil {
		return "", nil, err
	}
	unlock, err = appdir.Lock(path+".lock", lockTimeout)
	return path, unlock, err
}

// decode starts afresh if the data is damaged.
func decode(data []byte) Ledger {
	var ledger Ledger
	if json.Unmarshal(data, &ledger) != nil || ledger == nil {
		return Ledger{}
	}
	return ledger
}

// isRunning lets nobody wait for, or promise a resume by, a process that cannot be checked.
func isRunning(p proc.Process) bool { return p.State() == proc.Running }
