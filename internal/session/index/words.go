package index

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
)

const (
	// quickToRebuild is the size of a words file that takes about as long to build again as a process takes to start.
	quickToRebuild = 256 << 10
	// tidyPatience is how long deleted words may wait for a process in the background, which a sandbox may always kill.
	tidyPatience = 10 * time.Second
)

// StartTidying starts a process that brings the words file up to date with the cached text, so that no answer waits for that.
// A program that has such a command sets it.
var StartTidying = func() error { return errors.ErrUnsupported }

// checked and sawEdit say whether this process has compared the cache with the stores, and found a session edited.
var checked, sawEdit atomic.Bool

// DropEditedText takes what has left the sessions out of the cache, unless this process has done so or there is no cache.
// It reports whether a session was edited. Its old words are in the cache until the process that tidies has ended.
func DropEditedText() (edited bool) {
	if dir, err := appdir.CachePath(); err == nil && !checked.Load() {
		if _, err := os.Stat(filepath.Join(dir, indexFile)); err == nil {
			List(ignore)
		}
	}
	return sawEdit.Load()
}

// dropDeletedWords has the words of deleted text taken out of the search engine's files, or else erases the files.
// staleFile is there until that is done, so a later command makes up for a process that was killed.
func (c *cache) dropDeletedWords(deleted bool) error {
	stale, err := os.Stat(c.path(staleFile))
	if err != nil && !deleted {
		return nil
	}
	canWait := err == nil && time.Since(stale.ModTime()).Abs() < tidyPatience || err != nil && os.WriteFile(c.path(staleFile), nil, 0o600) == nil
	// With no records, nothing tells whose the words are.
	if words, err := os.Stat(c.path(wordsFile)); err == nil && words.Size() > quickToRebuild && c.known > 0 && canWait && StartTidying() == nil {
		return files.Erase(c.path(labelsFile))
	}
	return errors.Join(files.Erase(c.path(labelsFile)), c.eraseWords())
}

func (c *cache) eraseWords() error {
	if err := files.Erase(c.path(wordsFile)); err != nil {
		return err
	}
	return files.Remove(c.path(staleFile))
}

// ReplaceWords stores the search engine's index, which must have no words but those of the cached text.
// If it is not written whole, the next search builds it again.
func (c *Corpus) ReplaceWords(parts ...[]byte) error {
	if c.cache.text == nil {
		return nil
	}
	if err := c.cache.eraseWords(); err != nil {
		return fmt.Errorf("searches will be slow, as their index cannot be replaced: %w", err)
	}
	if file, err := os.OpenFile(c.WordsPath(), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		defer file.Close()
		for _, part := range parts {
			_, _ = file.Write(part)
		}
	}
	return nil
}

// KeepWords says that the words file has no words but those of the cached text.
func (c *Corpus) KeepWords() error { return files.Remove(c.cache.path(staleFile)) }

// LockTidying waits for any other process that is tidying, which may leave this one nothing to do.
func LockTidying() (unlock func(), err error) {
	dir, err := appdir.CachePath()
	if err != nil {
		return nil, err
	}
	return appdir.Lock(filepath.Join(dir, "tidy.lock"), tidyPatience)
}
