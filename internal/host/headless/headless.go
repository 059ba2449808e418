// Package headless runs a host in RPC mode for a command, which takes the place of that host's engine.
// The host loads the extension that is embedded in this binary, so nothing need be installed.
package headless

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/extension"
	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const (
	// startTimeout leaves a host time to load a session of gigabytes.
	startTimeout = 2 * time.Minute
	// TrialTimeout is enough for a host that has no session to load.
	TrialTimeout = 45 * time.Second
)

// Options say which host to start, and how.
type Options struct {
	Kind     host.Kind
	AgentDir string
	// Dir is where it runs. Without one it runs in an empty folder, where no project's files can load.
	Dir  string
	Args []string
	// Extension is the folder of an installed copy of this version, to load in place of the embedded one.
	Extension string
	// Trusted has OMP load ours as a trusted extension. OMP then exits if it cannot.
	Trusted bool
	// OnEntries is given the session's entries as it was opened. Next returns the later ones.
	OnEntries func(protocol.Entries)
	// Declined is told the title of each dialog that was turned down. It is called from another goroutine.
	Declined func(title string)
}

// Host is a running host, with its session reported.
type Host struct {
	Hello   protocol.Hello
	Opened  protocol.Opened
	process *process
	channel *channel
	scratch string
}

// Start returns once all the host's extensions have started, and ours has reported the session.
func Start(ctx context.Context, opts Options) (_ *Host, err error) {
	h := &Host{}
	defer func() {
		if err != nil {
			h.Close()
		}
	}()
	if h.scratch, err = os.MkdirTemp("", "pi-valet-"); err != nil {
		return nil, err
	}
	packageDir, invitation := filepath.Join(h.scratch, "pi-valet"), filepath.Join(h.scratch, "invitation.json")
	if err := extension.Write(packageDir); err != nil {
		return nil, err
	}
	if h.channel, err = listen(invitation); err != nil {
		return nil, err
	}
	if opts.Dir == "" {
		opts.Dir = h.scratch
	}
	if h.process, err = spawn(opts, packageDir, invitation); err != nil {
		return nil, err
	}
	if err := h.awaitSession(ctx, opts.Kind, opts.OnEntries); err != nil {
		return nil, err
	}
	return h, nil
}

func (h *Host) awaitSession(ctx context.Context, kind host.Kind, onEntries func(protocol.Entries)) error {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); {
		event, err := h.Next(ctx, deadline)
		if err != nil {
			return err
		}
		switch event := event.(type) {
		case protocol.Hello:
			h.Hello = event
		case protocol.Fault:
			return fmt.Errorf("pi-valet's extension failed in %s %s: %s", kind, h.Hello.HostVersion, event)
		case protocol.Entries:
			if onEntries != nil {
				onEntries(event)
			}
		case protocol.Opened:
			h.Opened = event
			// A host answers once every extension has started. Until then one that restricts tools may not be active.
			_, err := h.process.call(ctx, "get_state", time.Until(deadline))
			return err
		default:
		}
	}
	return fmt.Errorf("%s did not load pi-valet's extension within %.0f s%s", kind, startTimeout.Seconds(), h.process.lastWords())
}

// Next returns the host's next event, or nil at about wakeAt. An error means that the host or ctx has ended.
func (h *Host) Next(ctx context.Context, wakeAt time.Time) (protocol.Event, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-clock.Alarm(wakeAt):
		return nil, nil
	case in, open := <-h.channel.events:
		if open {
			h.channel.at = in.Place
			return in.Event, nil
		}
		// The connection ends first when a host dies, and its exit says more.
		if !within(time.Second, h.process.exited) {
			return nil, errors.New("the host closed its connection to pi-valet")
		}
	case <-h.process.exited:
	}
	return nil, h.process.failure()
}

// Send asks the host for an effect, decided on the events that Next has returned.
func (h *Host) Send(effect protocol.Effect) { h.channel.send(h.channel.at, effect) }

// LastReply returns the whole text of the session's last assistant message.
func (h *Host) LastReply() (string, error) {
	data, err := h.process.call(context.Background(), "get_last_assistant_text", startTimeout)
	return data.Get("text").Str, err
}

// Close lets the host perform the effects sent, aborts any run, and returns when the process has gone.
func (h *Host) Close() {
	if h.channel != nil {
		h.channel.close()
	}
	if h.process != nil {
		h.process.stop()
	}
	if err := os.RemoveAll(h.scratch); err != nil {
		protocol.Log("a temporary folder stays", "error", err)
	}
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
