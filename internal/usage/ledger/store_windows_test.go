package ledger

import (
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestTheLedgerIsSavedWhileItIsRead(t *testing.T) {
	path := freshCache(t)
	fail(&Store{})
	usertest.ReadSlowly(t, path)
	fail(&Store{})
	if got := fail(&Store{}); got != 3 {
		t.Errorf("got %d failures, want 3", got)
	}
}
