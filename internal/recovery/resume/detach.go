package resume

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// DetachedFlag is the hidden flag of `pi-valet resume` that gives a background waiter the path of its log.
const DetachedFlag = "detached-log"

const logsKept = 14 * 24 * time.Hour

// Detach starts `pi-valet resume` for some session files, in a process that outlives this one and its terminal.
// It returns the path of that process's log. The environment is passed on, and is not stored.
func Detach(flagsAndFiles, hostArgs, env []string) (logPath string, err error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir, err := appdir.StateDir("logs")
	if err != nil {
		return "", err
	}
	appdir.RemoveOlder(dir, logsKept)
	log, err := os.CreateTemp(dir, time.Now().Format("2006-01-02T15-04-05")+"-*.log")
	if err != nil {
		return "", err
	}
	defer log.Close()
	cmd := program.Command(context.Background(), binary, slices.Concat([]string{"resume", "--" + DetachedFlag, log.Name()}, flagsAndFiles, []string{"--"}, hostArgs)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, log, log
	program.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return "", err
	}
	// An engine may outlive the waiter, which must not stay behind as a zombie.
	go func() { _ = cmd.Wait() }()
	// It takes a moment to put itself on the list, and `pi-valet status` may be the very next command.
	for range 20 {
		if slices.ContainsFunc(waitlist.Read(time.Now()), func(e waitlist.Entry) bool { return e.Log == log.Name() }) {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return log.Name(), nil
}

// CheckDetach is Check for a background waiter, of which a session needs no second.
func CheckDetach(list waitlist.List, session index.Session, opts Options) error {
	for _, waiter := range list.Active(session) {
		if waiter.Log != "" {
			return fmt.Errorf("a background waiter has it already; its log is %s, and `%s` ends it", waiter.Log, runner.Command("cancel", session.Argument()))
		}
	}
	return Check(session, opts)
}
