package ledger

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func freshCache(t *testing.T) string {
	t.Helper()
	usertest.NewHome(t)
	path, err := filePath()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func fail(s *Store) (failures int) {
	s.Update(func(ledger Ledger, now time.Time) {
		ledger.Account("a").RecordFailure(now, "down", false)
		failures = ledger["a"].Failures
	})
	return failures
}

func TestNoUpdateIsLostAmongStores(t *testing.T) {
	freshCache(t)
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() { fail(&Store{}) })
	}
	writers.Wait()
	if got := Read().Account("a").Failures; got != 3 {
		t.Errorf("got %d failures, want 3", got)
	}
}

func TestADamagedLedgerStartsAfresh(t *testing.T) {
	path := freshCache(t)
	for _, damage := range []string{"", "null", `{"a":null}`, `{"a":{"failures":"many"}}`, `{"a":{"fail`} {
		if err := os.WriteFile(path, []byte(damage), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fail(&Store{}); got != 1 || Read().Account("a").Failures != 1 {
			t.Errorf("after %q: got %d failures, want 1, saved", damage, got)
		}
	}
}

func TestWithoutACacheTheLedgerLivesInMemory(t *testing.T) {
	usertest.SetHome(t, "")
	store := &Store{}
	fail(store)
	if got := fail(store); got != 2 {
		t.Errorf("got %d failures, want 2", got)
	}
}
