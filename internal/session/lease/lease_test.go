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

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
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
	usertest.SetHome(t, home)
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
	first, second := Holder{SessionID: "a", Process: proc.Of(startHost(t).Process.Pid, ""), Headless: true}, Holder{SessionID: "a", Process: proc.Of(os.Getpid(), "")}

	wantPIDs(t, must(s.Acquire(first)))
	wantPIDs(t, must(s.Acquire(second)), first.PID)
	wantPIDs(t, must(s.Acquire(first)))
	wantPIDs(t, must(s.Acquire(Holder{SessionID: "b", Process: proc.Of(second.PID, "")})))
	all := must(s.All())
	wantPIDs(t, all["a"], first.PID, second.PID)
	if len(all) != 2 || !all["a"][0].Headless {
		t.Errorf("all = %+v", all)
	}

	s.Release(first.Process, func(string) bool { return true })
	s.Release(first.Process, func(string) bool { return true })
	wantPIDs(t, must(s.Acquire(first)), second.PID)
	if mode := must(os.Stat(s.dir)).Mode().Perm(); runtime.GOOS != "windows" && mode != 0o700 {
		t.Errorf("the directory has mode %v", mode)
	}
}

func TestLeaseEndsWithItsProcess(t *testing.T) {
	s, host := openIn(t, t.TempDir()), startHost(t)
	must(s.Acquire(Holder{SessionID: "a", Process: proc.Of(host.Process.Pid, "")}))
	held := must(s.Holders("a"))[0]
	kill(host)
	if held.Alive() {
		t.Error("a killed host is alive")
	}
	wantPIDs(t, must(s.Holders("a")))
	must(s.Acquire(Holder{SessionID: "b", Process: proc.Of(os.Getpid(), "")}))
	if names := must(s.names("")); len(names) != 1 {
		t.Errorf("not swept: %v", names)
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
		wg.Go(func() { ahead[i] = len(must(Open().Acquire(Holder{SessionID: "a", Process: proc.Of(pid, "")}))) })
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
		wantPIDs(t, must(s.Acquire(Holder{SessionID: id, Process: proc.Of(os.Getpid(), "")})))
		wantPIDs(t, must(s.Holders(id)), os.Getpid())
	}
	if names := must(s.names("")); len(names) != len(ids) {
		t.Errorf("files: %v", names)
	}
}

func TestDamagedLeaseCountsAsOpenWhileItsProcessLives(t *testing.T) {
	s, host := openIn(t, t.TempDir()), startHost(t)
	must(s.Acquire(Holder{SessionID: "a", Process: proc.Of(host.Process.Pid, "")}))
	check(t, os.WriteFile(s.path(must(s.Holders("a"))[0]), nil, 0o600))
	check(t, os.WriteFile(filepath.Join(s.dir, ".DS_Store"), nil, 0o600))

	if _, err := s.Acquire(Holder{SessionID: "a", Process: proc.Of(os.Getpid(), "")}); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("Acquire: %v", err)
	}
	if _, err := s.All(); err == nil {
		t.Error("All reports no error")
	}
	wantPIDs(t, must(s.Holders("b")))
	kill(host)
	wantPIDs(t, must(s.Holders("a")), os.Getpid())
}

func TestStuckLockStillTellsOfOthers(t *testing.T) {
	s := openIn(t, t.TempDir())
	must(s.Acquire(Holder{SessionID: "a", Process: proc.Of(os.Getpid(), "")}))
	stuck := flock.New(filepath.Join(s.dir, "lock"))
	check(t, stuck.Lock())
	defer stuck.Close()

	others, err := s.Acquire(Holder{SessionID: "a", Process: proc.Of(startHost(t).Process.Pid, "")})
	if err == nil {
		t.Error("acquired without the lock")
	}
	wantPIDs(t, others, os.Getpid())
}

func TestNowhereToKeepLeases(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	h := Holder{SessionID: "a", Process: proc.Of(os.Getpid(), "")}
	if _, err := openIn(t, file).Acquire(h); err == nil {
		t.Error("acquired under a file")
	}
	for _, home := range []string{"", "relative"} {
		s := openIn(t, home)
		_, acquireErr := s.Acquire(h)
		_, holdersErr := s.Holders("a")
		_, allErr := s.All()
		if errs := []error{acquireErr, holdersErr, allErr, s.CheckWritable()}; slices.Contains(errs, nil) {
			t.Errorf("home %q: %v", home, errs)
		}
	}
}

func TestEqualIDsInTwoContainersBothStand(t *testing.T) {
	s := openIn(t, t.TempDir())
	ours, theirs := proc.Of(os.Getpid(), ""), proc.Process{PID: os.Getpid(), Namespace: "0"}
	must(s.Acquire(Holder{SessionID: "a", Process: theirs}))
	wantPIDs(t, must(s.Acquire(Holder{SessionID: "a", Process: ours})), theirs.PID)
	s.Release(ours, func(string) bool { return true })

	if left := must(s.Holders("a")); len(left) != 1 || left[0].Namespace != "0" {
		t.Errorf("left: %+v", left)
	}
	if paths := s.Uncheckable(); len(paths) != 1 || !strings.Contains(paths[0], "-0-") {
		t.Errorf("uncheckable: %v", paths)
	}
}
