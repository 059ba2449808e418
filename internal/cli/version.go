package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

func newVersionCommand(streams *streams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  pi-valet version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(streams.out, protocol.Version)
			return err
		},
	}
}
