package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/host/herdr/herdrtest"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

func TestTheDirectoriesCheckedAreThoseInUse(t *testing.T) {
	usertest.NewHome(t)
	usertest.SetCache(t, t.TempDir())
	cache, err := appdir.CacheDir()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := lease.Open().Acquire(lease.Holder{SessionID: "a", Process: proc.Of(os.Getpid(), "")}); err != nil {
		t.Fatal(err)
	}
	var r report
	r.checkCache()
	r.checkLeases()
	if r.findings[0].Message != cache {
		t.Errorf("got %v, want the cache in %s", r.findings[0], cache)
	}
	dir, counted := strings.CutSuffix(r.findings[1].Message, " (1 open session)")
	leases, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if !counted || len(leases) != 1 {
		t.Fatalf("got %v, with the files %v; want one lease there", r.findings[1], leases)
	}

	if err := os.WriteFile(leases[0], nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.checkLeases()
	if damaged := r.findings[2]; damaged.Status != Problem || !strings.Contains(damaged.Message, leases[0]) {
		t.Errorf("got %v, want the damaged lease named", damaged)
	}
}

func TestALeaseThatCannotBeCheckedIsNamed(t *testing.T) {
	usertest.NewHome(t)
	elsewhere := proc.Of(os.Getpid(), "")
	elsewhere.Namespace = "0"
	if _, err := lease.Open().Acquire(lease.Holder{SessionID: "a", Process: elsewhere}); err != nil {
		t.Fatal(err)
	}
	var r report
	r.checkLeases()
	dir, _ := lease.Open().Dir()
	leases, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if last := r.findings[len(r.findings)-1]; len(leases) != 1 || last.Status != Advice || !strings.Contains(last.Message, leases[0]) {
		t.Errorf("got %v, want advice that names %v", r.findings, leases)
	}
}

func TestHerdrIsReachedAndToldNothing(t *testing.T) {
	server := herdrtest.Start(t)
	for _, pair := range server.Env() {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	var r report
	r.checkHerdr()
	if got := r.findings[0]; got.Status != OK || !strings.HasPrefix(got.Message, "pane ") || len(server.History()) > 0 {
		t.Errorf("got %v after the reports %v", got, server.History())
	}
}
