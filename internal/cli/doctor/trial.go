package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Load tries the copy that `pi-valet install` has written, in a host that is on the PATH.
// It reports whether the host refused it. A host that lacks some call still takes it.
func Load(ctx context.Context, target install.Target) (findings []Finding, refused bool) {
	var ofHost, ofCopy report
	version := ofHost.checkHost(ctx, target.Kind)
	if version == "" {
		return ofHost.findings, false
	}
	loads := ofCopy.tryCopy(ctx, target, target.Installed(), version)
	return ofCopy.findings, !loads
}

// tryCopy loads an installed copy in its host, without a session, a prompt or the other extensions.
// It reports false if the copy does not load.
func (r *report) tryCopy(ctx context.Context, target install.Target, p install.Package, hostVersion string) bool {
	const check = "loading"
	descriptor := target.Kind.Descriptor()
	hostName := descriptor.Name + " " + hostVersion
	ctx, cancel := context.WithTimeout(ctx, headless.TrialTimeout)
	defer cancel()
	started, err := start(ctx, headless.Options{Kind: target.Kind, AgentDir: target.AgentDir, Extension: p.Path, Args: descriptor.TrialArgs})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		r.add(check, Problem, fmt.Sprintf("%s did not start within %.0f s", hostName, headless.TrialTimeout.Seconds()), "run `"+target.Command()+"` to see why")
	case headless.LacksLogin(err) && !saysFailedToLoad(err):
		r.add(check, Advice, hostName+" does not start headless without a login, so the extension was not tried",
			"log in with `"+target.Command()+"`, then run `pi-valet doctor`")
		return true
	case err != nil:
		r.add(check, Problem, hostName+" did not load it: "+err.Error(), remedyForFailedLoad(target, p, err))
	default:
		started.Close()
		r.addAbilities(check, hostName, started.Opened.Missing)
	}
	return err == nil
}

// start asks OMP a second time after a failure. OMP cuts the error of an ordinary extension short, and does not give
// it at all without a login. That of a trusted one it gives whole, and first.
func start(ctx context.Context, opts headless.Options) (*headless.Host, error) {
	started, err := headless.Start(ctx, opts)
	if err == nil || opts.Kind != host.OMP {
		return started, err
	}
	// A trusted extension is named by its entry file, which not every copy has at its top.
	if _, statErr := os.Stat(filepath.Join(opts.Extension, "index.ts")); statErr != nil {
		return nil, err
	}
	opts.Trusted = true
	if again, trustedErr := headless.Start(ctx, opts); trustedErr == nil {
		again.Close()
	} else if saysFailedToLoad(trustedErr) {
		return nil, trustedErr
	}
	return nil, err
}

func saysFailedToLoad(err error) bool {
	return strings.Contains(strings.ToLower(err.Error()), "failed to load")
}

func remedyForFailedLoad(target install.Target, p install.Package, err error) string {
	remedy := "update pi-valet, or go back to an earlier release of " + target.Kind.Descriptor().Name
	switch {
	case !strings.Contains(err.Error(), "extension"):
		return "run `" + target.Command() + "` to see why it does not start"
	case p.Unchanged():
		return remedy
	}
	return p.Repair + "; if it still fails, " + remedy
}

// addAbilities has one finding for each thing that the user must do without.
func (r *report) addAbilities(check, hostName string, missing []protocol.Missing) {
	var losses []string
	calls := map[string][]string{}
	for _, m := range missing {
		loss := m.Ability.Loss()
		if calls[loss] = append(calls[loss], m.Call); !slices.Contains(losses, loss) {
			losses = append(losses, loss)
		}
	}
	for _, loss := range losses {
		r.add(check, Problem, fmt.Sprintf("%s lacks %s, so %s", hostName, strings.Join(calls[loss], " and "), loss),
			"update pi-valet, or go back to an earlier release of the host")
	}
	if len(losses) == 0 {
		r.add(check, OK, hostName+" loads it, and has all that naming, quota recovery and `pi-valet resume` need", "")
	}
}
