package cli

import (
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/engine"
)

func newServeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Be the engine of the host that starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			// The terminal's signals are meant for the host. The engine ends, and tidies up, when the host has gone.
			signal.Ignore(os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)
			proc.LockForHost()
			// One of these idles beside every host. Each processor, and space for the heap to grow, would cost it memory.
			runtime.GOMAXPROCS(1)
			debug.SetGCPercent(25)
			engine.YieldToHost()
			return engine.Serve(os.Stdin, os.Stdout)
		},
	}
}
