// Package engine joins the two machines to the outside: a host's events and effects, the clock,
// the settings files, leases, the shared ledger and Herdr. It has one queue and one timer.
package engine

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/pi-valet/pi-valet/internal/herdr"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
)

// engine serves one host process, and the sessions that it opens one after another.
type engine struct {
	conn     *protocol.Conn
	at       protocol.Place
	hello    protocol.Hello
	settings *Settings
	leases   *lease.Store
	pane     *herdr.Pane
	// mirror is set from Opening on, and session from Opened on.
	mirror  *Mirror
	session *session
	// left is the naming of the session before, whose lock a fork keeps.
	left naming.Left
	// reloadedAt is when the host was last asked to read a session again.
	reloadedAt time.Time
	// warned holds what is said once in a process.
	warned map[string]bool
}

// Serve is the engine of the host at the other end of r and w, until that host has gone.
func Serve(r io.Reader, w io.Writer) error {
	e := &engine{conn: protocol.NewConn(r, w), leases: lease.Open(), pane: herdr.FromEnv(), warned: map[string]bool{}}
	defer e.pane.Close()
	for {
		var wakeAt time.Time
		if e.session != nil {
			wakeAt = e.session.wakeAt()
		}
		select {
		case <-Alarm(wakeAt):
			e.session.tick()
		case in, open := <-e.conn.Events:
			if !open {
				return e.finish()
			}
			e.at = in.Place
			if err := e.handle(in.Event); err != nil {
				return err
			}
			e.send(protocol.Ack{})
			shrinkAfter(in.Event)
		}
	}
}

// shrinkAfter gives memory back after the events that may be the last for days.
func shrinkAfter(event protocol.Event) {
	switch event.(type) {
	case protocol.Opened, protocol.Settled, protocol.NameSet:
		debug.FreeOSMemory()
	}
}

// Alarm fires at a wall-clock time, or in a minute if that is sooner: timers stop while a laptop sleeps.
// For the zero time it never fires.
func Alarm(at time.Time) <-chan time.Time {
	if at.IsZero() {
		return nil
	}
	return time.After(min(time.Until(at.Round(0)), time.Minute))
}

func (e *engine) handle(event protocol.Event) error {
	switch event := event.(type) {
	case protocol.Hello:
		e.send(protocol.Welcome{Version: protocol.Version})
		if event.Version != protocol.Version {
			return fmt.Errorf("the extension is version %q, but this is %s", event.Version, protocol.Version)
		}
		e.hello, e.settings = event, NewSettings(event.AgentDir)
	case protocol.Opening:
		e.close()
		e.mirror = &Mirror{}
	case protocol.Opened:
		if e.mirror == nil || e.settings == nil {
			return errors.New("a session was opened out of order")
		}
		e.releaseLeases(event.SessionID)
		e.session = openSession(e, event)
	case protocol.Closed:
		e.close()
	default:
		if e.session != nil {
			e.session.handle(event)
		} else if entries, ok := event.(protocol.Entries); ok && e.mirror != nil {
			e.mirror.Add(entries)
		}
	}
	return nil
}

// send ignores a failure: the host has gone, and the end of its events follows.
func (e *engine) send(effect protocol.Effect) { _ = e.conn.Send(e.at, effect) }

func (e *engine) warnOnce(message string) {
	if !e.warned[message] {
		e.warned[message] = true
		e.send(protocol.Warning(message))
	}
}

// close keeps the lease: after a reload the host has the same session, and on its way out it may still write.
func (e *engine) close() {
	if e.session != nil {
		e.session.recover(recovery.Closed{})
		e.left = e.session.namer.Leave()
	}
	e.session, e.mirror = nil, nil
}

func (e *engine) finish() error {
	e.close()
	if err := e.conn.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	e.releaseLeases("")
	return nil
}

// releaseLeases gives up the host's leases but one, those taken by an engine before this one included.
func (e *engine) releaseLeases(keep string) {
	all, _ := e.leases.All()
	for id, holders := range all {
		for _, holder := range holders {
			if holder.PID == e.hello.PID && id != keep {
				// One that stays behind ends with the host's process.
				_ = e.leases.Release(holder)
			}
		}
	}
}
