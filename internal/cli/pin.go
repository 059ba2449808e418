package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/session/index"
)

func newPinCommand(streams *streams) *cobra.Command {
	cmd := pinCommand(streams, true, "Pinned")
	cmd.Use, cmd.Short, cmd.Example = "pin SESSION...", "Keep sessions at the top of the picker and of ls", "  pi-valet pin 019a3f2c"
	cmd.Long = `Keep sessions at the top of the picker, and of ls on a terminal. The order in a
pipe and in --json stays newest first. The session's file is not changed.`
	return cmd
}

func newUnpinCommand(streams *streams) *cobra.Command {
	cmd := pinCommand(streams, false, "Unpinned")
	cmd.Use, cmd.Short, cmd.Example = "unpin SESSION...", "Undo pin", "  pi-valet unpin 019a3f2c"
	cmd.Long = "Let pinned sessions take their usual place again."
	return cmd
}

func pinCommand(streams *streams, pinned bool, done string) *cobra.Command {
	return &cobra.Command{
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give a session: its file, or the start of its id")
			}
			return nil
		},
		ValidArgsFunction: completeSessionsThat(func(s index.Session) bool { return s.Pinned != pinned }),
		RunE: func(_ *cobra.Command, args []string) error {
			for _, arg := range args {
				s, err := index.Resolve(arg)
				if err == nil && pinned {
					// A file outside the stores has to be listed before it can be on top.
					err = index.Remember(s.Path)
				}
				if err == nil {
					err = index.Pin(s, pinned)
				}
				if err != nil {
					return err
				}
				fmt.Fprintf(streams.err, "%s %s.\n", done, s.Mention())
			}
			return nil
		},
	}
}
