package index

import (
	"iter"
	"slices"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Corpus is every session with its text, for a search engine to index.
type Corpus struct {
	// Sessions are ordered newest first.
	Sessions []Session
	Chunks   []Chunk
	cache    *cache
}

// Chunk is a run of one session's text.
type Chunk struct {
	// Key stays the same for as long as the text does.
	Key uint64
	// Session is an index into Sessions.
	Session int
	Size    int64
	stored  *chunk
}

// OpenCorpus brings the cached text up to date, and tells progress how many files are done.
// While it lists the sessions, which takes one core, openWords can use another.
// Other commands wait for the cache until Unlock or Close.
func OpenCorpus(scope Scope, progress func(done, total int), openWords func(path string), warn func(error)) *Corpus {
	c := &Corpus{cache: openCache()}
	readings := surveyor{cache: c.cache, scope: scope, wantText: true, keepText: true, progress: progress}.survey(warn)
	var opening sync.WaitGroup
	defer opening.Wait()
	opening.Go(func() { openWords(c.WordsPath()) })
	c.Sessions = sessionsOf(readings, warn)
	c.Chunks = make([]Chunk, 0, 2*len(readings))
	// The readings are now in the order of the sessions.
	for i := range readings {
		c.addChunks(readings[i].record, i)
	}
	return c
}

// CachedCorpus is all the text that the cache has, without its sessions. It does not look at the stores,
// nor make the folder of a cache that has been deleted.
func CachedCorpus() *Corpus {
	c := &Corpus{cache: openCacheIn(appdir.CachePath())}
	c.cache.readRecords()
	for _, rec := range c.cache.records {
		c.addChunks(rec, 0)
	}
	return c
}

func (c *Corpus) addChunks(rec *cachedFile, session int) {
	for n, part := range rec.Text {
		c.Chunks = append(c.Chunks, Chunk{Key: part.Key, Session: session, Size: part.size(), stored: &rec.Text[n]})
	}
}

// WordsPath and LabelsPath are where the search engine may keep its indexes, or "" if there is no cache.
func (c *Corpus) WordsPath() string  { return c.cache.path(wordsFile) }
func (c *Corpus) LabelsPath() string { return c.cache.path(labelsFile) }

// Passages returns a chunk's text, which is valid until buf is used again.
// It reports false if the cache is damaged, or was rearranged after Unlock.
func (c *Corpus) Passages(of Chunk, buf *[]byte) (_ iter.Seq2[transcript.Kind, []byte], intact bool) {
	if of.stored.unstored != nil {
		return of.stored.unstored.passages(), true
	}
	*buf = slices.Grow((*buf)[:0], int(of.Size))[:of.Size]
	loaded, intact := c.cache.loadAll(*of.stored, *buf)
	return loaded.passages(), intact
}

// Discard makes the next command read every session again.
func (c *Corpus) Discard() { _ = files.Remove(c.cache.path(indexFile)) }

// Unlock lets other commands use the cache.
func (c *Corpus) Unlock() { c.cache.unlockOnce() }

// Close ends the use of the corpus.
func (c *Corpus) Close() { c.cache.close() }
