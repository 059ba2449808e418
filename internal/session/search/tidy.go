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
	before := ofCorpus(index.CachedCorpus())
	if before.openSegments(func(float64) {}) == 0 && before.stored != nil && !before.stored.hasGone {
		defer before.Close()
		return before.corpus.KeepWords()
	}
	before.Unlock()
	head, postings := before.merged()
	before.Close()

	x := ofCorpus(index.CachedCorpus())
	defer x.Close()
	if slices.ContainsFunc(before.corpus.Chunks, func(c index.Chunk) bool { return x.chunks[c.Key].Size == 0 }) {
		// More was deleted meanwhile. This time the others wait.
		x.openSegments(func(float64) {})
		head, postings = x.merged()
	}
	return x.corpus.ReplaceWords(head, postings)
}
