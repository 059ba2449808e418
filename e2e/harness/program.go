package harness

import (
	"fmt"
	"os"
)

// Program is the T of a main function, which must defer Close.
type Program struct {
	cleanups []func()
	failed   bool
}

// Helper does nothing: a program's messages carry no line numbers.
func (p *Program) Helper() {}

// Cleanup adds a function for Close to call, last added first.
func (p *Program) Cleanup(cleanup func()) { p.cleanups = append(p.cleanups, cleanup) }

// Failed reports whether there has been an error.
func (p *Program) Failed() bool { return p.failed }

// Logf prints a line on stderr.
func (p *Program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Errorf prints a line, and makes the program fail when it exits.
func (p *Program) Errorf(format string, args ...any) {
	p.failed = true
	p.Logf(format, args...)
}

// Fatalf is Errorf, then Close.
func (p *Program) Fatalf(format string, args ...any) {
	p.Errorf(format, args...)
	p.Close()
}

// Close cleans up, and ends the process with status 1 if there has been an error.
func (p *Program) Close() {
	for len(p.cleanups) > 0 {
		last := len(p.cleanups) - 1
		cleanup := p.cleanups[last]
		p.cleanups = p.cleanups[:last]
		cleanup()
	}
	if p.failed {
		os.Exit(1)
	}
}
