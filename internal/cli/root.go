// Package cli holds pi-valet's commands. Each is a file with an options struct and a run function.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// Main runs the command that the process was started with, and returns its exit code.
func Main() int {
	index.StartTidying = startTidying
	streams := systemStreams()
	root := newRootCommand(streams)
	root.SetArgs(os.Args[1:])
	return execute(root, streams)
}

func newRootCommand(streams *streams) *cobra.Command {
	var version, subagents bool
	root := &cobra.Command{
		Use:   "pi-valet",
		Short: "Name, find and resume the sessions of Pi and Oh My Pi",
		Long: `Name, find and resume the sessions of Pi and Oh My Pi (OMP).

With no command, on a terminal, pi-valet opens a picker. Type to search the
sessions of every directory; Enter opens one in its own host and directory.

SESSION, where a command takes one, is a session file or the start of an id.

Commands exit with 0 on success, 1 on failure and 2 for a mistake in the command
line. Output in a pipe is plain, and NO_COLOR turns colours off on a terminal.`,
		Example: `  pi-valet
  pi-valet ls --all
  pi-valet search login redirect
  source <(pi-valet completion bash)`,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if version {
				_, err := fmt.Fprintln(streams.out, protocol.Version)
				return err
			}
			if !streams.interactive() {
				return cmd.Help()
			}
			return runPick(streams, "", subagents)
		},
	}
	root.SetIn(streams.in)
	root.SetOut(streams.out)
	root.SetErr(streams.err)
	// Cobra's own flag needs a template for this, and templates keep the linker from dropping unused methods.
	root.Flags().BoolVarP(&version, "version", "v", false, "print the version")
	addSubagentsFlag(root, &subagents)
	root.AddCommand(
		newLsCommand(streams),
		newFindCommand(streams),
		newSearchCommand(streams),
		newOpenCommand(streams),
		newShowCommand(streams),
		newRenameCommand(streams),
		newPinCommand(streams),
		newUnpinCommand(streams),
		newNameCommand(streams),
		newStatusCommand(streams),
		newResumeCommand(streams),
		newCancelCommand(streams),
		newInstallCommand(streams),
		newUninstallCommand(streams),
		newDoctorCommand(streams),
		newVersionCommand(streams),
		newServeCommand(),
		newPickCommand(streams),
		newTidyCommand(),
	)
	root.AddCommand(usageCommands(streams)...)
	return root
}

// usageError is a mistake in the command line, which exits with 2.
// Those that cobra finds, in flags and through Args, need no marking.
type usageError struct{ error }

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func execute(root *cobra.Command, streams *streams) int {
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra would check these only after this hook.
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if started {
		defer finishTidying(cmd)
	}
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	streams.warn(err)
	if _, ok := errors.AsType[usageError](err); ok || !started {
		fmt.Fprintf(streams.err, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}
