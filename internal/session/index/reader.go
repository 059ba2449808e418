package index

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// reader brings one file after another up to date, and looks for the query's words on the way.
type reader struct {
	surveyor
	search  search
	chunker chunker
	loaded  []byte
}

func (r *reader) read(l location, seen stamp) reading {
	rec, err := r.refresh(l.path, seen)
	if err != nil {
		return reading{location: l, err: err}
	}
	return reading{location: l, record: rec, match: r.search.result(rec.Outline.Name)}
}

func (r *reader) refresh(path string, seen stamp) (*cachedFile, error) {
	old := r.cache.records[path]
	if old != nil && r.wantText && !old.HasText {
		old = nil
	}
	if old != nil && old.Settled && old.Stamp == seen && r.searchCached(old) {
		return old, nil
	}
	// Many other files may have been read since this one was seen.
	now := time.Now()
	current, err := stampOf(path)
	if err != nil {
		return nil, err
	}
	if current.Size == 0 {
		return nil, transcript.ErrNotSession
	}
	opened, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	file := &summedFile{ReaderAt: opened}
	// The stamp is taken before reading, so a change made meanwhile shows next time.
	fresh := cachedFile{Path: path, Stamp: current, Settled: current.settled(now), HasText: r.wantText || old != nil && old.HasText}
	fresh.rewritten = old != nil && !old.grewInto(file, current)
	if old != nil && !fresh.rewritten && r.searchCached(old) {
		grown := fresh
		grown.Outline, grown.Topic, grown.Queue, grown.Text = old.Outline, old.Topic, old.Queue, slices.Clone(old.Text)
		// Going back to an earlier turn may revive a wait that the record has dropped.
		if wentBack, err := r.extend(&grown, file); !wentBack {
			return &grown, err
		}
	}
	r.search.restart()
	_, err = r.extend(&fresh, file)
	return &fresh, err
}

// grewInto reports whether the file is the recorded one with more lines after it,
// or with none if its stamp was too fresh to trust.
func (old *cachedFile) grewInto(file *summedFile, current stamp) bool {
	if current.Inode != old.Stamp.Inode || current.Size <= old.Stamp.Size && current != old.Stamp {
		return false
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], old.Outline.Next-1); err != nil || last[0] != '\n' {
		return false
	}
	sum, err := file.sumOf(old.Stamp.Size)
	return err == nil && sum == old.Sum
}

// searchCached starts the search with a record's text, and reports whether that was intact.
func (r *reader) searchCached(rec *cachedFile) (intact bool) {
	r.search.restart()
	for _, part := range rec.Text {
		if r.search.done() {
			break
		}
		if r.loaded, intact = r.cache.loadSaid(part, r.loaded); !intact {
			return false
		}
		r.search.scan(r.loaded)
	}
	return true
}

// extend reads the part of the file that a record does not cover yet.
func (r *reader) extend(rec *cachedFile, file *summedFile) (wentBack bool, err error) {
	o := &rec.Outline
	name, firstMessage, lastRequest := o.Name, o.FirstMessage, o.LastRequest
	var sink transcript.Sink
	if rec.HasText {
		r.chunker = chunker{emit: func(text chunkText) { r.store(rec, text) }, pending: r.chunker.pending.emptied()}
		sink = r.chunker.write
	}
	finish := func() {}
	if rec.HasText && rec.Stamp.Size-o.Next > worthRelaying {
		sink, finish = relay(sink)
	}
	wentBack, err = o.Read(file, rec.Stamp.Size, sink)
	if finish(); err != nil {
		return false, err
	}
	if rec.Sum, err = file.sumOf(rec.Stamp.Size); err != nil {
		return false, err
	}
	if rec.HasText {
		r.chunker.flush()
	}
	automatic, recorded := record.Last[record.Name](o.Customs, record.NameType)
	if recorded && automatic.Name == o.Name {
		rec.Topic = Headline(automatic.Topic)
	} else if recorded || o.Name != name {
		rec.Topic = ""
	}
	if mark, marked := record.Last[record.Subagent](o.Customs, record.SubagentType); marked && mark.SessionID == o.ID {
		o.Subagent = true
	}
	for i := range o.LastTurn {
		o.LastTurn[i].Error = redact.Secrets(o.LastTurn[i].Error)
	}
	if o.Name != name {
		o.Name = Headline(o.Name)
	}
	if o.FirstMessage != firstMessage {
		o.FirstMessage = Headline(o.FirstMessage)
	}
	if o.LastRequest != lastRequest {
		o.LastRequest = Headline(o.LastRequest)
	}
	rec.Queue, o.Customs = readQueue(rec.Queue, o), currentWait(o)
	return wentBack, nil
}

// currentWait returns the one custom entry that a listing needs, if there is one. It lacks the turn's
// conditions, since the host's arguments can hold a key.
func currentWait(o *transcript.Outline) []transcript.Entry {
	for _, entry := range slices.Backward(o.Customs) {
		if wait, ok := record.WaitFor([]transcript.Entry{entry}, o.LastTurn.LastStep().ID); ok {
			wait.Conditions = record.Conditions{}
			entry.Data, _ = json.Marshal(wait)
			return []transcript.Entry{entry}
		}
	}
	return nil
}

func (r *reader) store(rec *cachedFile, text chunkText) {
	r.search.scan(text.said)
	part, stored := r.cache.store(text)
	if !stored && r.keepText {
		part.unstored = &chunkText{bytes.Clone(text.said), bytes.Clone(text.tools)}
	}
	key := fnv.New64a()
	fmt.Fprintln(key, rec.Path, len(rec.Text), part.Sum, part.ToolsSum)
	part.Key = key.Sum64()
	rec.Text = append(rec.Text, part)
	rec.partial = rec.partial || !stored
}
