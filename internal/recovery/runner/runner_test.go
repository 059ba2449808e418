package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/alert"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

var must, expect = sessiontest.Must, hosttest.Expect

// runnerAfter returns the runner of a session whose last reply has a stop reason.
func runnerAfter(t *testing.T, mode recovery.Mode, stop string) *Runner {
	dir := t.TempDir()
	sessiontest.Write(t, filepath.Join(dir, "quota-auto-continue.json"), `{"keepAwakeHours": 0}`)
	s := hosttest.NewSession(t, dir)
	s.AddUser("Fix it")
	s.AddReply(hosttest.Spare, stop, hosttest.LimitError+" Try again in 60 minutes.")
	r := New(recovery.Session{Member: ledger.MemberFor(s.ID), Mode: mode, CanRetry: true}, "", config.Watch(dir), &alert.Commands{})
	r.Mirror, r.Name = &mirror.Mirror{}, func() string { return "Login form" }
	r.Mirror.Add(protocol.Entries{Lines: s.Entries(), Using: protocol.Using{Model: hosttest.Spare, Thinking: "high"}})
	return r
}

func (r *Runner) tell(event protocol.Event) string {
	return fmt.Sprint(r.Handle(r.EventFor(event, r.Mirror.Observe(event))))
}

func TestAWaitIsListedAndCanBeCancelledFromOutside(t *testing.T) {
	sessiontest.NewHome(t)
	synctest.Test(t, func(t *testing.T) {
		r := runnerAfter(t, recovery.InHost, "error")
		r.tell(protocol.Input{})
		if files, _ := os.ReadDir(os.Getenv("HOME")); !r.WakeAt().IsZero() || len(files) > 1 {
			t.Errorf("with nothing pending there is a timer at %v, or more than our own lock in %v", r.WakeAt(), files)
		}
		r.tell(protocol.GuardsChanged{Guards: protocol.Guards{Tools: []string{"read"}}})
		r.tell(protocol.Settled{})
		expect(t, r.tell(protocol.Identified{Model: hosttest.Spare, Account: "a", Subscription: true}), "Usage limit reached", `Usage limit reached.*\(Login form\)`)
		wait := r.WaitToLeave()
		expect(t, []any{wait.Guards.Tools, wait.Thinking, time.Until(r.WakeAt())}, `\[read] high 2s`)
		time.Sleep(time.Until(r.WakeAt()))
		expect(t, r.Tick(), `^\[]$`)
		time.Sleep(time.Minute)
		expect(t, r.Tick(), "in 59m")
		must(t, waitlist.Read(time.Now())[0].RequestCancel())
		expect(t, r.Tick(), "is cancelled")
		expect(t, []any{waitlist.Read(time.Now())[0].Ended, r.WakeAt().IsZero()}, "cancelled true")
	})
}

func TestHowARunEnded(t *testing.T) {
	sessiontest.NewHome(t)
	for _, c := range []struct {
		mode recovery.Mode
		stop string
		want recovery.Reason
	}{
		{recovery.InHost, "stop", recovery.Succeeded}, {recovery.InHost, "aborted", recovery.Aborted},
		{recovery.InHost, "toolUse", recovery.Unfinished}, {recovery.InSubagent, "toolUse", recovery.Succeeded},
	} {
		if got := runnerAfter(t, c.mode, c.stop).EventFor(protocol.Settled{}, mirror.News{}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestEachEventOfTheSameNameReachesTheMachine(t *testing.T) {
	sessiontest.NewHome(t)
	r := runnerAfter(t, recovery.InHost, "stop")
	var same []string
	for _, event := range protocol.Events {
		if meaning := r.EventFor(event, mirror.News{}); meaning != nil && reflect.TypeOf(meaning).Name() == protocol.Method(event) {
			same = append(same, protocol.Method(event))
		}
	}
	for name := range strings.FieldsSeq("SaveFailed Compacted ModelChanged Identified UsageFetched Retried ModelsDescribed ModelSwitched") {
		expect(t, same, name)
	}
	progress := mirror.News{Progressed: true}
	if r.EventFor(protocol.Entries{}, progress) != (recovery.CompletedMessage) || r.EventFor(protocol.Entries{Replay: true}, progress) != nil {
		t.Error("only a new reply is progress")
	}
}

func TestOnlyAFallbackThatStandsIsPickedUp(t *testing.T) {
	var m mirror.Mirror
	for _, last := range []record.Fallback{{V: record.Version}, {V: record.Version, Ended: true}, {V: record.Version + 1}} {
		m.Remember(protocol.Append{CustomType: record.FallbackType, Data: last})
		if got := FallbackIn(m.Records, hosttest.Spare); (got != nil) != (last == record.Fallback{V: record.Version}) {
			t.Errorf("%+v: got %v", last, got)
		}
	}
}

func TestAPrintedCommandWorksInAShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("commands are spelled for PowerShell, as internal/base/program tests")
	}
	shell, err := exec.LookPath("sh")
	must(t, err)
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	expect(t, Command("status"), `runner\.test'? status$`)
	must(t, os.WriteFile(filepath.Join(dir, "pi-valet"), []byte("#!/bin/sh\nprintf '%s|' \"$@\""), 0o700))
	expect(t, Command("resume", "019a-b.jsonl"), "^pi-valet resume 019a-b.jsonl$")
	args := []string{"resume", "my files/it's $HOME; *.jsonl", "~", "会话"}
	got, err := exec.Command(shell, "-c", Command(args...)).Output()
	if want := strings.Join(args, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
