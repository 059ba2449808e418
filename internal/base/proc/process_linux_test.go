package proc

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestZombieIsDead(t *testing.T) {
	host := startHost(t, "")
	h := Of(host.Process.Pid, "")
	check(t, host.Process.Kill())
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, h.PID, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	check(t, unix.Kill(h.PID, 0)) // it still has its PID
	if h.Alive() {
		t.Error("a zombie is alive")
	}
}

func FuzzCommandName(f *testing.F) {
	f.Add("pi) Z (x")
	f.Fuzz(func(t *testing.T, name string) {
		if known, err := parseStat("7 (" + name + ") S" + strings.Repeat(" 1", 18) + " 4242 9 9\n"); known != (facts{started: "4242", parent: 1}) || err != nil {
			t.Errorf("got %+v, %v", known, err)
		}
	})
}
