package lease

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// TestMain lets the test binary stand in for a host, which lives until its input closes.
func TestMain(m *testing.M) {
	if os.Getenv("LEASE_TEST_HOST") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startHost(t *testing.T) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), "LEASE_TEST_HOST=1")
	must(cmd.StdinPipe())
	check(t, cmd.Start())
	t.Cleanup(func() { kill(cmd) })
	return cmd
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func openIn(t *testing.T, home string) *Store {
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return Open()
}

func wantPIDs(t *testing.T, holders []Holder, want ...int) {
	t.Helper()
	var got []int
	for _, h := range holders {
		got = append(got, h.PID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("holders %v, want %v", got, want)
	}
}

func TestHoldersKeepTheirOrder(t *testing.T) {
	s := openIn(t, filepath.Join(t.TempDir(), "my 家"))
	wantPIDs(t, must(s.Holders("a")))
	first, second := Holder{SessionID: "a", PID: startHost(t).Process.Pid, Headless: true}, Holder{SessionID: "a", PID: os.Getpid()}

	wantPIDs(t, must(s.Acquire(first)))
	wantPIDs(t, must(s.Acquire(second)), first.PID)
	wantPIDs(t, must(s.Acquire(first)))
	wantPIDs(t, must(s.Acquire(Holder{SessionID: "b", PID: second.PID})))
	all := must(s.All())
	wantPIDs(t, all["a"], first.PID, second.PID)
	if len(all) != 2 || !all["a"][0].Headless {
		t.Errorf("all = %+v", all)
	}

	check(t, s.Release(first))
	check(t, s.Release(first))
	wantPIDs(t, must(s.Acquire(first)), second.PID)
	if mode := must(os.Stat(s.dir)).Mode().Perm(); runtime.GOOS != "windows" && mode != 0o700 {
		t.Errorf("the directory has mode %v", mode)
	}
}

func TestLeaseEndsWithItsProcess(t *testing.T) {
	s, host := openIn(t, t.TempDir()), startHost(t)
	must(s.Acquire(Holder{SessionID: "a", PID: host.Process.Pid}))
	held := must(s.Holders("a"))[0]
	kill(host)
	if Alive(held) {
		t.Error("a killed host is alive")
	}
	wantPIDs(t, must(s.Holders("a")))
	must(s.Acquire(Holder{SessionID: "b", PID: os.Getpid()}))
	if names := must(s.names("")); len(names) != 1 {
		t.Errorf("not swept: %v", names)
	}
}

func TestAlive(t *testing.T) {
	host := startHost(t)
	kill(host)
	me, ended := os.Getpid(), host.Process.Pid
	for _, c := range []struct {
		name   string
		pid    int
		change func(*identity)
		want   bool
	}{
		{"this process", me, func(*identity) {}, true},
		{"a PID alone", me, func(id *identity) { *id = identity{} }, true},
		{"no PID", 0, func(*identity) {}, false},
		{"a reused PID", me, func(id *identity) { id.Started = "1" }, identify(me).Started == ""},
		{"before a reboot", me, func(id *identity) { id.Boot, id.Realm = "old", "0" }, here().Boot == ""},
		{"another namespace", ended, func(id *identity) { id.Realm = "0" }, true},
		{"another machine", ended, func(id *identity) { id.Machine, id.Boot, id.Realm = "0", "other", "0" }, true},
	} {
		h := Holder{PID: c.pid, identity: identify(me)}
		if c.change(&h.identity); Alive(h) != c.want {
			t.Errorf("%s: alive is %v", c.name, !c.want)
		}
	}
}

func TestOnlyOneOpenerIsFirst(t *testing.T) {
	openIn(t, t.TempDir())
	ahead := make([]int, 6)
	var hosts []int
	for range ahead {
		hosts = append(hosts, startHost(t).Process.Pid)
	}
	var wg sync.WaitGroup
	for i, pid := range hosts {
		wg.Go(func() { ahead[i] = len(must(Open().Acquire(Holder{SessionID: "a", PID: pid}))) })
	}
	wg.Wait()
	if slices.Sort(ahead); !slices.Equal(ahead, []int{0, 1, 2, 3, 4, 5}) {
		t.Errorf("holders ahead of each: %v", ahead)
	}
}

func TestAnySessionID(t *testing.T) {
	s := openIn(t, t.TempDir())
	ids := []string{"../../x", "CON", "con", "a\x00b", "会话 *?", strings.Repeat("x", 5000)}
	for _, id := range ids {
		wantPIDs(t, must(s.Acquire(Holder{SessionID: id, PID: os.Getpid()})))
		wantPIDs(t, must(s.Holders(id)), os.Getpid())
	}
	if names := must(s.names("")); len(names) != len(ids) {
		t.Errorf("files: %v", names)
	}
}

func TestDamagedLeaseIsDoubtWhileItsProcessLives(t *testing.T) {
	s, host := openIn(t, t.TempDir()), startHost(t)
	must(s.Acquire(Holder{SessionID: "a", PID: host.Process.Pid}))
	check(t, os.WriteFile(s.path(must(s.Holders("a"))[0]), nil, 0o600))
	check(t, os.WriteFile(filepath.Join(s.dir, ".DS_Store"), nil, 0o600))

	if _, err := s.Acquire(Holder{SessionID: "a", PID: os.Getpid()}); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("Acquire: %v", err)
	}
	if _, err := s.All(); err == nil {
		t.Error("All has no doubt")
	}
	wantPIDs(t, must(s.Holders("b")))
	kill(host)
	wantPIDs(t, must(s.Holders("a")), os.Getpid())
}

func TestStuckLockStillTellsOfOthers(t *testing.T) {
	s := openIn(t, t.TempDir())
	must(s.Acquire(Holder{SessionID: "a", PID: os.Getpid()}))
	stuck := flock.New(filepath.Join(s.dir, "lock"))
	check(t, stuck.Lock())
	defer stuck.Close()

	others, err := s.Acquire(Holder{SessionID: "a", PID: startHost(t).Process.Pid})
	if err == nil {
		t.Error("acquired without the lock")
	}
	wantPIDs(t, others, os.Getpid())
}

func TestNowhereToKeepLeases(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	h := Holder{SessionID: "a", PID: os.Getpid()}
	if _, err := openIn(t, file).Acquire(h); err == nil {
		t.Error("acquired under a file")
	}
	for _, home := range []string{"", "relative"} {
		s := openIn(t, home)
		_, acquireErr := s.Acquire(h)
		_, holdersErr := s.Holders("a")
		_, allErr := s.All()
		if errs := []error{acquireErr, holdersErr, allErr, s.Release(h)}; slices.Contains(errs, nil) {
			t.Errorf("home %q: %v", home, errs)
		}
	}
}
