// Package herdr shows a session's name and its resume time in the sidebar of Herdr, a terminal multiplexer for agents.
// Reports are best effort: they never block, and their failures are ignored.
package herdr

import (
	"os"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

const (
	// timeout bounds one request, and Close as a whole.
	timeout  = 500 * time.Millisecond
	maxTTL   = 24 * time.Hour
	maxValue = 80 // code points
)

// Pane is the Herdr pane that this process runs in. A nil Pane does nothing.
// Children inherit the variables that name it, so only the root terminal session should report.
type Pane struct {
	socket, id string

	mu sync.Mutex
	// queue holds at most one report on each subject, so a Herdr that hangs cannot make it grow.
	queue []report
	// idle is closed when the sender has emptied the queue. It is nil while there is no sender.
	idle chan struct{}
	// reported has the subjects that Close must clear.
	reported [subjects]bool
	closed   bool
}

type subject int

const (
	sessionName subject = iota
	stateLabel
	subjects
)

// report sets a subject, or clears it if value is empty.
type report struct {
	subject subject
	value   string
	ttl     time.Duration
}

// FromEnv returns the pane that the environment names, or nil outside Herdr.
func FromEnv() *Pane {
	p := &Pane{socket: os.Getenv("HERDR_SOCKET_PATH"), id: os.Getenv("HERDR_PANE_ID")}
	if os.Getenv("HERDR_ENV") != "1" || p.socket == "" || p.id == "" {
		return nil
	}
	return p
}

// SetName sets the pane's session_name token. An empty name clears it.
func (p *Pane) SetName(name string) {
	p.post(report{subject: sessionName, value: name})
}

// SetStateLabel replaces the state text of a waiting agent. An empty label clears it.
// Herdr drops the label after ttl, which bounds how long it outlives a crash; a ttl
// that is not between zero and a day means a day.
func (p *Pane) SetStateLabel(label string, ttl time.Duration) {
	if ttl <= 0 || ttl > maxTTL {
		ttl = maxTTL
	}
	p.post(report{subject: stateLabel, value: label, ttl: max(ttl, time.Millisecond)})
}

// Close clears what this Pane has reported, and waits for that no longer than the timeout. Later reports are dropped.
func (p *Pane) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	for s := range subjects {
		if p.reported[s] {
			p.enqueue(report{subject: s})
		}
	}
	p.closed = true
	idle := p.idle
	p.mu.Unlock()

	if idle != nil {
		select {
		case <-idle:
		case <-time.After(timeout):
		}
	}
}

// Check reports whether Herdr accepts a connection. It sends nothing, and is nil outside Herdr.
func (p *Pane) Check() error {
	if p == nil {
		return nil
	}
	conn, err := dial(p.socket, time.Now().Add(timeout))
	if err != nil {
		return err
	}
	return conn.Close()
}

func (p *Pane) post(r report) {
	if p == nil {
		return
	}
	r.value = fit(r.value)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueue(r)
}

// fit cuts between graphemes, where Herdr would cut between code points.
func fit(value string) string {
	value = text.Cut(text.Line(value), maxValue)
	for graphemes := maxValue - 1; utf8.RuneCountInString(value) > maxValue; graphemes-- {
		value = text.Cut(value, graphemes)
	}
	return value
}

// enqueue needs the lock.
func (p *Pane) enqueue(r report) {
	if p.closed {
		return
	}
	p.reported[r.subject] = true
	p.queue = append(slices.DeleteFunc(p.queue, func(old report) bool { return old.subject == r.subject }), r)
	if p.idle == nil {
		p.idle = make(chan struct{})
		go p.drain()
	}
}

func (p *Pane) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) > 0 {
		r := p.queue[0]
		p.queue = p.queue[1:]
		p.mu.Unlock()
		p.send(r)
		p.mu.Lock()
	}
	close(p.idle)
	p.idle = nil
}
