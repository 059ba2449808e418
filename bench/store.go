package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const (
	storeSessions = 2000
	storeBytes    = 1e9
)

// listAll prints a line for each session that Pi's own picker would list.
const listAll = `const { SessionManager } = await import(process.argv[1]);
console.log((await SessionManager.listAll()).map((session) => session.path).join("\n"));`

// benchStore compares ls with Pi's own listing, and find with ripgrep.
func benchStore(b *bench) error {
	g := newGenerator()
	if err := g.store(b.ctx, b.dir, storeSessions, storeBytes); err != nil {
		return err
	}
	fmt.Printf("%d sessions, %.2f GB, %.1f%% conversation text\n", storeSessions, float64(g.size)/1e9, 100*float64(g.said)/float64(g.size))

	manager := b.tool("pi-1.10.0/node_modules/@earendil-works/pi-coding-agent/dist/core/session-manager.js")
	ls := []string{b.valet, "ls", "--all"}
	costs, err := b.measure(3,
		program{home: b.dir, args: []string{b.tool("node/env/bin/node"), "--input-type=module", "-e", listAll, manager}, lines: storeSessions},
		program{home: b.dir, args: ls, lines: storeSessions, cold: true},
		program{home: b.dir, args: ls, lines: storeSessions},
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

	const hits = storeSessions * sayingPer100 / 100
	for _, word := range []string{strings.ToLower(latinWord), chineseWord} {
		costs, err := b.measure(9,
			program{home: b.dir, args: []string{b.tool("ripgrep/env/bin/rg"), "-il", word, filepath.Join(".pi", "agent", "sessions")}, lines: hits},
			program{home: b.dir, args: []string{b.valet, "find", word}, lines: hits},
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
	}
	return nil
}
