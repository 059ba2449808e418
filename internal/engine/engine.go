// Package engine joins the two machines to the outside: a host's events and effects, the clock,
// the settings files, leases, the shared ledger and Herdr. It has one queue and one timer.
package engine

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host/herdr"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/alert"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// engine serves one host process, and the sessions that it opens one after another.
type engine struct {
	conn  *protocol.Conn
	at    protocol.Place
	hello protocol.Hello
	// host is the process that holds our leases.
	host proc.Process
	// sharesHost is set in the engine of a subagent that runs inside another session's host, whose leases are not ours.
	sharesHost bool
	settings   *config.Watcher
	leases     *lease.Store
	pane       *herdr.Pane
	commands   *alert.Commands
	// finished brings the outcomes of other processes into the loop.
	finished chan func()
	// mirror is set from Opening on, and session from Opened on.
	mirror  *mirror.Mirror
	session *session
	// left is the naming of the session before, whose lock a fork keeps.
	left naming.Left
	// leftFallback is the fallback that the session before was on, if any.
	leftFallback *record.Fallback
	// closedWait is the wait of the session before. Only the next session shows whether it was closed, or just reloaded.
	closedWait *recovery.LeftWait
	// subagentCutOffIn is the id of the session before, if a subagent of it was cut off while it waited.
	subagentCutOffIn string
	// reloaded is the session that the host was last asked to read again.
	reloaded string
	// lookedForStranded is set once the host's first session has begun.
	lookedForStranded bool
	// warned holds what is said once in a process.
	warned map[string]bool
}

// Serve is the engine of the host at the other end of r and w, until that host has gone.
func Serve(r io.Reader, w io.Writer) error {
	e := &engine{conn: protocol.NewConn(r, w), leases: lease.Open(), pane: herdr.FromEnv(), warned: map[string]bool{}}
	defer e.pane.Close()
	e.finished = make(chan func(), 8)
	e.commands = &alert.Commands{Failed: func(problem string) {
		select {
		case e.finished <- func() { e.warnOnce(problem) }:
		default:
		}
	}}
	defer e.commands.Wait()
	for {
		var wakeAt time.Time
		if e.session != nil {
			wakeAt = e.session.wakeAt()
		}
		select {
		case <-clock.Alarm(wakeAt):
			e.session.tick()
		case takeUp := <-e.finished:
			takeUp()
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
		releaseCode()
	default:
	}
}

func (e *engine) handle(event protocol.Event) error {
	switch event := event.(type) {
	case protocol.Hello:
		e.send(protocol.Welcome{Version: protocol.Version})
		if event.Version != protocol.Version {
			return fmt.Errorf("the extension is version %q, but this is %s", event.Version, protocol.Version)
		}
		e.hello, e.host, e.settings = event, proc.Of(event.PID, event.Lock), config.Watch(event.AgentDir)
	case protocol.Opening:
		e.close()
		e.mirror = &mirror.Mirror{}
	case protocol.Opened:
		if e.mirror == nil || e.settings == nil {
			return errors.New("a session was opened out of order")
		}
		e.sharesHost = event.RequestOnly || (event.Parent != nil && event.Parent.PID == e.hello.PID)
		e.releaseLeases(event.SessionID)
		e.session = openSession(e, event, e.settleClosedWait(event))
	case protocol.Fault:
		e.fault(event)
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
func (e *engine) send(effects ...protocol.Effect) {
	for _, effect := range effects {
		_ = e.conn.Send(e.at, effect)
	}
}

func (e *engine) warnOnce(message string) {
	if !e.warned[message] {
		e.warned[message] = true
		e.send(protocol.Warning(message))
	}
}

// close keeps the lease: after a reload the host has the same session, and on its way out it may still write.
func (e *engine) close() {
	if e.session != nil {
		e.closedWait, e.leftFallback = e.session.waitLeft(), e.session.waiter.WayBack()
		if e.session.waiter.Subagents.LeftUnfinished() && e.session.opened.Mode.HasUI() {
			e.subagentCutOffIn = e.session.opened.SessionID
		}
		e.session.recover(recovery.Closed{})
		e.left = e.session.namer.Close()
	}
	e.session, e.mirror = nil, nil
}

func (e *engine) finish() error {
	e.close()
	if err := e.conn.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	e.releaseLeases("")
	e.settleClosedWait(protocol.Opened{})
	return nil
}

// releaseLeases gives up the host's leases but one, those taken by an engine before this one included.
func (e *engine) releaseLeases(keep string) {
	e.leases.Release(e.host, func(id string) bool { return id != keep && !e.sharesHost })
}
