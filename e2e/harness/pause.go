package harness

import "syscall"

// Pause suspends the process, as if it had hung.
func (p *Process) Pause() { p.Signal(syscall.SIGSTOP) }

// Continue lets a paused process go on.
func (p *Process) Continue() { p.Signal(syscall.SIGCONT) }

// HangEngine suspends the host's engine for good.
func (p *Process) HangEngine() {
	p.w.t.Helper()
	p.w.must(syscall.Kill(p.Engine(), syscall.SIGSTOP))
}
