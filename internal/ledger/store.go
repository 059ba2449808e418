package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/lease"
)

// lockTimeout bounds the wait for a process that was suspended while it held the lock.
const lockTimeout = time.Second

// Store shares a Book through the user's cache directory.
// Where that cannot be used it keeps the book in memory, and the session manages alone.
type Store struct {
	book Book
	// unsaved means that the file is behind the book in memory.
	unsaved bool
	// seen is the file's content at the last Update.
	seen []byte
}

// Read returns the book as it stands. It is empty if there is none.
func Read() Book {
	book := Book{}
	if path, err := bookPath(); err == nil {
		data, _ := os.ReadFile(path)
		book = decode(data)
	}
	book.Tidy(time.Now(), lease.Running)
	return book
}

// Update lets change work on the book, with no other process in between. The time it is given was read under the lock.
func (s *Store) Update(change func(book Book, now time.Time)) {
	path, unlock, err := lock()
	if err == nil {
		defer unlock()
		data, _ := os.ReadFile(path)
		if !s.unsaved || !bytes.Equal(data, s.seen) {
			s.book = decode(data)
		}
		s.seen = data
	}
	if s.book == nil {
		s.book = Book{}
	}
	// Without its monotonic reading, which stops while a laptop sleeps.
	now := time.Now().Round(0)
	s.book.Tidy(now, lease.Running)
	change(s.book, now)
	if err == nil {
		err = s.write(path)
	}
	s.unsaved = err != nil
}

func (s *Store) write(path string) error {
	data, err := json.Marshal(s.book)
	if err != nil || bytes.Equal(data, s.seen) {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

func bookPath() (string, error) {
	dir, err := host.CacheDir()
	return filepath.Join(dir, "usage.json"), err
}

func lock() (path string, unlock func(), err error) {
	if path, err = bookPath(); err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	file := flock.New(path + ".lock")
	_, err = file.TryLockContext(ctx, 5*time.Millisecond)
	return path, func() { _ = file.Close() }, err
}

// decode starts afresh if the data is damaged.
func decode(data []byte) Book {
	var book Book
	if json.Unmarshal(data, &book) != nil || book == nil {
		return Book{}
	}
	return book
}
