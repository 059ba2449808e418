package cli

import (
	"encoding/json"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/cli/picker"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

func newPickCommand(streams *streams) *cobra.Command {
	return &cobra.Command{
		Use:    protocol.PickCommand + " OWN-SESSION-ID QUERY",
		Short:  "Be the picker of the host that starts this, and tell it the choice on standard error",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			filter := index.Filter{Except: args[0]}
			sessions := index.List(ignoreWarning)
			picked := protocol.Picked{None: !slices.ContainsFunc(sessions, filter.Keeps())}
			if !picked.None {
				opts := pickerOptions(sessions, filter, args[1])
				opts.InHost = true
				go endWithParent()
				session, outcome, err := picker.Run(opts, streams.in, streams.out)
				if err != nil {
					return err
				}
				picked.Path, picked.Argument, picked.Mention = session.Path, session.Argument(), outcome == picker.Mentioned
			}
			return json.NewEncoder(streams.err).Encode(picked)
		},
	}
}

// endWithParent gives the terminal back if the host is killed. The picker tidies up on this signal.
func endWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(200 * time.Millisecond)
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Signal(syscall.SIGTERM)
	}
}
