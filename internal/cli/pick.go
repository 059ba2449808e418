package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/picker"
	"github.com/pi-valet/pi-valet/internal/resume"
)

func runPick(streams *streams) error {
	sessions := catalog.List(streams.warn)
	if len(sessions) == 0 {
		fmt.Fprintln(streams.err, noSessions, "Run 'pi-valet --help' for the commands.")
		return nil
	}
	session, chosen, err := picker.Run(sessions, streams.in, streams.out)
	if err != nil || !chosen {
		return err
	}
	return openInHost(session, streams)
}

// openInHost hands the terminal to the session's host, and ends as that does.
func openInHost(s catalog.Session, streams *streams) error {
	command, err := host.Command(s.Host)
	if err != nil {
		return err
	}
	// Given a path with no file, a host would start a new session there.
	if _, err := os.Stat(s.Path); err != nil {
		return err
	}
	if info, err := os.Stat(s.Cwd); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's directory, %q, is gone; create it, or open %s with %s from another one", s.Cwd, s.Path, s.Host)
	}
	args := host.SessionArgs(s.Host, s.Path)
	if s.Waiting(time.Now()) {
		// Its turn will resume by itself.
		args = append(args, resume.Words(s)...)
	}
	cmd := exec.Command(command, args...)
	cmd.Dir, cmd.Env = s.Cwd, host.Environ(s.Host, s.AgentDir)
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
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitCode(exit.ExitCode())
	}
	return err
}
