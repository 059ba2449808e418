package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	// cacheFormat includes the release, since the cache holds the results of its parser and its redactor.
	cacheFormat = "7 " + protocol.Version
	// lockPatience is how long a command waits for another one, which may be suspended.
	lockPatience = 3 * time.Second

	indexFile  = "sessions.index"
	textFile   = "sessions.text"
	wordsFile  = "sessions.words"
	labelsFile = "sessions.labels"
	staleFile  = "sessions.stale"
)

// cachedFile is what the cache knows about one file.
type cachedFile struct {
	Path    string
	Stamp   stamp
	Settled bool
	Sum     uint32
	// Outline has its name and first message made safe to show, and only the custom entries of its wait.
	Outline transcript.Outline
	// Topic is the part of an automatic name that says what the session is about.
	Topic string
	Queue Queue
	// HasText means that Text is complete. Listing needs none, so the first search adds it.
	HasText bool
	Text    []chunk

	// partial means that some text could not be stored, so the record must not be either.
	partial bool
	// rewritten means that the file has changed by more than growing since it was last cached.
	rewritten bool
}

// chunk is where a chunkText is in the text file: Len bytes of what was said, and then the tools' text, compressed.
type chunk struct {
	Key               uint64
	At, Len, ToolsLen int64
	Sum, ToolsSum     uint32
	// unstored is the text itself, for a search that has no cache to put it in.
	unstored *chunkText
}

func (c chunk) size() int64 { return c.Len + c.ToolsLen }

type index struct {
	Format  string
	Records []*cachedFile
}

// cache is an index of records and one file with their text, both used under one lock.
// The zero cache is empty and stores nothing.
type cache struct {
	records map[string]*cachedFile
	dir     string
	unlock  func()
	text    *os.File
	textEnd atomic.Int64
	// known is how many records there were at the start, and gaps how many bytes between their text, all zero.
	known int
	gaps  int64
}

func openCache() *cache { return openCacheIn(appdir.CacheDir()) }

func openCacheIn(dir string, err error) *cache {
	if err != nil {
		return &cache{}
	}
	unlock, err := appdir.Lock(filepath.Join(dir, "sessions.lock"), lockPatience)
	if err != nil {
		return &cache{}
	}
	c := &cache{dir: dir, unlock: unlock}
	c.text, _ = os.OpenFile(c.path(textFile), os.O_RDWR|os.O_CREATE, 0o600)
	return c
}

// readRecords is apart from openCache so that it can run while the stores are being listed.
func (c *cache) readRecords() {
	if c.text == nil {
		return
	}
	var end int64
	records := readIndex(c.path(indexFile))
	c.records = make(map[string]*cachedFile, len(records))
	for _, r := range records {
		c.records[r.Path] = r
		for _, part := range r.Text {
			end = max(end, part.At+part.size())
		}
	}
	// Whatever lies beyond was left by a command that was killed, or belonged to a damaged index.
	if info, err := c.text.Stat(); err == nil && info.Size() > end {
		_ = c.text.Truncate(end)
	}
	c.textEnd.Store(end)
	c.known, c.gaps = len(records), end-textSize(records)
}

func (c *cache) close() {
	if c.text != nil {
		c.text.Close()
	}
	c.unlockOnce()
}

func (c *cache) unlockOnce() {
	if c.unlock != nil {
		c.unlock()
		c.unlock = nil
	}
}

func (c *cache) path(file string) string {
	if c.dir == "" {
		return ""
	}
	return filepath.Join(c.dir, file)
}

// readIndex returns no records, and removes the file, unless it is whole and of this format.
func readIndex(path string) []*cachedFile {
	data, _ := os.ReadFile(path)
	var stored index
	if n := len(data) - crc32.Size; n > 0 && crc32.ChecksumIEEE(data[:n]) == binary.BigEndian.Uint32(data[n:]) &&
		gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) == nil && stored.Format == cacheFormat {
		return stored.Records
	}
	_ = os.RemoveAll(path)
	return nil
}

func writeIndex(path string, records []*cachedFile) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(index{cacheFormat, records}); err != nil {
		return err
	}
	return os.WriteFile(path, binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes())), 0o600)
}

// store adds text to the text file. Several readers may call it at once.
func (c *cache) store(text chunkText) (chunk, bool) {
	tools := s2.Encode(nil, text.tools)
	part := chunk{
		Len: int64(len(text.said)), Sum: crc32.ChecksumIEEE(text.said),
		ToolsLen: int64(len(tools)), ToolsSum: crc32.ChecksumIEEE(tools),
	}
	if c.text == nil {
		return part, false
	}
	part.At = c.textEnd.Add(part.size()) - part.size()
	_, err := c.text.WriteAt(append(text.said, tools...), part.At)
	return part, err == nil
}

// loadSaid reads what was said in a chunk into buf, and reports whether it is intact.
func (c *cache) loadSaid(part chunk, buf []byte) ([]byte, bool) {
	buf = slices.Grow(buf[:0], int(part.Len))[:part.Len]
	_, err := c.text.ReadAt(buf, part.At)
	return buf, err == nil && crc32.ChecksumIEEE(buf) == part.Sum
}

// loadAll reads a whole chunk into buf, which has its size, and reports whether it is intact.
func (c *cache) loadAll(part chunk, buf []byte) (chunkText, bool) {
	_, err := c.text.ReadAt(buf, part.At)
	text := chunkText{buf[:part.Len], buf[part.Len:]}
	if err != nil || crc32.ChecksumIEEE(text.said) != part.Sum || crc32.ChecksumIEEE(text.tools) != part.ToolsSum {
		return chunkText{}, false
	}
	text.tools, err = s2.Decode(nil, text.tools)
	return text, err == nil
}

// save makes the cache hold what was just read, and nothing of files that have changed or gone.
func (c *cache) save(readings []reading, warn func(error)) {
	if c.text == nil {
		return
	}
	changed, deleted := false, c.known == 0
	checked.Store(true)
	var records []*cachedFile
	for _, r := range readings {
		if r.err == nil && !r.record.partial {
			records = append(records, r.record)
			changed = changed || r.record != c.records[r.path]
		}
		if r.err != nil && c.records[r.path] != nil {
			deleted = true
		} else if r.err == nil && r.record.rewritten {
			deleted = true
			sawEdit.Store(true)
		}
		delete(c.records, r.path)
	}
	// The rest may be in stores that only another directory or environment shows.
	for path, r := range c.records {
		if now, err := stampOf(path); err == nil && now == r.Stamp {
			records = append(records, r)
		} else {
			deleted = true
		}
	}
	gaps := c.textEnd.Load() - textSize(records)
	if err := c.dropDeletedWords(deleted || gaps > c.gaps); err != nil {
		warn(fmt.Errorf("the cache may still have words of deleted sessions; delete it: %w", err))
	}
	if !changed && len(records) == c.known && gaps == c.gaps {
		return
	}
	// With the index gone first, being killed from here on only costs a rebuild.
	err := files.Remove(c.path(indexFile))
	if err == nil && gaps > c.gaps {
		err = c.eraseGaps(records, gaps > c.textEnd.Load()/4)
	}
	if err != nil || writeIndex(c.path(indexFile), records) != nil {
		_ = c.text.Truncate(0)
	}
}

func textSize(records []*cachedFile) (size int64) {
	for _, r := range records {
		for _, part := range r.Text {
			size += part.size()
		}
	}
	return size
}

// eraseGaps erases the text of every other record. Filling the gaps with zeros is much quicker than closing them.
func (c *cache) eraseGaps(records []*cachedFile, closeThem bool) error {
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
			if closeThem {
				// A damaged chunk keeps its checksum, so the next search notices it.
				buf = slices.Grow(buf[:0], int(part.size()))[:part.size()]
				_, _ = c.text.ReadAt(buf, part.At)
				part.At = end
			} else {
				buf = append(buf[:0], make([]byte, part.At-end)...)
			}
			if _, err := c.text.WriteAt(buf, end); err != nil {
				return err
			}
		}
		end = part.At + part.size()
	}
	return c.text.Truncate(end)
}
