package backfill

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// In these files a turn was named when it stopped on a quota, and then resumed.
func TestStaleNamesOfEarlierReleases(t *testing.T) {
	const old = "1231｜Fix｜Login timeout in auth.go"
	files, _ := filepath.Glob("../../../e2e/testdata/released/*/*/taken-over.jsonl")
	if len(files) < 4 {
		t.Fatalf("found only %q", files)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		sessiontest.Must(t, err)
		store := map[string]string{"pi": sessiontest.PiStore, "omp": sessiontest.OMPStore}[filepath.Base(filepath.Dir(file))]
		for reply, want := range map[string]string{"Fix｜Login timeout｜Done": "｜Fix｜Login timeout｜Done", "KEEP": old, "SKIP": old, "42": old} {
			t.Run(reply, func(t *testing.T) {
				sessiontest.NewHome(t)
				sessiontest.Write(t, store+"s.jsonl", string(content))
				var got results
				work, err := NewWork(t.Context(), index.List(sessiontest.Unexpected(t)), Options{Stale: true}, &got)
				if err != nil || len(work.tasks) != 1 {
					t.Fatalf("%s: planned %v, %v", file, got, err)
				}
				sessiontest.Must(t, work.askThrough(t.Context(), &scriptedHost{script: []string{reply}}, work.tasks))
				// Only a failure leaves it stale.
				if s := index.List(sessiontest.Unexpected(t))[0]; !strings.HasSuffix(s.Name, want) || IsStale(s) != (reply == "42") {
					t.Errorf("%s: named %q after %q, and stale is %t", file, s.Name, got, IsStale(s))
				}
			})
		}
	}
}
