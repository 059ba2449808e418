// Package search ranks sessions by how well they answer a few half-remembered words.
//
// It keeps an inverted index in segments. The stored one is a file. The recent ones, with the text that is newer than
// that file, are built by each command until they are merged into it. One more has the labels: each session's name and folder.
package search

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/pi-valet/pi-valet/internal/base/cores"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	// maxRecent is the most text, in bytes, that is left for each command to index again. It takes about 3 ms.
	maxRecent = 128 << 10
	// maxBuilding is about the most text that the cores index at once, which bounds the memory in use.
	// But each round of that slows the merge, so there are no more than maxRounds.
	maxBuilding, maxRounds = 10 << 20, 4
)

// Index answers queries about some sessions. It is for one goroutine at a time.
type Index struct {
	// Sessions are ordered newest first. Call Relabel after changing a name.
	Sessions []index.Session

	labels, stored *segment
	recent, all    []*segment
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
	x := &Index{scope: scope}
	corpus := index.OpenCorpus(scope, func(done, total int) { progress(reading * float64(done) / float64(total)) }, x.openStored, warn)
	x.use(corpus)
	labelled := make(chan struct{})
	go func() {
		defer close(labelled)
		x.labels = cachedLabels(x.Sessions, corpus.LabelsPath())
	}()
	var total int64
	x.lengths = make([]float32, len(x.Sessions))
	for _, chunk := range corpus.Chunks {
		total += chunk.Size
	}
	for _, chunk := range corpus.Chunks {
		x.lengths[chunk.Session] += float32(chunk.Size) * float32(len(x.Sessions)) / float32(total)
	}

	size := x.indexRecent(func(share float64) { progress(reading + (1-reading)*share) })
	// Beyond an eighth of the text, merging it now costs less than indexing it again in the background.
	if corpus.WordsPath() != "" && !x.damaged && (size > total/8 || size > maxRecent && index.StartTidying() != nil) {
		runtime.GC() // The merge can use the builders' memory.
		if err := corpus.ReplaceWords(x.merged()); err != nil {
			warn(err)
		}
		x.openStored(corpus.WordsPath())
		x.indexRecent(func(float64) {})
	}
	<-labelled
	x.placeSegments()
	return x
}

func (x *Index) use(corpus *index.Corpus) {
	x.Sessions, x.corpus, x.chunks = corpus.Sessions, corpus, make(map[uint64]index.Chunk, len(corpus.Chunks))
	for _, chunk := range corpus.Chunks {
		x.chunks[chunk.Key] = chunk
	}
}

func (x *Index) openStored(path string) {
	x.stored = nil
	x.file, _ = files.Open(path)
	if info, err := x.file.Stat(); err == nil {
		x.stored = openSegment(x.file, info.Size())
	}
}

// indexRecent indexes the text that the stored segment lacks, and returns its size.
func (x *Index) indexRecent(progress Progress) (size int64) {
	var missing []index.Chunk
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
	x.build(missing, size, progress)
	return size
}

// build makes the recent segments of some chunks, of size bytes in all. Each core builds one at a time.
func (x *Index) build(chunks []index.Chunk, size int64, progress Progress) {
	shares := make([][]index.Chunk, min(int64(cores.Count())*min(1+size/maxBuilding, maxRounds), (size+maxRecent-1)/maxRecent))
	var given int64
	for _, chunk := range chunks {
		i := given * int64(len(shares)) / size
		shares[i], given = append(shares[i], chunk), given+chunk.Size
	}
	x.recent = make([]*segment, len(shares))
	builders := make([]*builder, cores.Count())
	var done atomic.Int64
	var damaged atomic.Bool
	cores.Each(len(shares), func(core, i int) {
		b := cmp.Or(builders[core], new(builder))
		builders[core] = b
		b.notes = slices.Grow(b.notes, int(size)/len(shares)/4) // Few texts have more tokens.
		var buf []byte
		for _, chunk := range shares[i] {
			b.startChunk(chunk.Key)
			passages, intact := x.corpus.Passages(chunk, &buf)
			damaged.CompareAndSwap(false, !intact)
			for kind, passage := range passages {
				b.add(passage, isByUser(kind))
			}
			progress(float64(done.Add(chunk.Size)) / float64(size))
		}
		if x.recent[i] = x.adopt(segmentOf(b.finish())); size > maxBuilding {
			runtime.GC() // Left alone, the heap would grow to twice what is in use.
		}
	})
	x.damaged = damaged.Load()
}

// merged returns the bytes of one segment with all the text, or none if some is damaged.
// It closes the stored segment, which Windows may need before the file can be replaced.
func (x *Index) merged() (head, postings []byte) {
	defer x.file.Close()
	if x.damaged {
		return nil, nil
	}
	return merge(x.textSegments())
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
	s.hasGone = slices.Contains(s.sessions, gone)
	return s
}

// Relabel takes note of changed names.
func (x *Index) Relabel() {
	x.labels, _ = buildLabels(x.Sessions)
	x.placeSegments()
}

func (x *Index) placeSegments() {
	var end uint32
	x.terms, x.all = memo[*occurrences]{}, append([]*segment{x.labels}, x.textSegments()...)
	for _, s := range x.segments() {
		s.offset, s.decoded = end, memo[[]posting]{}
		end = s.end()
	}
}

func (x *Index) segments() []*segment { return x.all }

func (x *Index) textSegments() []*segment {
	if x.stored == nil {
		return x.recent
	}
	return append([]*segment{x.stored}, x.recent...)
}

// Damaged reports whether a search has met a part of the cache that is not as it was written, and so may have missed something.
func (x *Index) Damaged() bool { return x.damaged || x.hasDamagedSegment() }

func (x *Index) hasDamagedSegment() bool {
	return slices.ContainsFunc(x.segments(), func(s *segment) bool { return s.damaged.Load() })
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
