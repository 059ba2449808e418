// Package catalog finds, searches and names the session files of Pi and Oh My Pi (OMP).
//
// What it learns from a file goes into a cache, which every call checks against the stores first.
// Without a usable cache it gives the same answers, more slowly.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// maxReaders bounds the files read at once, and with them the memory in use.
const maxReaders = 8

// List returns the sessions of every store, newest first. Files that it has to leave out go to warn.
func List(warn func(error)) []Session {
	return sessionsOf(survey(Query{}, warn), warn)
}

// Find returns the sessions in whose name or text all the words of a query occur, each with an excerpt.
// Those with more of the words in their name come first, then the newest.
func Find(query Query, warn func(error)) []Session {
	found := sessionsOf(survey(query, warn), warn)
	slices.SortStableFunc(found, func(a, b Session) int { return b.wordsInName - a.wordsInName })
	return found
}

// reading is the outcome for one file.
type reading struct {
	location
	record *record
	match  match
	err    error
}

// survey brings the cache up to date, and returns the sessions that match the query.
func survey(query Query, warn func(error)) []reading {
	cache := openCache()
	defer cache.close()

	locations := discover(warn)
	readings := make([]reading, len(locations))
	var next atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		readers.Go(func() {
			r := reader{cache: cache, search: search{query: query}}
			for i := int(next.Add(1)) - 1; i < len(locations); i = int(next.Add(1)) - 1 {
				readings[i] = r.read(locations[i])
			}
		})
	}
	readers.Wait()
	cache.save(readings)

	return slices.DeleteFunc(readings, func(r reading) bool {
		// A session that was deleted meanwhile is no fault.
		if r.err != nil && (r.link || !errors.Is(r.err, fs.ErrNotExist)) {
			warn(skipped(r.path, r.err))
		}
		return r.err != nil || !r.match.found
	})
}

func skipped(path string, err error) error {
	return fmt.Errorf("skipped %s: %w", path, withoutPath(err))
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func newestFirst(a, b Session) int {
	return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Path, b.Path))
}
