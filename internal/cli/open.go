package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/git"
	"github.com/pi-valet/pi-valet/internal/cli/picker"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func newOpenCommand(streams *streams) *cobra.Command {
	var force, subagents bool
	cmd := &cobra.Command{
		Use:   "open [SESSION | WORDS...]",
		Short: "Open a session in its host, or search for one in the picker",
		Long: `Open a session in its own host and directory, and exit as the host does. If the
directory is gone, the host offers to go on in the current one.

Arguments that are not a session start the picker on a search for them.

A session that is open already is refused, since of two hosts on one file, one
loses its work.`,
		Example: `  pi-valet open 019a3f2c
  pi-valet open login redirect`,
		ValidArgsFunction: firstArgument(completeSessionsThat(func(s index.Session) bool { return force || !s.Open })),
		RunE:              func(_ *cobra.Command, args []string) error { return runOpen(streams, args, force, subagents) },
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "open the session even if it is open already")
	addSubagentsFlag(cmd, &subagents)
	return cmd
}

func runOpen(streams *streams, args []string, force, subagents bool) error {
	if len(args) == 1 {
		switch s, err := index.Resolve(args[0]); {
		case streams.interactive() && isWords(args[0], s, err):
		case err != nil:
			return err
		case s.Open && !force:
			return errOpenAlready(s)
		default:
			return openInHost(s, streams)
		}
	}
	if !streams.interactive() {
		return usageError{errors.New("the picker needs a terminal; give a session, which `pi-valet search` can find")}
	}
	return runPick(streams, withQuotes(args), subagents)
}

// isWords tells a search from a session, given what Resolve made of it. "add" and "cafe" can start an id by chance.
func isWords(arg string, s index.Session, err error) bool {
	const shortID = 8
	looksLikeID := len(arg) >= shortID || strings.ContainsAny(arg, "0123456789")
	switch {
	case strings.Contains(arg, ".jsonl"):
		return false
	case errors.Is(err, index.ErrNoSuchID) || err != nil && filepath.Base(arg) != arg:
		return true
	}
	return !looksLikeID && s.ID != arg && filepath.Base(s.Path) != filepath.Base(arg)
}

// pick lets the person choose a session, or says that there is none.
func pick(streams *streams, query string, subagents bool) (_ index.Session, chosen bool, _ error) {
	filter := index.Filter{Subagents: subagents}
	sessions := index.ListIn(filter.Scope(), streams.warn)
	if len(sessions) == 0 {
		fmt.Fprintln(streams.err, noSessions, "Run 'pi-valet --help' for the commands.")
		return index.Session{}, false, nil
	}
	if !slices.ContainsFunc(sessions, filter.Keeps()) {
		fmt.Fprintln(streams.err, onlySubagents)
		return index.Session{}, false, nil
	}
	session, outcome, err := picker.Run(pickerOptions(sessions, filter, query), streams.in, streams.out)
	return session, outcome == picker.Chosen, err
}

func runPick(streams *streams, query string, subagents bool) error {
	session, chosen, err := pick(streams, query, subagents)
	if err != nil || !chosen {
		return err
	}
	// The picker may have been open for hours. A file that is gone is reported below.
	if now, err := index.Resolve(session.Path); err == nil && now.Open && !session.Open {
		return errOpenAlready(now)
	} else if err == nil {
		session = now
	}
	return openInHost(session, streams)
}

func pickerOptions(sessions []index.Session, filter index.Filter, query string) picker.Options {
	return picker.Options{Sessions: sessions, Filter: filter, Waits: waitlist.Load(sessions, time.Now()).Waiting(), Query: query, Project: projectDir()}
}

func errOpenAlready(s index.Session) error {
	return fmt.Errorf("%s is open already, and a second host can lose work; `pi-valet open --force` opens it anyway", s.Mention())
}

// projectDir is the root of the git repository around the current directory, or else that directory.
func projectDir() string {
	here, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	if root := git.Root(here); root != "" && !strings.HasPrefix(home+string(filepath.Separator), root+string(filepath.Separator)) {
		return root
	}
	return here
}

// openInHost hands the terminal to the session's host, and ends as that does.
func openInHost(s index.Session, streams *streams) error {
	// Given a path with no file, a host would start a new session there.
	if _, err := os.Stat(s.Path); err != nil {
		return fmt.Errorf("cannot open %s: %w", s.Mention(), index.WithoutPath(err))
	}
	dir, args := s.Cwd, host.SessionArgs(s.Host, s.Path)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		fmt.Fprintf(streams.err, "The session's directory, %s, is gone, so %s starts in this one.\n", index.ShortPath(dir), s.Host)
		dir, args = "", host.RelocatingArgs(s.Host, s.AgentDir, s.Path, s.ID)
	}
	if s.Waiting(time.Now()) {
		// Its turn will resume by itself, and must do so with the tools and permissions that it had.
		file, err := transcript.ReadFile(s.Path)
		if err != nil {
			return err
		}
		wait, _ := record.WaitFor(file.Customs, file.LastTurn.LastStep().ID)
		args = append(args, guards.ArgsForPerson(s.Host, wait.Guards)...)
	}
	cmd, err := host.NewCmd(s.Host, s.AgentDir, args...)
	if err != nil {
		return err
	}
	cmd.Dir = dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.in, streams.out, streams.err

	// The terminal sends Ctrl-C to the host too, whose business it now is.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			if received == syscall.SIGTERM {
				_ = cmd.Process.Signal(received)
			}
		}
	}()
	// This process waits for as long as the host runs, and no longer needs the search index.
	debug.FreeOSMemory()
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitCode(exit.ExitCode())
	}
	return err
}
