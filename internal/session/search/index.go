// Package search ranks sessions by how well they answer a few half-remembered words.
//
// It keeps an inverted index in three segments. The stored one is a file, which is written again
// only when much has changed. The recent one, with the text that is newer than that file, is built by each command.
// The third has the labels: each session's name and folder.
package search

import (
	"fmt"
	"os"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	// maxRecent is the most text, in bytes, that a command indexes in memory. It takes about 10 ms.
	maxRecent = 512 << 10
)

// Index answers queries about some sessions. It is for one goroutine at a time.
type Index struct {
	// Sessions are ordered newest first. Call Relabel after changing a name.
	Sessions []index.Session

	labels, stored, recent *segment
	// lengths holds each session's amount of text, as a multiple of the mean.
	lengths []float32
	scope   index.Scope
	corpus  *index.Corpus
	chunks  map[uint64]index.Chunk
	file    *os.File
	terms   memo[*occurrences]
	// damaged means that some of the cached text failed its checksum.
	damaged  bool
	unlocked bool
	buf      []byte
}

// Progress hears how far the reading of sessions is, from 0 to 1. It is called from several goroutines.
type Progress func(share float64)

// OfLabels returns an index that knows only names and folders. It is ready at once.
func OfLabels(sessions []index.Session) *Index {
	x := &Index{Sessions: sessions, lengths: make([]float32, len(sessions))}
	x.Relabel()
	return x
}

// Open indexes the sessions of every store. Other commands wait for the cache until Unlock or Close.
func Open(scope index.Scope, progress Progress, warn func(error)) *Index {
	x := open(scope, progress, warn)
	if x.damaged {
		x = x.Rebuilt(progress)
	}
	return x
}

func open(scope index.Scope, progress Progress, warn func(error)) *Index {
	const reading = 0.6 // the share of the time that goes before indexing
	corpus := index.OpenCorpus(scope, func(done, total int) { progress(reading * float64(done) / float64(total)) }, warn)
	x := &Index{Sessions: corpus.Sessions, scope: scope, corpus: corpus, chunks: make(map[uint64]index.Chunk, len(corpus.Chunks))}
	labelled := make(chan struct{})
	go func() {
		defer close(labelled)
		x.labels = cachedLabels(x.Sessions, corpus.LabelsPath())
	}()
	var total int64
	x.lengths = make([]float32, len(x.Sessions))
	for _, chunk := range corpus.Chunks {
		x.chunks[chunk.Key], total = chunk, total+chunk.Size
	}
	for _, chunk := range corpus.Chunks {
		x.lengths[chunk.Session] += float32(chunk.Size) * float32(len(x.Sessions)) / float32(total)
	}

	recent, size := x.openStored()
	if size > min(maxRecent, total/4) {
		data := x.build(corpus.Chunks, func(share float64) { progress(reading + (1-reading)*share) })
		x.stored, recent = x.adopt(segmentOf(data)), nil
		if path := corpus.WordsPath(); path != "" && !x.damaged {
			x.file.Close()
			// A picker may still be reading the old file. If the new one is not written whole, the next command builds it again.
			if err := files.Remove(path); err != nil {
				warn(fmt.Errorf("searches will be slow, as their index cannot be replaced: %w", err))
			} else {
				_ = os.WriteFile(path, data, 0o600)
			}
		}
	}
	x.recent = x.adopt(segmentOf(x.build(recent, func(float64) {})))
	<-labelled
	x.placeSegments()
	return x
}

// openStored opens the stored segment, if there is one, and returns the chunks that it lacks, with their size.
func (x *Index) openStored() (missing []index.Chunk, size int64) {
	x.file, _ = files.Open(x.corpus.WordsPath())
	if info, err := x.file.Stat(); err == nil {
		x.stored = openSegment(x.file, info.Size())
	}
	stored := make(map[uint64]bool, len(x.chunks))
	if x.stored != nil {
		for chunk := range x.adopt(x.stored).chunks {
			stored[x.stored.key(chunk)] = true
		}
	}
	for _, chunk := range x.corpus.Chunks {
		if !stored[chunk.Key] {
			missing, size = append(missing, chunk), size+chunk.Size
		}
	}
	return missing, size
}

func (x *Index) build(chunks []index.Chunk, progress Progress) []byte {
	b := newBuilder()
	for i, chunk := range chunks {
		b.startChunk(chunk.Key)
		passages, intact := x.corpus.Passages(chunk, &x.buf)
		x.damaged = x.damaged || !intact
		for kind, passage := range passages {
			b.add(passage, isByUser(kind))
		}
		progress(float64(i) / float64(len(chunks)))
	}
	return b.finish()
}

func isByUser(kind transcript.Kind) bool {
	return kind == transcript.RequestText || kind == transcript.SkillName
}

// adopt tells a segment whose each of its chunks is.
func (x *Index) adopt(s *segment) *segment {
	s.sessions = make([]int, s.chunks)
	for i := range s.sessions {
		s.sessions[i] = gone
		if chunk, current := x.chunks[s.key(i)]; current {
			s.sessions[i] = chunk.Session
		}
	}
	return s
}

// Relabel takes note of changed names.
func (x *Index) Relabel() {
	x.labels, _ = buildLabels(x.Sessions)
	x.placeSegments()
}

func (x *Index) placeSegments() {
	var end uint32
	x.terms = memo[*occurrences]{}
	for _, s := range x.segments() {
		s.offset, s.decoded = end, memo[[]posting]{}
		end = s.end()
	}
}

func (x *Index) segments() []*segment {
	all := append(make([]*segment, 0, 3), x.labels)
	for _, s := range []*segment{x.stored, x.recent} {
		if s != nil {
			all = append(all, s)
		}
	}
	return all
}

// Damaged reports whether a search has met a part of the cache that is not as it was written, and so may have missed something.
func (x *Index) Damaged() bool { return x.damaged || x.hasDamagedSegment() }

func (x *Index) hasDamagedSegment() bool {
	return slices.ContainsFunc(x.segments(), func(s *segment) bool { return s.damaged })
}

// Rebuilt closes a damaged index, and returns one that is made afresh from the sessions.
func (x *Index) Rebuilt(progress Progress) *Index {
	// After Unlock, text that fails its checksum has most likely just been moved by another command.
	if !x.unlocked || x.hasDamagedSegment() {
		x.corpus.Discard()
	}
	x.Close()
	// Bad files were named the first time.
	return open(x.scope, progress, func(error) {})
}

// Unlock lets other commands use the cache. If they rearrange it, the index counts as damaged.
func (x *Index) Unlock() {
	x.unlocked = true
	x.corpus.Unlock()
}

// Close ends the use of an index that Open returned.
func (x *Index) Close() {
	x.file.Close()
	x.corpus.Close()
}
