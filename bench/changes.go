package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const changeRounds = 7

// afterChanges compares the search that first meets a change with the same search a second later.
func (b *bench) afterChanges(g *generator) error {
	// The last word is one that only the changed session has, so that an answer from before the change cannot count.
	args := []string{b.valet, "search", "-n", "0", latinWord, ""}
	word := &args[len(args)-1]
	withChanged := program{home: b.dir, args: args, lines: listed + 1}
	grow := func(size int64) func() error {
		return func() error {
			*word = fmt.Sprint(9e12 + g.size)
			return g.grow(size, *word)
		}
	}
	sessions := storeSessions
	add := func() error {
		sessions++
		return errors.Join(g.session(b.dir, sessions, storeBytes/storeSessions), grow(0)())
	}
	remove := func() error {
		// With this much text, a search has the session's words put into the stored index.
		err := errors.Join(add(), grow(5e6)())
		_, searchErr := b.once(withChanged)
		return errors.Join(err, searchErr, pause(), os.Remove(g.path))
	}
	var longest time.Duration
	erased := func() error {
		took, err := b.awaitErased(*word)
		longest = max(longest, took)
		return errors.Join(err, pause())
	}
	for _, c := range []struct {
		what          string
		change, after func() error
		lines         int
		hasTarget     bool
	}{
		{"a deletion", remove, erased, listed, true},
		{"a new session", add, pause, listed + 1, true},
		{"one more turn", grow(0), pause, listed + 1, true},
		{"2 MB more", grow(2e6), pause, listed + 1, true},
		{"10 MB more", grow(10e6), pause, listed + 1, true},
		{"20 MB more", grow(20e6), pause, listed + 1, false},
		{"50 MB more", grow(50e6), pause, listed + 1, false},
	} {
		cached := program{home: b.dir, args: args, lines: c.lines}
		changed := cached
		changed.before, changed.after = c.change, c.after
		// The first search after a pause is slow for that alone, which would flatter the ratio.
		costs, err := b.measure(changeRounds, changed, cached, cached)
		if err != nil {
			return fmt.Errorf("after %s: %w", c.what, err)
		}
		ratio := costs[0].wall.Seconds() / costs[2].wall.Seconds()
		if figure := fmt.Sprintf("%s  %5.1f× a cached one (%.1f ms)", costs[0], ratio, costs[2].wall.Seconds()*1000); c.hasTarget {
			b.check("search after "+c.what, figure, "at most 3×", ratio <= 3)
		} else {
			b.note("search after "+c.what, figure)
		}
	}
	b.check("deleted words stay in the cache", fmt.Sprintf("%7.1f ms at most", longest.Seconds()*1000), "under 1 s", longest < time.Second)
	return nil
}

// pause keeps what a search left to the background from slowing the next one.
func pause() error {
	time.Sleep(time.Second)
	return nil
}

// awaitErased returns how long it takes until no file of the cache has a word.
func (b *bench) awaitErased(word string) (time.Duration, error) {
	for began := time.Now(); time.Since(began) < 10*time.Second; time.Sleep(20 * time.Millisecond) {
		const notFound = 1
		rg := exec.CommandContext(b.ctx, b.tool("ripgrep/env/bin/rg"), "--text", "--quiet", word, filepath.Join(b.dir, ".cache", "pi-valet"))
		if _ = rg.Run(); rg.ProcessState.ExitCode() == notFound {
			return time.Since(began), nil
		}
	}
	return 0, fmt.Errorf("the cache keeps the deleted word %s", word)
}
