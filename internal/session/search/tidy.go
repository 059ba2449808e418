package search

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/session/index"
)

// Tidy brings the stored segment up to date with the cached text: deleted words go, and new ones come in.
// Other commands can use the cache during most of it.
func Tidy() error {
	unlock, err := index.LockTidying()
	if err != nil {
		return err
	}
	defer unlock()
	before := openCached()
	if before.indexRecent(func(float64) {}) == 0 && before.stored != nil && !before.stored.hasGone {
		defer before.Close()
		return before.corpus.KeepWords()
	}
	before.Unlock()
	head, postings := before.merged()
	before.Close()

	x := openCached()
	defer x.Close()
	if slices.ContainsFunc(before.corpus.Chunks, func(c index.Chunk) bool { return x.chunks[c.Key].Size == 0 }) {
		// More was deleted meanwhile. This time the others wait.
		x.indexRecent(func(float64) {})
		head, postings = x.merged()
	}
	x.file.Close()
	return x.corpus.ReplaceWords(head, postings)
}

func openCached() *Index {
	x := new(Index)
	x.use(index.CachedCorpus())
	x.openStored(x.corpus.WordsPath())
	return x
}
