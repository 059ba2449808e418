package resume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/host/pisubagents"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
)

const (
	// leasePoll is how often a running turn looks whether a person has opened its session.
	leasePoll = 100 * time.Millisecond
	// mostFailedStarts is how often in a row a host may fail to start, as during its upgrade, before the wait ends.
	mostFailedStarts = 12
)

var errHandedOver = errors.New("the session was opened in another process, and is handed over to it. Finished work is kept; the step in progress was aborted")

// errDirectoryFreed has the machine decide again, since the turn that ran in the directory meanwhile has used the quota.
var errDirectoryFreed = errors.New("the directory has become free")

// startError is a host's failure to start, which may pass.
type startError struct{ error }

// starting keeps many sessions from starting their hosts all at once.
var starting = make(chan struct{}, 2)

// hosts is the one host that runs at a time, if any.
type hosts struct {
	host   *headless.Host
	mirror *mirror.Mirror
	// holders have a lease while that host has the session, and so say that it has.
	holders   []proc.Process
	directory waitlist.Directory
	// unlockDir lets another session's turn run there.
	unlockDir func()
}

func (h *hosts) hasSession() bool { return len(h.holders) > 0 }

// openWithoutSession sees that some host runs. It starts with the session's tools and permissions, so that a refusal comes now and not in five hours.
func (r *run) openWithoutSession(ctx context.Context) error {
	if r.host != nil {
		return nil
	}
	if err := r.start(ctx, headless.Options{Args: []string{"--no-session"}}); err != nil {
		return err
	}
	if r.launch.ListTools(r.host.Opened) {
		r.closeHost()
		return r.openWithoutSession(ctx)
	}
	return r.launch.Obeyed(r.host.Opened)
}

// openSession reports false while another session's turn runs in the same directory.
func (r *run) openSession(ctx context.Context) (bool, error) {
	if r.hasSession() {
		return true, nil
	}
	r.closeHost()
	if locked, err := r.lockDirectory(); !locked {
		return false, err
	}
	// Our own lease covers the host's start, and the host's covers our being killed.
	if err := r.acquire(proc.Self()); err != nil {
		return false, err
	}
	if err := r.stopped.refresh(r.session.Path); err != nil {
		return false, err
	}
	err := r.start(ctx, headless.Options{
		Args:     host.SessionArgs(r.session.Host, r.session.Path),
		Declined: func(title string) { r.screen.Say("Declined a dialog: " + index.Headline(title)) },
	})
	if err == nil {
		err = r.acquire(proc.Of(r.host.Hello.PID, r.host.Hello.Lock))
	}
	switch {
	case err != nil:
		return false, err
	case r.host.Opened.SessionID != r.session.ID:
		return false, fmt.Errorf("%s opened another session than %s", r.session.Host, r.session.Path)
	}
	r.reportFromHost()
	r.runner.Queued = r.host.Opened.Queued.ToRun()
	return true, r.launch.Obeyed(r.host.Opened)
}

// lockDirectory reports whether the turn may go ahead in its directory.
func (r *run) lockDirectory() (locked bool, err error) {
	if r.directory, err = waitlist.DirectoryOf(r.session.Cwd); err != nil {
		return false, err
	}
	r.unlockDir, err = r.directory.Lock()
	switch {
	case r.unlockDir == nil:
		r.waitsForDirectory = true
		return false, err
	case r.waitsForDirectory:
		r.waitsForDirectory = false
		return false, errDirectoryFreed
	}
	return true, nil
}

func (r *run) start(ctx context.Context, opts headless.Options) (err error) {
	if err := r.checkDirectory(); err != nil {
		return err
	}
	if time.Now().Before(r.startAfter) {
		return startError{}
	}
	select {
	case starting <- struct{}{}:
		defer func() { <-starting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	opts.Kind, opts.AgentDir, opts.Dir = r.session.Host, r.session.AgentDir, r.session.Cwd
	seen := &mirror.Mirror{}
	opts.OnEntries = func(entries protocol.Entries) { seen.Add(entries) }
	opts.Args = append(opts.Args, r.launch.CommandLine().Words()...)
	if r.host, err = headless.Start(ctx, opts); err != nil {
		return r.failedToStart(ctx, err)
	}
	r.failedStarts, r.mirror, seen.Using = 0, seen, r.host.Opened.Using
	for _, missing := range r.host.Opened.Missing {
		if (protocol.Opened{Missing: []protocol.Missing{missing}}).Lacks(protocol.RetryTurns, protocol.ReadLogin) {
			return fmt.Errorf("%s %s lacks %s, so %s; update pi-valet", r.session.Host, r.host.Hello.HostVersion, missing.Call, missing.Ability.Loss())
		}
	}
	return nil
}

// reportFromHost has the runner speak of the running host. A new wait's record leaves out the arguments that only a headless host has.
func (r *run) reportFromHost() {
	s, opened := r.session, r.host.Opened
	r.runner.Mirror, r.runner.HasPiSubagents = r.mirror, pisubagents.IsLoaded(opened.Others)
	r.runner.Host = guards.Host{Kind: s.Host, AgentDir: r.host.Hello.AgentDir, Args: r.launch.CommandLine(), Unreadable: opened.Lacks(protocol.ReadPermissions)}
	r.runner.Host.Report(protocol.GuardsChanged{Guards: opened.Guards, Cwd: opened.Cwd, File: s.Path})
}

// untilCancelled returns a context that ends as soon as the wait is to be cancelled.
func (r *run) untilCancelled(ctx context.Context) (context.Context, func()) {
	ctx, stop := context.WithCancel(ctx)
	go func(entry waitlist.Entry) {
		defer stop()
		for ctx.Err() == nil && !entry.CancelRequested() {
			time.Sleep(leasePoll)
		}
	}(r.runner.Listed)
	return ctx, stop
}

// failedToStart returns a startError if the host has started before, and may again.
func (r *run) failedToStart(ctx context.Context, err error) error {
	if r.failedStarts++; ctx.Err() != nil || r.runner == nil || r.failedStarts >= mostFailedStarts {
		return err
	}
	r.startAfter = time.Now().Add(clock.Backoff(5*time.Second, 10*time.Minute, r.failedStarts))
	r.screen.Say(fmt.Sprintf("The host did not start, and will be tried again later: %v", err))
	return startError{err}
}

func (r *run) acquire(holder proc.Process) error {
	r.holders = append(r.holders, holder)
	if _, err := lease.Open().Acquire(lease.Holder{SessionID: r.session.ID, Process: holder, Headless: true}); err != nil {
		return fmt.Errorf("cannot tell whether the session is open: %w", err)
	}
	if r.othersHaveSession() {
		return errOpen
	}
	return nil
}

// othersHaveSession reports whether a person has opened the session, or another command had it first.
func (r *run) othersHaveSession() bool {
	holders, _ := lease.Open().Holders(r.session.ID)
	ours := slices.IndexFunc(holders, func(h lease.Holder) bool { return h.Is(proc.Self()) })
	return ours > 0 || slices.ContainsFunc(holders, func(h lease.Holder) bool { return !h.Headless })
}

// refresh looks whether there is still a turn to wait for.
func (r *run) refresh() error {
	err := r.stopped.refresh(r.session.Path)
	switch {
	case err == nil && r.opts.Log != "" && r.session.OpenNow():
		return ErrTakenBack
	case err != nil && r.session.OpenNow():
		return fmt.Errorf("another process has the session open; %w", err)
	case err == nil:
		return r.checkDirectory()
	}
	return err
}

// closeUntilNeeded closes the host for a wait, which after a run is the wait for that run's failure.
func (r *run) closeUntilNeeded() (err error) {
	hadSession := r.hasSession()
	r.closeHost()
	if hadSession {
		r.stopped, err = readStopped(r.session.Path)
	}
	return err
}

func (r *run) closeHost() {
	leases := lease.Open()
	if r.host != nil {
		r.host.Close()
	}
	for _, holder := range r.holders {
		leases.Release(holder, func(id string) bool { return id == r.session.ID })
	}
	if r.unlockDir != nil {
		r.unlockDir()
	}
	r.hosts, r.questions = hosts{}, 0
}
