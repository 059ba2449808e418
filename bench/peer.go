package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// listed is how many sessions a search prints at most, by default.
const listed = 20

// againstFastResume compares searches with those of fast-resume. Both check the store for changes, and list their best 20.
// This release of it has no telemetry.
func (b *bench) againstFastResume() error {
	home := filepath.Join(b.dir, "fast-resume")
	pair := func(query string) []program {
		return []program{
			{
				home: home, env: []string{"PI_CODING_AGENT_DIR=" + filepath.Join(b.dir, ".pi", "agent")},
				args: []string{b.tool("fast-resume/bin/fr"), "--no-version-check", "--list", "--limit", fmt.Sprint(listed), query}, says: fmt.Sprint("Showing ", listed, " of "),
			},
			{home: b.dir, args: append([]string{b.valet, "search"}, strings.Fields(query)...), lines: listed},
		}
	}
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	first := pair(latinWord)
	first[0].cold, first[1].cold = true, true
	costs, err := b.measure(5, first...)
	if err != nil {
		return err
	}
	b.note("fast-resume, no cache", costs[0].String())
	ratio := costs[1].wall.Seconds() / costs[0].wall.Seconds()
	b.check("  search", fmt.Sprintf("%s  %5.2f× the time", costs[1], ratio), "at most 1.3×", ratio <= 1.3)

	for _, query := range []string{latinWord, latinSlip, chineseWord, "the", "login redirect queue cache", "修复 登录 页面"} {
		costs, err := b.measure(21, pair(query)...)
		if err != nil {
			return err
		}
		b.note("fast-resume, cached", fmt.Sprintf("%s  %s", costs[0], query))
		ratio, figure := costs[1].against(costs[0])
		b.check("  search", figure, "faster", ratio > 1)
	}
	return nil
}
