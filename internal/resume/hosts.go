package resume

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/headless"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
)

// leasePoll is how often a running turn looks whether a person has opened its session.
const leasePoll = 100 * time.Millisecond

var errHandedOver = errors.New("the session was opened in another process, and is handed over to it. Finished work is kept; the step in progress was aborted")

// hosts is the one host that runs at a time, if any.
type hosts struct {
	host *headless.Host
	// leases are held while that host has the session, and so say that it has.
	leases []lease.Holder
}

func (h *hosts) hasSession() bool { return len(h.leases) > 0 }

// openProbe sees that some host runs. It starts under the session's guards, so that a refusal comes now and not in five hours.
func (r *run) openProbe(ctx context.Context) error {
	if r.host != nil {
		return nil
	}
	if err := r.start(ctx, headless.Options{Args: []string{"--no-session"}}); err != nil {
		return err
	}
	if !r.guards.listTools && len(r.guards.addedTools(r.host.Opened)) > 0 {
		r.guards.listTools = true
		r.closeHost()
		return r.openProbe(ctx)
	}
	return r.guards.verify(r.host.Opened)
}

func (r *run) openSession(ctx context.Context) error {
	if r.hasSession() {
		return nil
	}
	r.closeHost()
	// Our own lease covers the host's start, and the host's covers our being killed.
	if err := r.acquire(os.Getpid()); err != nil {
		return err
	}
	if err := r.stopped.refresh(r.session.Path); err != nil {
		return err
	}
	err := r.start(ctx, headless.Options{
		Args: host.SessionArgs(r.session.Host, r.session.Path), Spawned: r.acquire,
		Declined: func(title string) { r.screen.Say("Declined a dialog: " + catalog.Headline(title)) },
	})
	switch {
	case err != nil:
		return err
	case r.personArrived():
		return errOpen
	case r.host.Opened.SessionID != r.session.ID:
		return fmt.Errorf("%s opened another session than %s", r.session.Host, r.session.Path)
	}
	return r.guards.verify(r.host.Opened)
}

func (r *run) start(ctx context.Context, opts headless.Options) (err error) {
	opts.Kind, opts.AgentDir, opts.Dir = r.session.Host, r.session.AgentDir, r.session.Cwd
	opts.Args = append(opts.Args, r.guards.args().Words()...)
	r.host, err = headless.Start(ctx, opts)
	return err
}

func (r *run) acquire(pid int) error {
	holder := lease.Holder{SessionID: r.session.ID, PID: pid, Headless: true}
	r.leases = append(r.leases, holder)
	others, err := lease.Open().Acquire(holder)
	if err != nil {
		return fmt.Errorf("cannot tell whether the session is open: %w", err)
	}
	if slices.ContainsFunc(others, func(o lease.Holder) bool { return o.PID != os.Getpid() }) {
		return errOpen
	}
	return nil
}

func (r *run) personArrived() bool {
	if !r.hasSession() {
		return false
	}
	holders, _ := lease.Open().Holders(r.session.ID)
	return slices.ContainsFunc(holders, func(h lease.Holder) bool { return !h.Headless })
}

// refresh looks whether there is still a turn to wait for.
func (r *run) refresh() error {
	err := r.stopped.refresh(r.session.Path)
	if err != nil && r.session.OpenNow() {
		return fmt.Errorf("another process has the session open; %w", err)
	}
	return err
}

// leave closes the host for a wait, which after a run is the wait for that run's failure.
func (r *run) leave() (err error) {
	hadSession := r.hasSession()
	r.closeHost()
	if hadSession {
		r.stopped, err = readStopped(r.session.Path)
	}
	return err
}

func (r *run) closeHost() {
	if r.host != nil {
		r.host.Close()
	}
	leases := lease.Open()
	if r.host != nil && r.hasSession() {
		leases.Leave(lease.RanHeadless, r.session.ID)
	}
	for _, holder := range r.leases {
		// One that stays behind ends with its process.
		_ = leases.Release(holder)
	}
	r.hosts, r.asking = hosts{}, false
}

// liveGuards is the record for a new wait. It leaves out the arguments that only a headless host has.
func (r *run) liveGuards(live protocol.Guards) *saved.Guards {
	return saved.GuardsOf(r.host.Mirror.Using.Model, live, r.guards.args())
}
