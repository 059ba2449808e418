package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

// TestMain lets the test binary stand in for a host, which lives until its input closes, or for that host's engine.
func TestMain(m *testing.M) {
	switch os.Getenv("PROC_TEST_ROLE") {
	case "host":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "engine":
		LockForHost()
	default:
		os.Exit(m.Run())
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func play(role string, files ...*os.File) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), "PROC_TEST_ROLE="+role), files
	return cmd
}

// startHost starts a process. Given a lock's name, it has that file open, and an engine has locked it and exited.
func startHost(t *testing.T, lock string) *exec.Cmd {
	t.Helper()
	var files []*os.File
	if lock != "" {
		if runtime.GOOS == "windows" {
			t.Skip("descriptors are not passed on Windows")
		}
		dir, err := appdir.StateDir(LockFolder)
		check(t, err)
		file, err := os.Create(filepath.Join(dir, lock))
		check(t, err)
		defer file.Close()
		files = append(files, file)
		t.Setenv(LockVariable, lock)
		check(t, play("engine", file).Run())
	}
	host := play("host", files...)
	_, err := host.StdinPipe()
	check(t, errors.Join(err, host.Start()))
	t.Cleanup(func() { kill(host) })
	return host
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func TestALockOutranksEverythingElse(t *testing.T) {
	usertest.NewHome(t)
	host := startHost(t, "one")
	held := Of(host.Process.Pid, "one")
	// As seen from another container, or after the machine was renamed: the process id says nothing.
	held.PID, held.Namespace, held.Machine, held.Started = os.Getpid(), "0", "0", ""
	path, _ := lockPath("one")
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	RemoveOldLocks()
	if held.Lock != "one" || held.State() != Running {
		t.Errorf("a running host: %+v is in state %v", held, held.State())
	}
	kill(host)
	if held.State() != Ended || Of(os.Getpid(), "one").Lock != "" {
		t.Errorf("a killed host is in state %v", held.State())
	}
	RemoveOldLocks()
	if _, err := os.Stat(path); err == nil || held.State() != Ended {
		t.Errorf("after tidying up: %v, state %v", err, held.State())
	}
}

func TestAProcessWithNoLock(t *testing.T) {
	usertest.NewHome(t)
	host := startHost(t, "")
	kill(host)
	me, ended := Of(os.Getpid(), ""), host.Process.Pid
	for _, c := range []struct {
		name   string
		change func(*Process)
		want   bool
	}{
		{"this process", func(*Process) {}, true},
		{"an id alone", func(p *Process) { *p = Process{PID: p.PID} }, true},
		{"a lock file that was deleted", func(p *Process) { p.Lock = "deleted" }, true},
		{"no id", func(p *Process) { p.PID = 0 }, false},
		{"a reused id", func(p *Process) { p.Started = "1" }, me.Started == ""},
		{"before a reboot", func(p *Process) { p.Boot, p.Namespace = "old", "0" }, me.Boot == ""},
		{"another namespace", func(p *Process) { p.PID, p.Namespace = ended, "0" }, true},
		{"another machine", func(p *Process) { p.PID, p.Machine, p.Boot, p.Namespace = ended, "0", "other", "0" }, true},
	} {
		p := me
		if c.change(&p); p.Alive() != c.want {
			t.Errorf("%s: alive is %v", c.name, !c.want)
		}
	}
}

func TestEqualIDsInTwoContainersAreTwoProcesses(t *testing.T) {
	one, two := Process{PID: 1, Lock: "a"}, Process{PID: 1, Lock: "b"}
	if one.Is(two) || !one.Is(one) || one.Is(Process{PID: 1}) || (Process{PID: 1, Namespace: "a"}).Is(Process{PID: 1, Namespace: "b"}) {
		t.Error("processes were mixed up")
	}
}

func TestLineageLeadsToTheParent(t *testing.T) {
	child, mine := Lineage(startHost(t, "").Process.Pid), Lineage(os.Getpid())
	if len(child) < 2 || child[1] != mine[0] || child[0] == mine[0] {
		t.Errorf("the child has %v, and its parent %v", child, mine)
	}
}
