package harness

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/e2e/fake"
)

// Option changes how one process is started.
type Option func(*launch)

type launch struct {
	args, env    []string
	dir, session string
	bare         bool
}

// Args adds arguments.
func Args(args ...string) Option { return func(l *launch) { l.args = append(l.args, args...) } }

// Env adds or replaces environment variables, given as NAME=value.
func Env(pairs ...string) Option { return func(l *launch) { l.env = append(l.env, pairs...) } }

// Dir starts the process somewhere other than the project.
func Dir(dir string) Option { return func(l *launch) { l.dir = dir } }

// Extension loads another extension, after pi-valet.
func Extension(path string) Option { return Args("-e", path) }

// Bare leaves out `-e <checkout>`: the host runs without pi-valet, unless that is installed.
func Bare() Option { return func(l *launch) { l.bare = true } }

// Open opens a saved session, on the model that it recorded.
func Open(file SessionFile) Option { return func(l *launch) { l.session = file.Path } }

// starting admits as many starting hosts as there are cores, so that parallel tests do not starve.
var starting = make(chan struct{}, runtime.GOMAXPROCS(0))

func awaitTurnToStart() (started func()) {
	starting <- struct{}{}
	return func() { <-starting }
}

func (w *World) launch(options []Option) launch {
	l := launch{dir: w.Project}
	for _, option := range options {
		option(&l)
	}
	return l
}

func (w *World) environ() []string {
	var pairs []string
	for name, value := range w.Env {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

// Command prepares any program to run in the world. A bare name is one of the programs in Bin.
func (w *World) Command(program string, options ...Option) *exec.Cmd {
	w.t.Helper()
	l := w.launch(options)
	if !strings.ContainsRune(program, filepath.Separator) {
		program = filepath.Join(w.Bin, program)
	}
	if filepath.Base(program) == "pi-valet" && !exists(program) {
		w.t.Fatalf("pi-valet is not built: run make build")
	}
	cmd := exec.Command(program, l.args...)
	cmd.Dir, cmd.Env = l.dir, append(w.environ(), l.env...)
	return cmd
}

// HostCommand prepares the world's host, with pi-valet loaded and the plan's model selected.
func (w *World) HostCommand(options ...Option) *exec.Cmd {
	w.t.Helper()
	l := w.launch(options)
	var args []string
	switch {
	case l.session == "":
		args = []string{"--model", w.Host.Model(w.Plan)}
	case w.Host.IsOMP():
		args = []string{"--resume", l.session}
	default:
		args = []string{"--session", l.session}
	}
	if w.Plan == ClaudeAPIKey {
		args = append(args, "--model", w.Host.Model(w.Plan), "--api-key", fake.ClaudeAPIKey)
	}
	if !l.bare {
		if !exists(filepath.Join(w.Bin, "pi-valet")) {
			w.t.Fatalf("pi-valet is not built: run make build")
		}
		args = append(args, "-e", Checkout())
	}
	return w.Command(w.Host.Command(), slices.Concat([]Option{Args(args...)}, options)...)
}

// Print runs one prompt in print mode, to its end. Args("--mode", "json") makes that JSON mode.
func (w *World) Print(prompt string, options ...Option) Result {
	w.t.Helper()
	defer awaitTurnToStart()()
	return w.Spawn(w.HostCommand(slices.Concat(options, []Option{Args("-p", prompt)})...)).Wait()
}

// Valet runs the pi-valet command to its end.
func (w *World) Valet(args ...string) Result {
	w.t.Helper()
	return w.Spawn(w.Command("pi-valet", Args(args...))).Wait()
}
