package resume

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func story(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

func TestRunningTheTurn(t *testing.T) {
	t.Parallel()
	story(t, "it waits, runs once with the tools that it had, and never again", func(t *testing.T) {
		j := newJob(t, hosttest.Script{Provider: hosttest.Provider{BlockedUntil: time.Now().Add(2 * time.Second).Truncate(time.Second)}})
		j.Configure(`{"resetSlackSeconds": 0}`)
		var after string
		j.start(Options{AfterTurn: func(_ context.Context, h *headless.Host, _ *mirror.Mirror) { after = h.Opened.SessionID }})
		expect(t, j.result()+after, "^"+hosttest.Answer+j.file.ID+"$")
		expect(t, j.Logged("start"), "--no-session", "--session .*"+j.file.ID+".* --model openai-codex/gpt --tools read,bash$")
		expect(t, j.Logged("run on"), "^run on openai-codex/gpt$")
		expect(t, j.shown(), "run unattended", "Resuming the stopped turn", "alert: .*has finished")
		expect(t, j.file.LastWait().Ended+j.listed(), "^succeededover, succeeded")
		expect(t, Check(j.session(), Options{}), "not stopped on a quota")
	})
	for turn, want := range map[hosttest.Turn][2]string{
		hosttest.Fails:       {"the turn failed: 400 No such parameter", "another error"},
		hosttest.IsAborted:   {"the turn was aborted", "aborted"},
		hosttest.StopsAtTool: {ErrGaveUp.Error(), "unfinished"},
	} {
		story(t, "a turn that "+string(turn)+" is no success", func(t *testing.T) {
			j := newJob(t, retrying(turn)).start(Options{})
			expect(t, j.result(), want[0])
			expect(t, j.file.LastWait().Ended, "^"+want[1]+"$")
		})
	}
	story(t, "a retry that is refused closes the session, and waits again on record", func(t *testing.T) {
		j := newJob(t, retrying(hosttest.HitsLimit)).start(Options{})
		hosttest.Await(t, "the new failure has a wait", func() bool { return j.file.LastWait().FailureID != j.wait.FailureID })
		hosttest.Await(t, "the session is closed", func() bool { return !j.session().OpenNow() })
		wait := j.file.LastWait()
		expect(t, []any{wait.Ended, wait.Attempts, wait.Guards.Tools, j.listed()}, `^\[ 1 \[read bash] waiting`)
		expect(t, wait.Guards.Args, "!rpc|session|pi-valet")
		j.interrupt()
		expect(t, j.result(), "context canceled")
		must(t, Check(j.session(), Options{}))
	})
	story(t, "the last attempt gives up, and says so", func(t *testing.T) {
		j := newJob(t, retrying(hosttest.HitsLimit))
		j.Configure(`{"maxResumesPerEpisode": 1}`)
		expect(t, j.start(Options{}).result(), ErrGaveUp.Error())
		expect(t, j.file.LastWait().Ended+j.listed()+j.shown(), "^attempt limit", "over, attempt limit", "alert: .*still refused")
	})
	story(t, "asking for a session outranks its cancellation", func(t *testing.T) {
		j := newJob(t, hosttest.Script{Starts: []hosttest.Start{hosttest.Works, hosttest.Asks}})
		j.saveWait("cancelled")
		expect(t, j.start(Options{}).result(), hosttest.Answer)
		expect(t, j.shown(), "Declined a dialog: Delete it all")
	})
	story(t, "a cancelled wait stands again on record, and can be cancelled again", func(t *testing.T) {
		j := newJob(t, exhausted())
		j.saveWait("cancelled")
		j.start(Options{}).awaitSleep()
		expect(t, j.file.LastWait().Ended, "^$")
		j.saveWait("cancelled")
		expect(t, j.result(), "ended in the session meanwhile: cancelled")
	})
	story(t, "a model that the user gives runs at once", func(t *testing.T) {
		j := newJob(t, exhausted()).start(Options{HostArgs: host.ParseArgs(host.Pi, []string{"--model", "spare/model"}, "")})
		expect(t, j.result(), hosttest.Answer)
		expect(t, j.Logged("run on"), "^run on spare/model$")
	})
	story(t, "a fallback model runs it, and the way back is on record", func(t *testing.T) {
		j := newJob(t, exhausted())
		j.Configure(`{"fallbackModels": ["nobody/unknown", "spare/model"]}`)
		expect(t, j.start(Options{}).result(), hosttest.Answer)
		expect(t, j.Logged(""), "--session .*--model spare/model", "run on spare/model", "ReturnToModel .*gpt", "!run on openai")
		expect(t, sessiontest.Content(t, j.file.Path), record.FallbackType+`.*"own":{"model":{"id":"gpt".*"thinking":"high"`)
	})
	story(t, "turns in one directory run one after another", func(t *testing.T) {
		first, second := newJob(t, retrying(hosttest.KeepsRunning)), newJob(t, hosttest.Script{})
		second.file.Cwd = filepath.Join(t.TempDir(), "link")
		if runtime.GOOS == "windows" {
			second.file.Cwd = strings.ToUpper(first.file.Cwd)
		} else {
			must(t, os.Symlink(first.file.Cwd, second.file.Cwd))
		}
		first.start(Options{}).awaitShown("status: running bash")
		second.start(Options{}).awaitShown("the directory is free")
		expect(t, second.Logged("start"), "!--session ")
		first.interrupt()
		expect(t, first.result()+first.listed(), "context canceled", "over, interrupted")
		expect(t, second.result(), hosttest.Answer)
	})
	story(t, "a person who opens the session takes the running turn over", func(t *testing.T) {
		j := newJob(t, retrying(hosttest.KeepsRunning)).start(Options{}).awaitShown("status: running bash")
		j.openElsewhere()
		expect(t, j.result(), "is handed over")
		expect(t, j.Logged(""), "run on", `"abort"`, "exit$")
		expect(t, j.shown(), "!given up")
	})
}

func TestTheHostsFaults(t *testing.T) {
	t.Parallel()
	story(t, "one that fails to start once is tried again", func(t *testing.T) {
		j := newJob(t, hosttest.Script{Starts: []hosttest.Start{hosttest.Works, hosttest.Crashes}, Stderr: "being upgraded"}).start(Options{})
		expect(t, j.result(), hosttest.Answer)
		expect(t, j.shown(), "tried again later.*\nbeing upgraded")
		expect(t, []int{len(j.Logged("start")), len(j.Logged("run on"))}, `\[3 1]`)
	})
	story(t, "a directory that goes during the wait is named as the cause", func(t *testing.T) {
		j := newJob(t, hosttest.Script{Provider: hosttest.Provider{BlockedUntil: time.Now().Add(3 * time.Second)}})
		j.Configure(`{"resetSlackSeconds": 0}`)
		j.file.Cwd = t.TempDir()
		j.start(Options{}).awaitSleep()
		must(t, os.Remove(j.file.Cwd))
		expect(t, j.result()+"\n"+j.listed(), "directory, .* is gone", "over, given up")
	})
	story(t, "one that never starts is reported at once, and a background waiter tells of it", func(t *testing.T) {
		j := newJob(t, hosttest.Script{Starts: []hosttest.Start{hosttest.Crashes}, Stderr: "broken"}).start(Options{Log: "log"})
		expect(t, j.result(), "pi stopped.*\nbroken")
		expect(t, j.listed()+j.shown(), "over, given up, .*?broken", "alert: .*has given up")
	})
	story(t, "one that dies as the turn starts leaves the wait standing", func(t *testing.T) {
		j := newJob(t, hosttest.Script{Starts: []hosttest.Start{hosttest.Works, hosttest.DiesOnEffect}}).start(Options{})
		expect(t, j.result(), "exit status 4|closed its connection")
		expect(t, j.listed(), "over, given up")
		must(t, Check(j.session(), Options{}))
	})
	story(t, "one that cannot retry is refused before the wait", func(t *testing.T) {
		script := exhausted()
		script.Missing = []protocol.Missing{{Call: "continue", Ability: protocol.RetryTurns}}
		expect(t, newJob(t, script).start(Options{}).result(), "pi 9.9 lacks continue, so stopped turns do not resume")
	})
	story(t, "so is one that adds tools", func(t *testing.T) {
		script := exhausted()
		script.ExtraTools = []string{"write"}
		expect(t, newJob(t, script).start(Options{}).result(), `more tools \(write\)`)
	})
}

func TestWhatEndsTheWait(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(*job)
		want      string
	}{
		"Ctrl-C":                 {func(j *job) { j.interrupt() }, "context canceled"},
		"the turn is finished":   {func(j *job) { j.file.AddReply(hosttest.Codex, "stop", "Done") }, "has changed meanwhile"},
		"a later turn stops":     {func(j *job) { j.file.Stop() }, "carried on elsewhere"},
		"a host cancels":         {func(j *job) { j.saveWait("cancelled") }, "ended in the session meanwhile: cancelled"},
		"the session is opened":  {(*job).openElsewhere, ErrTakenBack.Error()},
		"the session is deleted": {func(j *job) { os.Remove(j.file.Path) }, "has changed meanwhile"},
	} {
		story(t, name, func(t *testing.T) {
			j := newJob(t, exhausted()).start(Options{Log: "log"}).awaitSleep()
			expect(t, j.listed(), "^waiting")
			c.meanwhile(j)
			expect(t, j.result(), c.want)
			expect(t, append(j.Logged(""), j.listed()), "!run on|--session |waiting|given up")
		})
	}
}

func TestRefusalsComeAtOnce(t *testing.T) {
	t.Parallel()
	for want, prepare := range map[string]func(*job){
		"open in another process": (*job).openElsewhere,
		"carried on since":        func(j *job) { j.saveWait("succeeded") },
		"on another branch": func(j *job) {
			j.file.AddReply(hosttest.Codex, "stop", "Done")
			exit := `{"type":"custom","customType":"exit","id":"exit","parentId":"` + j.wait.FailureID + `"}` + "\n"
			sessiontest.Write(j.t, j.file.Path, sessiontest.Content(j.t, j.file.Path)+exit)
		},
		"is gone":                  func(j *job) { os.Remove(j.file.Cwd) },
		"recovery is off":          func(j *job) { j.Configure(`{"enabled": false}`) },
		"quota-auto-continue.json": func(j *job) { j.Configure(`{"enabled": false x}`) },
		"a newer pi-valet":         func(j *job) { j.wait.V++; j.saveWait("") },
		"no record of the":         func(j *job) { j.file.Stop() },
	} {
		story(t, want, func(t *testing.T) {
			j := newJob(t, hosttest.Script{})
			prepare(j)
			expect(t, Check(j.session(), Options{}), want)
			expect(t, j.start(Options{}).result(), want)
			expect(t, append(j.Logged("start"), j.listed()), "^$")
		})
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	story(t, "a waiter finds the cancellation in the session", func(t *testing.T) {
		j := newJob(t, exhausted()).start(Options{}).awaitSleep()
		must(t, j.cancel())
		expect(t, j.result()+j.shown(), "cancelled")
		expect(t, j.file.LastWait().Ended+j.listed(), "^cancelledover, cancelled")
	})
	story(t, "many are cancelled, one after another", func(t *testing.T) {
		var sessions []index.Session
		for range 100 {
			sessions = append(sessions, newJob(t, exhausted()).session())
		}
		for _, c := range Cancel(t.Context(), sessions) {
			must(t, c.Err)
			expect(t, hosttest.Session{Path: c.Path}.LastWait().Ended, "^cancelled$")
		}
	})
	story(t, "one that cannot be saved is no success", func(t *testing.T) {
		j := newJob(t, exhausted())
		sessiontest.Write(t, j.file.Path, sessiontest.Content(t, j.file.Path)+`{"type":"cus`)
		expect(t, j.cancel(), "cannot be saved, so the wait stands")
	})
	story(t, "a background waiter needs no second, and is free again once cancelled", func(t *testing.T) {
		j := newJob(t, exhausted()).start(Options{Log: "first.log"}).awaitSleep()
		expect(t, CheckDetach(waitlist.Load(nil, time.Now()), j.session(), Options{}), "already.*first.log")
		must(t, j.cancel())
		j.result()
		must(t, CheckDetach(waitlist.Load(nil, time.Now()), j.session(), Options{}))
	})
	story(t, "a closed session is written to, and keeps its record of tools", func(t *testing.T) {
		j := newJob(t, exhausted())
		must(t, j.cancel())
		expect(t, []any{j.file.LastWait().Ended, j.file.LastWait().Guards.Tools, j.listed()}, `cancelled \[read bash] over, cancelled`)
		expect(t, j.cancel(), ErrNotWaiting.Error())
	})
	story(t, "one that is open in a host which cannot be asked is left alone", func(t *testing.T) {
		j := newJob(t, exhausted())
		j.openElsewhere()
		expect(t, j.cancel(), "type /quota-resume cancel there")
		expect(t, j.file.LastWait().Ended, "^$")
	})
}

func TestDetachPassesTheEnvironmentOnAndRemovesOldLogs(t *testing.T) {
	t.Parallel()
	logs, err := appdir.StateDir("logs")
	must(t, err)
	old := filepath.Join(logs, "old.log")
	sessiontest.Write(t, old, "")
	must(t, os.Chtimes(old, time.Time{}, time.Now().AddDate(0, -1, 0)))
	log, err := Detach([]string{"a.jsonl", "b.jsonl"}, []string{"--tools", "read"}, []string{"PASSED_ON=token"})
	must(t, err)
	hosttest.Await(t, "the waiter has written its log", func() bool { return sessiontest.Content(t, log) != "" })
	expect(t, strings.ReplaceAll(sessiontest.Content(t, log), log, "LOG"), "^resume --detached-log LOG a.jsonl b.jsonl -- --tools read token")
	if _, err := os.Stat(old); err == nil {
		t.Error("a month-old log is still there")
	}
}
