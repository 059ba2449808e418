package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
)

const tidyCommand = "tidy-cache"

func newTidyCommand() *cobra.Command {
	return &cobra.Command{
		Use:    tidyCommand,
		Short:  "Take deleted words out of the search index, and put new ones in",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return search.Tidy() },
	}
}

// startTidying gives the process none of our streams, so whoever reads them does not wait for it.
func startTidying() error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := program.Command(context.Background(), binary, tidyCommand)
	// Windows cannot remove a directory that a process is in.
	cmd.Dir = filepath.Dir(binary)
	program.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	tidying.Go(func() { _ = cmd.Wait() })
	return nil
}

var tidying sync.WaitGroup

// finishTidying sees that a password which was edited out of a session is out of the cache when a command ends, whatever
// the command was. A host or a shell runs the hidden ones, and completion, and must not wait.
func finishTidying(cmd *cobra.Command) {
	if !cmd.Hidden && !strings.Contains(cmd.CommandPath(), " completion") && index.DropEditedText() {
		tidying.Wait()
	}
}
