package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	storeSessions = 2000
	storeBytes    = 1e9
)

// listAll prints a line for each session that Pi's own picker would list.
const listAll = `const { SessionManager } = await import(process.argv[1]);
console.log((await SessionManager.listAll()).map((session) => session.path).join("\n"));`

// benchStore compares ls with Pi's own listing, find with ripgrep, and search with ripgrep and fast-resume.
func benchStore(b *bench) error {
	g := newGenerator()
	if err := g.store(b.ctx, b.dir, storeSessions, storeBytes); err != nil {
		return err
	}
	fmt.Printf("%d sessions, %.2f GB, %.1f%% conversation text\n", storeSessions, float64(g.size)/1e9, 100*float64(g.said)/float64(g.size))
	b.check("distinct words", fmt.Sprintf("%7d", g.distinct), "200,000", g.distinct >= 200_000)
	const hits = storeSessions * sayingPer100 / 100
	search := func(word string) []string { return []string{b.valet, "search", word} }

	manager := b.tool("pi-1.11.0/node_modules/@earendil-works/pi-coding-agent/dist/core/session-manager.js")
	ls := []string{b.valet, "ls", "--all"}
	costs, err := b.measure(3,
		program{home: b.dir, args: []string{b.tool("node/env/bin/node"), "--input-type=module", "-e", listAll, manager}, lines: storeSessions},
		program{home: b.dir, args: ls, lines: storeSessions, cold: true},
		program{home: b.dir, args: ls, lines: storeSessions},
		program{home: b.dir, args: search(latinWord), lines: hits, cold: true},
	)
	if err != nil {
		return err
	}
	pi, cold, cached := costs[0], costs[1], costs[2]
	b.note("Pi's listAll()", pi.String())
	ratio, figure := cold.against(pi)
	b.check("ls --all, no cache", figure, "10×, under 100 MB", ratio >= 10 && cold.peakMB < 100)
	ratio, figure = cached.against(pi)
	b.check("ls --all, cached", figure, "100×", ratio >= 100)
	ratio, figure = costs[3].against(pi)
	b.check("search, no cache", figure, "2×, under 150 MB", ratio >= 2 && costs[3].peakMB < 150)

	for _, word := range []string{strings.ToLower(latinWord), chineseWord} {
		costs, err := b.measure(9,
			program{home: b.dir, args: []string{b.tool("ripgrep/env/bin/rg"), "-il", word, filepath.Join(".pi", "agent", "sessions")}, lines: hits},
			program{home: b.dir, args: []string{b.valet, "find", word}, lines: hits},
			program{home: b.dir, args: search(word), lines: hits},
			program{home: b.dir, args: search(latinSlip), lines: hits},
		)
		if err != nil {
			return err
		}
		script := "Latin"
		if word == chineseWord {
			script = "Chinese"
		}
		b.note("rg -il, a "+script+" word", costs[0].String())
		ratio, figure := costs[1].against(costs[0])
		b.check("find, cached", figure, "1.5×", ratio >= 1.5)
		ratio, figure = costs[2].against(costs[0])
		b.check("search, cached", figure, "3×", ratio >= 3)
		if word != chineseWord {
			ratio, figure = costs[3].against(costs[0])
			b.check("search, cached, with a slip", figure, "3×", ratio >= 3)
		}
	}

	if err := b.againstFastResume(); err != nil {
		return err
	}

	var cache int64
	files, _ := filepath.Glob(filepath.Join(b.dir, ".cache", "pi-valet", "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			cache += info.Size()
		}
	}
	share := 100 * float64(cache) / float64(g.size)
	b.check("the cache", fmt.Sprintf("%7.1f MB, %.1f%% of the store", float64(cache)/1e6, share), "under 10%", share > 0 && share < 10)
	if err := b.keystrokes(b.dir, storeSessions, 20*time.Millisecond); err != nil {
		return err
	}
	return b.afterChanges(g)
}
