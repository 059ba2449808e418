package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/rename"
)

func newRenameCommand(streams *streams) *cobra.Command {
	return &cobra.Command{
		Use:   "rename SESSION NAME",
		Short: "Give a closed session a name of your own",
		Long: `Give a closed session a name of your own, which automatic naming will not replace.

The conversation and the file's modification time stay as they are. A session
that is open, changed in the last 10 minutes, torn at its end or, on OMP, without
a title slot is refused with the reason. Rename that one from within its host.`,
		Example: `  pi-valet rename 019a3f2c "Login redirect loop"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || text.Line(strings.Join(args[1:], " ")) == "" {
				return errors.New("give a session and its new name")
			}
			return nil
		},
		ValidArgsFunction: firstArgument(completeSessionsThat(rename.MayAccept)),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := index.Resolve(args[0])
			if err != nil {
				return err
			}
			renamed, err := rename.ByUser(s, strings.Join(args[1:], " "))
			if err != nil {
				return fmt.Errorf("cannot rename %s: %w", s.Mention(), err)
			}
			fmt.Fprintf(streams.err, "Renamed %s to %s.\n", s.Mention(), renamed.Mention())
			return nil
		},
	}
}
