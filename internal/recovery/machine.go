// Package recovery follows a session from a quota failure to its retry.
//
// The machine is pure. Each step gets the time, the settings and the account's shared book, and returns
// effects for the host; it has no clock, file or goroutine.
package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
)

// Setting is where the machine runs.
type Setting int

// The settings.
const (
	// InHost is a session that somebody has open.
	InHost Setting = iota
	// InPrintMode is a host that is about to exit: it saves the wait and leaves it.
	InPrintMode
	// InCommand is `pi-valet resume`.
	InCommand
)

// Session is what stays the same while a session is open.
type Session struct {
	ledger.Member
	Setting  Setting
	CanRetry bool
	// Unsaved marks a session with no file.
	Unsaved bool
	// ForkedAt is when a fork was made. Failures before it belong to the original.
	ForkedAt time.Time
}

// World is what a step may look at. The step writes to Book.
type World struct {
	// Now has the zone in which times are shown.
	Now    time.Time
	Config config.Quota
	Book   ledger.Book
}

// Machine is one session's recovery.
type Machine struct {
	session Session
	// episode is nil while nothing is pending.
	episode *episode
	probe   probe
	// written is the last wait saved, and footer the last status shown, so that neither is repeated.
	written saved.Wait
	footer  protocol.Footer
	wakeAt  time.Time

	// These belong to the step in progress.
	World
	effects []protocol.Effect
}

// New returns a machine with nothing pending.
func New(session Session) *Machine { return &Machine{session: session} }

// WakeAt is when the machine wants a Tick. It is zero while nothing is pending.
func (m *Machine) WakeAt() time.Time { return m.wakeAt }

// Pending reports whether an episode, or a command's question to the host, is under way.
func (m *Machine) Pending() bool { return m.episode != nil || m.probe.busy() }

// Waiting reports whether the quota is still thought to be exhausted.
func (m *Machine) Waiting() bool { return m.episode != nil && m.episode.phase <= waiting }

// Step handles an event of this package, or one of the host's answers and signs of life.
func (m *Machine) Step(w World, event any) []protocol.Effect {
	if back := m.Now.Sub(w.Now); back > 0 {
		m.rewind(back)
	}
	m.World, m.effects, m.wakeAt = w, nil, time.Time{}
	m.probe.loginFresh = false
	switch e := event.(type) {
	case Failed:
		m.failed(e)
	case Progressed:
		m.progressed()
	case Ended:
		m.end(e)
	case Closed:
		m.drop()
		m.probe = probe{}
	case Superseded:
		if m.Waiting() {
			m.giveUp(superseded)
		}
	case protocol.Compacted:
		m.compacted()
	case Status:
		m.probe.statusWanted = true
	case Check:
		m.probe.checkWanted, m.probe.identifyAfter = m.Now, time.Time{}
	case Cancel:
		m.cancel(e.Failure)
	case Now:
		m.retryNow(e.Failure)
	case protocol.ModelChanged:
		m.modelIs(e.Model)
	case protocol.Identified:
		m.identified(e)
	case protocol.UsageFetched:
		m.usageFetched(e)
	case protocol.Retried:
		m.retried(e.Result)
	case protocol.Started:
		m.started()
	case protocol.Output:
		m.output()
	}
	m.expire()
	m.advance()
	m.serveCommands()
	m.showFooter()
	return m.effects
}

func (m *Machine) emit(effect protocol.Effect) { m.effects = append(m.effects, effect) }

// wake asks for a Tick no later than at.
func (m *Machine) wake(at time.Time) {
	if at.After(m.Now) && (m.wakeAt.IsZero() || at.Before(m.wakeAt)) {
		m.wakeAt = at
	}
}

// rewind follows a clock that was set back, so that a delay does not grow by as much.
func (m *Machine) rewind(by time.Duration) {
	times := []*time.Time{&m.probe.askedAt, &m.probe.identifyAfter, &m.probe.checkWanted}
	if e := m.episode; e != nil {
		times = append(times, &e.since, &e.notBefore, &e.backoffUntil, &e.readySince, &e.retriedAt)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(-by)
		}
	}
}

func latest(first time.Time, others ...time.Time) time.Time {
	for _, t := range others {
		if t.After(first) {
			first = t
		}
	}
	return first
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (m *Machine) minDelay() time.Duration { return seconds(m.Config.MinResumeDelaySeconds) }
func (m *Machine) poll() time.Duration     { return seconds(m.Config.PollMinutes * 60) }

// ladder is the nth pause, from 0, when the provider contradicts itself.
func (m *Machine) ladder(n int) time.Duration {
	steps := []time.Duration{0, 2 * time.Minute, 10 * time.Minute}
	return max(m.minDelay(), steps[min(n, len(steps)-1)])
}

// doubling is the pause after the nth failure in a row, from 1.
func doubling(first, limit time.Duration, n int) time.Duration {
	return min(limit, first<<min(max(n-1, 0), 10))
}

// reconnectDelay is the pause after the nth failure to reach the provider.
func reconnectDelay(n int) time.Duration { return doubling(15*time.Second, time.Minute, n) }
