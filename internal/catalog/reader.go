package catalog

import (
	"bytes"
	"io"
	"os"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// chunkSize is the length at which a session's text is split.
const chunkSize = 256 << 10

// reader brings one file after another up to date, and searches its text on the way.
type reader struct {
	cache  *cache
	search search

	record  *record // the one being built
	pending []byte  // its text that is not in a chunk yet
	loaded  []byte
}

func (r *reader) read(l location) reading {
	rec, err := r.refresh(l.path)
	if err != nil {
		return reading{location: l, err: err}
	}
	return reading{location: l, record: rec, match: r.search.result(rec.Outline.Name)}
}

func (r *reader) refresh(path string) (*record, error) {
	now := time.Now()
	current, err := stampOf(path)
	if err != nil {
		return nil, err
	}
	old := r.cache.records[path]
	if old != nil && old.Settled && old.Stamp == current && r.searchCached(old) {
		return old, nil
	}
	if current.Size == 0 {
		return nil, transcript.ErrNotSession
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Stamp and fingerprint are taken before reading, so a change made meanwhile shows next time.
	fresh := record{Path: path, Stamp: current, Settled: current.settled(now)}
	if fresh.Fingerprint, err = fingerprint(file, current.Size); err != nil {
		return nil, err
	}
	if old != nil && old.grewInto(file, current) && r.searchCached(old) {
		grown := fresh
		grown.Outline, grown.Text = old.Outline, slices.Clone(old.Text)
		// Going back to an earlier turn may revive a wait that the record has dropped.
		if wentBack, err := r.extend(&grown, file); !wentBack {
			return &grown, err
		}
	}
	r.search.restart()
	_, err = r.extend(&fresh, file)
	return &fresh, err
}

// grewInto reports whether the file is the recorded one with more lines after it.
func (old *record) grewInto(file io.ReaderAt, current stamp) bool {
	if current.Inode != old.Stamp.Inode || current.Size <= old.Stamp.Size {
		return false
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], old.Outline.Next-1); err != nil || last[0] != '\n' {
		return false
	}
	sum, err := fingerprint(file, old.Stamp.Size)
	return err == nil && sum == old.Fingerprint
}

// searchCached starts the search with a record's text, and reports whether that was intact.
func (r *reader) searchCached(rec *record) (intact bool) {
	r.search.restart()
	for _, part := range rec.Text {
		if r.search.done() {
			break
		}
		if r.loaded, intact = r.cache.load(part, r.loaded); !intact {
			return false
		}
		r.search.scan(r.loaded)
	}
	return true
}

// extend reads the part of the file that a record does not cover yet.
func (r *reader) extend(rec *record, file io.ReaderAt) (wentBack bool, err error) {
	o := &rec.Outline
	name, firstMessage := o.Name, o.FirstMessage
	r.record, r.pending = rec, r.pending[:0]
	if wentBack, err = o.Read(file, rec.Stamp.Size, r); err != nil {
		return false, err
	}
	r.flush()
	if o.Name != name {
		o.Name = Headline(o.Name)
	}
	if o.FirstMessage != firstMessage {
		o.FirstMessage = Headline(o.FirstMessage)
	}
	o.Customs = currentWait(o)
	return wentBack, nil
}

// currentWait returns the one custom entry that a listing needs, if there is one.
func currentWait(o *transcript.Outline) []transcript.Entry {
	if failure, failed := o.LastTurn.Failure(); failed {
		for _, entry := range slices.Backward(o.Customs) {
			only := []transcript.Entry{entry}
			if _, ok := saved.WaitFor(only, failure.ID); ok {
				return only
			}
		}
	}
	return nil
}

// Write takes the text of the messages that are being read.
func (r *reader) Write(text []byte) (int, error) {
	r.pending = append(r.pending, text...)
	if len(r.pending) >= chunkSize {
		r.flush()
	}
	return len(text), nil
}

// WriteString saves a copy of each message.
func (r *reader) WriteString(text string) (int, error) {
	r.pending = append(r.pending, text...)
	_, err := r.Write(nil)
	return len(text), err
}

// flush turns the pending text into a chunk. The end of an unfinished message is repeated
// in the next one, so that no word, and no secret beside it, is seen only in halves.
func (r *reader) flush() {
	if len(r.pending) == 0 {
		return
	}
	r.search.scan(r.pending)
	part, stored := r.cache.store(r.pending)
	r.record.Text = append(r.record.Text, part)
	r.record.partial = r.record.partial || !stored

	repeated := r.pending[max(0, len(r.pending)-secretReach-maxWord):]
	r.pending = append(r.pending[:0], repeated[bytes.LastIndexByte(repeated, transcript.TextEnd)+1:]...)
}
