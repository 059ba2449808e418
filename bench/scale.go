package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// benchScale grows the number of sessions tenfold, and then the size of one file.
func benchScale(b *bench) error {
	// Sessions a fifth of the usual size keep the larger store at 2 GB.
	few, err := b.measureStore(storeSessions, storeBytes/5)
	if err != nil {
		return err
	}
	many, err := b.measureStore(10*storeSessions, 2*storeBytes)
	if err != nil {
		return err
	}
	small, err := b.measureStore(1, storeBytes/5)
	if err != nil {
		return err
	}
	large, err := b.measureStore(1, 2*storeBytes)
	if err != nil {
		return err
	}
	// Ten times the time, with a margin for the noise of a shared machine.
	const linear = 12
	for i, command := range []string{"ls --all, no cache", "ls --all, cached", "find, cached"} {
		growth := many[i].wall.Seconds() / few[i].wall.Seconds()
		b.note(command+": 2,000 sessions", few[i].String())
		b.check("  20,000 sessions", fmt.Sprintf("%s  %4.1f× the time", many[i], growth), "linear", growth <= linear)

		growth = large[i].wall.Seconds() / small[i].wall.Seconds()
		b.note("  one 0.2 GB file", small[i].String())
		b.check("  one 2 GB file", fmt.Sprintf("%s  %4.1f× the time", large[i], growth), "linear, in the same memory",
			growth <= linear && large[i].peakMB < 1.5*small[i].peakMB)
	}
	return nil
}

// measureStore returns the costs of a first listing, a cached one, and a find. On the largest store it also times the picker.
func (b *bench) measureStore(sessions int, size int64) ([]cost, error) {
	home := filepath.Join(b.dir, "home")
	defer os.RemoveAll(home)
	if err := newGenerator().store(b.ctx, home, sessions, size); err != nil {
		return nil, err
	}
	ls := []string{b.valet, "ls", "--all"}
	listings, err := b.measure(5, program{home: home, args: ls, lines: sessions, cold: true}, program{home: home, args: ls, lines: sessions})
	if err != nil {
		return nil, err
	}
	// Listing caches no text, so the first find does.
	find := program{home: home, args: []string{b.valet, "find", latinWord}, lines: max(1, sessions*sayingPer100/100)}
	if _, err := b.once(find); err != nil {
		return nil, err
	}
	finds, err := b.measure(5, find)
	if err == nil && sessions > storeSessions {
		err = b.keystrokes(home, sessions, 100*time.Millisecond)
	}
	return append(listings, finds...), err
}
