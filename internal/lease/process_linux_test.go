package lease

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestZombieIsDead(t *testing.T) {
	host := startHost(t)
	h := Holder{PID: host.Process.Pid, identity: identify(host.Process.Pid)}
	check(t, host.Process.Kill())
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, h.PID, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	check(t, unix.Kill(h.PID, 0)) // it still has its PID
	if Alive(h) {
		t.Error("a zombie is alive")
	}
}

func FuzzCommandName(f *testing.F) {
	f.Add("pi) Z (x")
	f.Fuzz(func(t *testing.T, name string) {
		if started, err := parseStat("7 (" + name + ") S" + strings.Repeat(" 1", 18) + " 4242 9 9\n"); started != "4242" || err != nil {
			t.Errorf("got %q, %v", started, err)
		}
	})
}
