package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// benchChunks times our handlers on long replies that come with usage figures. The provider sends them at once, so a
// run takes as long as the host needs to read it.
func benchChunks(b *bench) error {
	var run harness.Program
	defer run.Close()
	b.longReplies(harness.NewWorld(&run, harness.Pi, harness.CodexWebSocket))
	b.longReplies(harness.NewWorld(&run, harness.OMP, harness.Claude))
	return nil
}

func (b *bench) longReplies(w *harness.World) {
	const chunks, warmUps, runs = 10_000, 2, 15
	w.NamingConfig(`{"model": "local"}`)
	s := w.Start(harness.Bare(), harness.Extension(filepath.Join(b.root, "bench", "stopwatch.ts")), harness.Env("PI_VALET_LOG="))
	defer s.Close()
	var laps, shares []float64
	for i := range warmUps + runs {
		// Each reply brings a new figure, and so a new footer.
		used := 75 + i
		w.Provider.SetUsed(used)
		w.Provider.Queue(fake.Text(".").Repeated(chunks))
		began := time.Now()
		s.Ask("Fix the login timeout")
		took := time.Since(began)
		w.Await("the footer", func() bool { return strings.Contains(s.Footer(), fmt.Sprint(used, "%")) })
		s.Prompt("/lap")
		if ms, err := strconv.ParseFloat(strings.TrimPrefix(s.AwaitNotice("lap ").Text, "lap "), 64); err == nil && i >= warmUps {
			laps, shares = append(laps, ms), append(shares, 100*ms/(took.Seconds()*1000))
		}
	}
	share := median(shares)
	b.check(fmt.Sprintf("%s, %d chunks: our share of the run", w.Host, chunks), fmt.Sprintf("%7.2f%% (%.2f ms)", share, median(laps)), "under 2%", share > 0 && share < 2)
}
