package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

const (
	// cacheFormat includes the release, since the cache holds the results of its parser and its redactor.
	cacheFormat = "1 " + protocol.Version
	// lockPatience is how long a command waits for another one, which may be suspended.
	lockPatience = 3 * time.Second
)

// record is what the cache knows about one file.
type record struct {
	Path        string
	Stamp       stamp
	Settled     bool
	Fingerprint uint32
	// Outline has its name and first message made safe to show, and only the custom entries of its wait.
	Outline transcript.Outline
	Text    []chunk

	// partial means that some text could not be stored, so the record must not be either.
	partial bool
}

// chunk is a run of one session's messages in the text file.
type chunk struct {
	At, Len int64
	Sum     uint32
}

type index struct {
	Format  string
	Records []*record
}

// cache is an index of records and one file with their text, both used under one lock.
// The zero cache is empty and stores nothing.
type cache struct {
	records   map[string]*record
	indexPath string
	lock      *flock.Flock
	text      *os.File
	textEnd   atomic.Int64
}

// lockCache returns the cache's directory with one of its locks, or an error if that cannot be had.
func lockCache(name string) (dir string, lock *flock.Flock, err error) {
	if dir, err = host.CacheDir(); err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock = flock.New(filepath.Join(dir, name))
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	return dir, lock, err
}

func openCache() *cache {
	dir, lock, err := lockCache("sessions.lock")
	if err != nil {
		return &cache{}
	}
	c := &cache{indexPath: filepath.Join(dir, "sessions.index"), lock: lock, records: map[string]*record{}}
	if c.text, err = os.OpenFile(filepath.Join(dir, "sessions.text"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return c
	}
	var end int64
	for _, r := range readIndex(c.indexPath) {
		c.records[r.Path] = r
		for _, part := range r.Text {
			end = max(end, part.At+part.Len)
		}
	}
	// Whatever lies beyond was left by a command that was killed, or belonged to a damaged index.
	if info, err := c.text.Stat(); err == nil && info.Size() > end {
		_ = c.text.Truncate(end)
	}
	c.textEnd.Store(end)
	return c
}

func (c *cache) close() {
	if c.text != nil {
		c.text.Close()
	}
	if c.lock != nil {
		_ = c.lock.Unlock()
	}
}

// readIndex returns no records, and removes the file, unless it is whole and of this format.
func readIndex(path string) []*record {
	data, _ := os.ReadFile(path)
	var stored index
	if n := len(data) - crc32.Size; n > 0 && crc32.ChecksumIEEE(data[:n]) == binary.BigEndian.Uint32(data[n:]) &&
		gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) == nil && stored.Format == cacheFormat {
		return stored.Records
	}
	_ = os.RemoveAll(path)
	return nil
}

func writeIndex(path string, records []*record) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(index{cacheFormat, records}); err != nil {
		return err
	}
	return os.WriteFile(path, binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes())), 0o600)
}

// store adds text to the text file. Several readers may call it at once.
func (c *cache) store(text []byte) (chunk, bool) {
	if c.text == nil {
		return chunk{}, false
	}
	n := int64(len(text))
	part := chunk{At: c.textEnd.Add(n) - n, Len: n, Sum: crc32.ChecksumIEEE(text)}
	_, err := c.text.WriteAt(text, part.At)
	return part, err == nil
}

// load reads a chunk into buf, and reports whether it is intact.
func (c *cache) load(part chunk, buf []byte) ([]byte, bool) {
	buf = slices.Grow(buf[:0], int(part.Len))[:part.Len]
	_, err := c.text.ReadAt(buf, part.At)
	return buf, err == nil && crc32.ChecksumIEEE(buf) == part.Sum
}

// save makes the cache hold what was just read, and nothing of files that have changed or gone.
func (c *cache) save(readings []reading) {
	if c.text == nil {
		return
	}
	known, changed := len(c.records), false
	var records []*record
	for _, r := range readings {
		if r.err == nil && !r.record.partial {
			records = append(records, r.record)
			changed = changed || r.record != c.records[r.path]
		}
		delete(c.records, r.path)
	}
	// The rest may be in stores that only another directory or environment shows.
	for path, r := range c.records {
		if now, err := stampOf(path); err == nil && now == r.Stamp {
			records = append(records, r)
		}
	}
	if !changed && len(records) == known && textSize(records) == c.textEnd.Load() {
		return
	}
	// With the index gone first, being killed from here on only costs a rebuild.
	err := os.Remove(c.indexPath)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = c.compact(records)
	}
	if err != nil || writeIndex(c.indexPath, records) != nil {
		_ = c.text.Truncate(0)
	}
}

func textSize(records []*record) (size int64) {
	for _, r := range records {
		for _, part := range r.Text {
			size += part.Len
		}
	}
	return size
}

// compact closes the gaps in the text file, which erases the text of every other record.
func (c *cache) compact(records []*record) error {
	var parts []*chunk
	for _, r := range records {
		for i := range r.Text {
			parts = append(parts, &r.Text[i])
		}
	}
	slices.SortFunc(parts, func(a, b *chunk) int { return cmp.Compare(a.At, b.At) })
	var end int64
	var buf []byte
	for _, part := range parts {
		if part.At != end {
			// A damaged chunk keeps its checksum, so the next search notices it.
			buf, _ = c.load(*part, buf)
			if _, err := c.text.WriteAt(buf, end); err != nil {
				return err
			}
			part.At = end
		}
		end += part.Len
	}
	return c.text.Truncate(end)
}
