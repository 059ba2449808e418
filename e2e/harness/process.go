package harness

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Under nohup, or as a shell's background job, the tests ignore signals that they must send to their children.
// A child inherits an ignored signal, but not a caught one.
func init() {
	for _, s := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

// Process is a program running in a world.
type Process struct {
	PID int

	w              *World
	cmd            *exec.Cmd
	stdout, stderr buffer
	exited         chan struct{}
	offspring      []processInfo // seen below it, and due to end with it
	describe       func() string // its part of a failure report
}

// Result is how a process ended. Code is -1 after a signal.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Spawn starts a command in the background and collects its output.
func (w *World) Spawn(cmd *exec.Cmd) *Process {
	w.t.Helper()
	p := w.newProcess(cmd)
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	w.must(cmd.Start())
	p.watch()
	return p
}

func (w *World) newProcess(cmd *exec.Cmd) *Process {
	p := &Process{w: w, cmd: cmd, exited: make(chan struct{})}
	p.describe = p.Stdout
	cmd.WaitDelay = 2 * time.Second // a child may hold its pipes open
	return p
}

func (p *Process) watch() {
	p.PID = p.cmd.Process.Pid
	p.w.processes = append(p.w.processes, p)
	go func() {
		_ = p.cmd.Wait() // the exit code is read from ProcessState
		close(p.exited)
	}()
}

func (p *Process) String() string {
	return fmt.Sprintf("process %d (%s)", p.PID, strings.TrimPrefix(strings.Join(p.cmd.Args, " "), p.w.Bin+"/"))
}

// Stdout returns the output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the error output so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process to exit by itself.
func (p *Process) Wait() Result {
	p.w.t.Helper()
	p.w.Await("the end of "+p.String(), func() bool { return !p.Running() })
	return Result{p.Stdout(), p.Stderr(), p.cmd.ProcessState.ExitCode()}
}

// Signal sends a signal, and does not wait.
func (p *Process) Signal(signal os.Signal) {
	p.noteOffspring()
	_ = p.cmd.Process.Signal(signal) // it may have exited just now
}

// Kill ends the process with SIGKILL, leaving its children to notice.
func (p *Process) Kill() {
	p.w.t.Helper()
	p.Signal(os.Kill)
	p.Wait()
}

// Await is World.Await, but fails at once if the process exits first.
func (p *Process) Await(what string, done func() bool) {
	p.w.t.Helper()
	met := false
	p.w.Await(what, func() bool {
		running := p.Running()
		met = done()
		return met || !running
	})
	if !met {
		p.w.t.Fatalf("%s ended (%v) before %s", p, p.cmd.ProcessState, what)
	}
}

// Children returns the live processes that this one started directly.
func (p *Process) Children() []int {
	var pids []int
	for _, info := range listProcesses() {
		if info.parent == p.PID {
			pids = append(pids, info.pid)
		}
	}
	return pids
}

// Engine waits for the host's `pi-valet serve` child, and returns its PID.
func (p *Process) Engine() int {
	p.w.t.Helper()
	pid := 0
	p.Await("an engine", func() bool {
		for _, info := range listProcesses() {
			if info.parent == p.PID && slices.Contains(strings.Fields(info.command), "serve") {
				pid = info.pid
			}
		}
		return pid != 0
	})
	return pid
}

// KillEngine ends the host's engine with SIGKILL, and returns the PID it had.
func (p *Process) KillEngine() int {
	p.w.t.Helper()
	pid := p.Engine()
	p.w.must(kill(pid))
	p.Await("the engine's end", func() bool { return !slices.Contains(p.Children(), pid) })
	return pid
}

func kill(pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return process.Kill()
}

// processInfo describes a live process. dir is empty where the system does not tell.
type processInfo struct {
	pid, parent  int
	command, dir string
	started      string // tells a reused PID apart
}

func (p *Process) noteOffspring() {
	if !p.Running() {
		return
	}
	all := listProcesses()
	for parents := []int{p.PID}; len(parents) > 0; parents = parents[1:] {
		for _, info := range all {
			if info.parent == parents[0] {
				p.offspring = append(p.offspring, info)
				parents = append(parents, info.pid)
			}
		}
	}
}

func (w *World) isOffspring(info processInfo) bool {
	return slices.ContainsFunc(w.processes, func(p *Process) bool {
		return slices.ContainsFunc(p.offspring, func(seen processInfo) bool {
			return seen.pid == info.pid && seen.started == info.started
		})
	})
}

// Runs reports whether a process in the world's folders has some text in its command line.
func (w *World) Runs(command string) bool {
	return slices.ContainsFunc(listProcesses(), func(info processInfo) bool {
		return strings.HasPrefix(info.dir+"/", w.Root+"/") && strings.Contains(info.command, command)
	})
}

// stopProcesses ends what the world started, and fails the test for whatever outlives that.
func (w *World) stopProcesses() {
	w.t.Helper()
	const grace = 20 * time.Second
	for _, p := range w.processes {
		p.Signal(syscall.SIGTERM)
	}
	for _, p := range w.processes {
		if !poll(grace, func() bool { return !p.Running() }) {
			w.t.Errorf("%s did not end on SIGTERM", p)
			p.Signal(os.Kill)
			<-p.exited
		}
	}
	var left []processInfo
	poll(min(grace, w.Patience), func() bool {
		left = slices.DeleteFunc(listProcesses(), func(info processInfo) bool {
			return !w.isOffspring(info) && !strings.HasPrefix(info.dir+"/", w.Root+"/")
		})
		return len(left) == 0
	})
	for _, info := range left {
		w.t.Errorf("process %d was left behind: %s", info.pid, info.command)
		if w.isOffspring(info) {
			_ = kill(info.pid) // it may have exited just now
		}
	}
}

// buffer collects output while a test reads it.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
