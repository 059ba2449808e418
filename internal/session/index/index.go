// Package index lists the session files of Pi and Oh My Pi (OMP), and finds exact words in them.
//
// What it learns from a file goes into a cache, which every call checks against the stores first.
// Without a usable cache it gives the same answers, more slowly.
package index

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/cores"
)

// List returns the sessions of every store, newest first. Files that it has to leave out go to warn.
// Some may be subagents', which a Filter leaves out.
func List(warn func(error)) []Session { return ListIn(ProjectFolders, warn) }

// ListIn is List with a choice of folders.
func ListIn(scope Scope, warn func(error)) []Session {
	cache := openCache()
	defer cache.close()
	return sessionsOf(surveyor{cache: cache, scope: scope}.survey(warn), warn)
}

// Find returns the sessions in whose name or text all the words of a query occur, each with an excerpt.
// Those with more of the words in their name come first, then the newest.
func Find(query Query, scope Scope, warn func(error)) []Session {
	cache := openCache()
	defer cache.close()
	found := sessionsOf(surveyor{cache: cache, scope: scope, query: query, wantText: true}.survey(warn), warn)
	slices.SortStableFunc(found, func(a, b Session) int { return b.wordsInName - a.wordsInName })
	return found
}

// reading is the outcome for one file.
type reading struct {
	location
	record *cachedFile
	match  match
	err    error
}

// surveyor says what a pass over the stores is for.
type surveyor struct {
	cache *cache
	scope Scope
	query Query
	// wantText puts the sessions' text in the cache, and keepText holds in memory what the cache cannot take.
	wantText, keepText bool
	// progress may be nil. It is called from several goroutines.
	progress func(done, total int)
}

// survey brings the cache up to date, and returns the sessions that match the query.
func (s surveyor) survey(warn func(error)) []reading {
	if s.wantText {
		// Reading text makes much garbage and keeps little. With this on the heap, untouched, it is collected less often.
		defer runtime.KeepAlive(make([]byte, 16<<20))
		useHugePages()
	}
	var records sync.WaitGroup
	records.Go(s.cache.readRecords)
	locations := discover(s.scope, warn)
	stamps := make([]stamp, len(locations))
	// A file that has no stamp matches no record, and its reader reports why.
	cores.Each(len(locations), func(_, i int) { stamps[i], _ = stampOf(locations[i].path) })
	records.Wait()

	readings := make([]reading, len(locations))
	readers := slices.Repeat([]reader{{surveyor: s, search: search{query: s.query}}}, cores.Count())
	cores.Each(len(locations), func(core, i int) {
		readings[i] = readers[core].read(locations[i], stamps[i])
		if s.progress != nil {
			s.progress(i+1, len(locations))
		}
	})
	s.cache.save(readings, warn)

	return slices.DeleteFunc(readings, func(r reading) bool {
		// A session that was deleted meanwhile is no fault, and neither is a tool's output in a subagent's folder.
		if r.err != nil && !r.nested && (r.link || !errors.Is(r.err, fs.ErrNotExist)) {
			warn(skipped(r.path, r.err))
		}
		return r.err != nil || !r.match.found
	})
}

func skipped(path string, err error) error {
	return fmt.Errorf("skipped %s: %w", path, WithoutPath(err))
}

// WithoutPath strips the path from a file system error, for a message that names the session itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func newestFirst(a, b reading) int {
	if order := cmp.Compare(b.record.Stamp.Modified, a.record.Stamp.Modified); order != 0 {
		return order
	}
	return cmp.Or(b.record.createdAt().Compare(a.record.createdAt()), cmp.Compare(a.path, b.path))
}

// createdAt falls back on the modification time for a header that has no date.
func (f *cachedFile) createdAt() time.Time {
	if f.Outline.CreatedAt.IsZero() {
		return time.Unix(0, f.Stamp.Modified)
	}
	return f.Outline.CreatedAt
}
