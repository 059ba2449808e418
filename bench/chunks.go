package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// benchChunks times our handlers on long replies that come with usage figures.
func benchChunks(b *bench) error {
	var run harness.Program
	defer run.Close()
	b.longReplies(harness.NewWorld(&run, harness.Pi, harness.CodexWebSocket))
	b.longReplies(harness.NewWorld(&run, harness.OMP, harness.Claude))
	return nil
}

func (b *bench) longReplies(w *harness.World) {
	const chunks, warmUps, runs = 10_000, 2, 7
	w.NamingConfig(`{"model": "local"}`)
	s := w.Start(harness.Bare(), harness.Extension(filepath.Join(b.root, "bench", "stopwatch.ts")), harness.Env("PI_VALET_LOG="))
	defer s.Close()
	var laps []float64
	for i := range warmUps + runs {
		// Each reply brings a new figure, and so a new footer.
		used := 75 + i
		w.Provider.SetUsed(used)
		w.Provider.Queue(fake.Text(".").Repeated(chunks))
		s.Ask("Fix the login timeout")
		w.Await("the footer", func() bool { return strings.Contains(s.Footer(), fmt.Sprint(used, "%")) })
		s.Prompt("/lap")
		if ms, err := strconv.ParseFloat(strings.TrimPrefix(s.AwaitNotice("lap ").Text, "lap "), 64); err == nil && i >= warmUps {
			laps = append(laps, ms)
		}
	}
	perRun := median(laps)
	b.check(fmt.Sprintf("%s, %d chunks: our time per run", w.Host, chunks), fmt.Sprintf("%7.2f ms", perRun), "under 2 ms", perRun > 0 && perRun < 2)
}
