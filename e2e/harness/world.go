// Package harness runs real Pi and OMP in a throwaway home against the fake provider.
//
//	w := harness.NewWorld(t, harness.Pi, harness.Codex)
//	w.Provider.ExhaustFor(w.ShortLimit())
//	s := w.Start()
//	s.Prompt("Fix the login timeout")
//	s.AwaitNotice("resumes")
//	s.AwaitReply(fake.DefaultText)
//
// Every wait polls, and a failed test prints what the hosts, the provider and pi-valet logged.
// Call its methods from the test's own goroutine.
package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
)

// T is the part of testing.TB that a world needs, so that programs can have one too.
type T interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// World is a home, a project and a provider, which any number of host processes can share.
type World struct {
	Host     Host
	Plan     Plan
	Provider *fake.Provider

	Root                     string // holds the folders below
	Home, Project, Temp, Bin string // Bin is first on the PATH
	AgentDir                 string

	Env      map[string]string // of every process started from now on
	Patience time.Duration     // how long any one wait may take

	t         T
	processes []*Process
}

// NewWorld prepares a world. When the test ends, the world stops its processes, and fails the test
// if one stays behind, a secret has leaked or the race detector has reported.
func NewWorld(t T, host Host, plan Plan) *World {
	t.Helper()
	w := &World{Host: host, Plan: plan, Patience: 90 * time.Second, t: t}
	root, err := os.MkdirTemp("", "valet-")
	w.must(err)
	t.Cleanup(func() { os.RemoveAll(root) })
	w.Root, err = filepath.EvalSymlinks(root)
	w.must(err)
	for name, dir := range map[string]*string{"home": &w.Home, "project": &w.Project, "tmp": &w.Temp, "bin": &w.Bin} {
		*dir = filepath.Join(w.Root, name)
		w.must(os.Mkdir(*dir, 0o700))
	}
	w.AgentDir = w.agentDir(host)
	w.must(os.Symlink(filepath.Join(Checkout(), "bin", "pi-valet"), filepath.Join(w.Bin, "pi-valet")))

	w.Provider, err = fake.Start()
	w.must(err)
	t.Cleanup(w.end)
	w.Provider.SetWebSocket(plan == CodexWebSocket)
	w.Env = w.baseEnv()
	w.AddHost(host)
	return w
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// WriteFile writes a file and its folders, and returns its path. A relative one is in the project.
func (w *World) WriteFile(path, content string) string {
	w.t.Helper()
	path = w.resolve(path)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ReadFile returns a file's text, or "" if there is none. A relative path is in the project.
func (w *World) ReadFile(path string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.resolve(path))
	if !os.IsNotExist(err) {
		w.must(err)
	}
	return string(data)
}

func (w *World) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Project, path)
}

// NamingConfig writes session-namer.json.
func (w *World) NamingConfig(content string) {
	w.WriteFile(filepath.Join(w.AgentDir, "session-namer.json"), content)
}

// QuotaConfig writes quota-auto-continue.json.
func (w *World) QuotaConfig(content string) {
	w.WriteFile(filepath.Join(w.AgentDir, "quota-auto-continue.json"), content)
}

// ShortLimit is the briefest exhaustion that still stops a turn on this host and plan, with room for
// a busy machine. On Codex over SSE, OMP repeats a refused request for 7.5 s, whatever its settings.
func (w *World) ShortLimit() time.Duration {
	if w.Host.IsOMP() && w.Plan == Codex {
		return 15 * time.Second
	}
	return 6 * time.Second
}

func (w *World) logFile() string { return filepath.Join(w.Root, "pi-valet.log") }

// raceReport is where a binary built with the race detector reports, with its process id appended.
func (w *World) raceReport() string { return filepath.Join(w.Root, "race") }

// Log returns what pi-valet has written to PI_VALET_LOG.
func (w *World) Log() string { return w.ReadFile(w.logFile()) }

// Await polls until done is true, and fails the test when the world's patience runs out.
func (w *World) Await(what string, done func() bool) {
	w.t.Helper()
	if !poll(w.Patience, done) {
		w.t.Fatalf("waited %v in vain for %s", w.Patience, what)
	}
}

// AwaitRequests waits until the provider has had at least n requests of a kind, and returns them.
func (w *World) AwaitRequests(kind fake.Kind, n int) []fake.Request {
	w.t.Helper()
	w.Await(fmt.Sprintf("%s request number %d", kind, n), func() bool { return len(w.Provider.Requests(kind)) >= n })
	return w.Provider.Requests(kind)
}

func poll(patience time.Duration, done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func (w *World) end() {
	w.t.Helper()
	// Taken first, as stopping a host clears its screen.
	var report strings.Builder
	for _, p := range w.processes {
		fmt.Fprintf(&report, "\n--- %s\n%s", p, tail(p.describe()))
	}
	w.stopProcesses()
	w.Provider.Close()
	for _, leak := range w.leaks() {
		w.t.Errorf("%s", leak)
	}
	races, _ := filepath.Glob(w.raceReport() + ".*")
	for _, report := range races {
		w.t.Errorf("the race detector reported:\n%s", w.ReadFile(report))
	}
	if !w.t.Failed() {
		return
	}
	for _, p := range w.processes {
		fmt.Fprintf(&report, "\n--- stderr of %d\n%s", p.PID, tail(p.Stderr()))
	}
	var requests strings.Builder
	for _, r := range w.Provider.Requests() {
		fmt.Fprintln(&requests, r)
	}
	w.t.Logf("%s\n--- provider\n%s\n--- PI_VALET_LOG\n%s", &report, tail(requests.String()), tail(w.Log()))
}

// tail keeps a report readable: the last lines, each cut short.
func tail(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n "), "\n")
	lines = lines[max(0, len(lines)-80):]
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.400s", line)
	}
	return strings.Join(lines, "\n")
}
