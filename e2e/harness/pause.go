package harness

import "os"

// Pause suspends the process, as if it had hung.
func (p *Process) Pause() { p.Signal(stopSignal) }

// Continue lets a paused process go on.
func (p *Process) Continue() { p.Signal(continueSignal) }

// HangEngine suspends the host's engine for good.
func (p *Process) HangEngine() {
	p.w.t.Helper()
	engine, err := os.FindProcess(p.Engine())
	p.w.must(err)
	p.w.must(engine.Signal(stopSignal))
}
