package lease

import (
	"os"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestALeaseIsRenewedAndReleasedWhileItIsRead(t *testing.T) {
	s, holder := openIn(t, t.TempDir()), Holder{SessionID: "s", Process: proc.Of(os.Getpid(), "")}
	must(s.Acquire(holder))
	usertest.ReadSlowly(t, s.path(holder))
	_, err := s.Acquire(holder)
	check(t, err)
	usertest.ReadSlowly(t, s.path(holder))
	s.Release(holder.Process, func(string) bool { return true })
	wantPIDs(t, must(s.Holders("s")))
}
