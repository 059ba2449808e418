package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const trialTimeout = 45 * time.Second

// tryCopy loads an installed copy in its host, without a session, a prompt or the other extensions.
func (r *report) tryCopy(ctx context.Context, target install.Target, p install.Package, hostVersion string) {
	const check = "loading"
	descriptor := target.Kind.Descriptor()
	hostName := descriptor.Name + " " + hostVersion
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	started, err := headless.Start(ctx, headless.Options{
		Kind: target.Kind, AgentDir: target.AgentDir, Extension: p.Path,
		Args: append([]string{"--no-session", "--no-extensions", "--no-skills"}, descriptor.TrialArgs...),
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		r.add(check, Problem, fmt.Sprintf("%s did not start within %.0f s", hostName, trialTimeout.Seconds()), "run `"+target.Command()+"` to see why")
	case err != nil && strings.Contains(err.Error(), "No models available"):
		r.add(check, Advice, hostName+" does not start headless without a login, so the extension was not tried",
			"log in with `"+target.Command()+"`, then run this check again")
	case err != nil:
		r.add(check, Problem, err.Error(), p.Repair+"; if it still fails, update pi-valet or report this with "+hostName)
	default:
		started.Close()
		r.addAbilities(check, hostName, started.Opened.Missing)
	}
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
