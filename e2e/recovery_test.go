package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestAStoppedTurnResumesAtTheReset(t *testing.T) {
	onEveryPlan(t, func(t *testing.T, w *harness.World) {
		// A tool that failed has finished too, though OMP's own retry would run it again.
		w.Provider.Queue(fake.Bash("echo ran >> ran.txt; exit 1"), fake.Exhaust(w.ShortLimit()))
		s := w.Start()
		s.Prompt(task)
		s.AwaitNotice(limitNotice)
		s.AwaitStatus("resumes")
		s.AwaitReply(fake.DefaultText)
		awaitWaitEnded(w, s.File(), "succeeded")

		expectCleanResume(t, w, s.File())
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
		expect(t, "answered turns", len(turns(w, 200)), 2)
		expect(t, "notices of the limit", len(s.Notices(limitNotice)), 1)
		expect(t, "notices of the retry", len(s.Notices("Resuming the stopped turn: the quota is back")), 1)
		expect(t, "reports of the retry's first output", strings.Count(w.Log(), "Output"), 1)
		expect(t, "footer", s.Footer(), "")
		expectText(t, "name", s.Name(), "｜Fix｜Login timeout")
		if retried := turns(w, 200)[1]; retried.Time.Before(w.Provider.ResetAt()) {
			t.Errorf("retried at %v, before the reset at %v", retried.Time, w.Provider.ResetAt())
		}
	})
}

func TestAWaitSurvivesClosingAndASecondFailure(t *testing.T) {
	onEveryPlan(t, func(t *testing.T, w *harness.World) {
		first := startWaiting(w)
		file := first.File()
		first.Close()
		w.Provider.Recover()
		w.Provider.Queue(fake.Bash("echo ran >> ran.txt"), fake.Exhaust(w.ShortLimit()))

		s := w.Start(harness.Open(file))
		s.AwaitReply(fake.DefaultText)
		awaitWaitEnded(w, file, "succeeded")

		expectCleanResume(t, w, file)
		if failed, retried := turns(w, 429)[0], turns(w, 200)[0]; !slices.Equal(failed.Texts(fake.User), retried.Texts(fake.User)) {
			t.Errorf("after reopening the provider got %v, want %v", retried.Conversation, failed.Conversation)
		}
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
		expect(t, "notices of the limit after reopening", len(s.Notices(limitNotice)), 0)
		expect(t, "notices of a retry", len(s.Notices("Resuming the stopped turn")), 2)
	})
}

// Pi retries a Claude 429 by itself, which it cannot do while an older failure is still in the context.
func TestARefusedRetryKeepsTheWait(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.Queue(fake.Exhaust(w.ShortLimit()), fake.Exhaust(w.ShortLimit()))
		s := w.Start()
		s.Prompt(task)
		s.AwaitReply(fake.DefaultText)
		// Pi may reply before the engine has heard that it accepted the retry.
		awaitWaitEnded(w, s.File(), "succeeded")

		expectCleanResume(t, w, s.File())
		expect(t, "notices of the limit", len(s.Notices(limitNotice)), 1)
		expect(t, "notices of a retry", len(s.Notices("Resuming the stopped turn")), 2)
		expect(t, "errors of the host's", strings.Contains(s.Stdout(), "Cannot continue"), false)
	})
}

func TestTheEditorStaysUsableDuringAWait(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen(limitNotice)
		term.AwaitScreen("· in ")
		term.Submit("/quota-resume status")
		term.AwaitScreen("████████████████████ 100%")

		gate := fake.NewGate()
		w.Provider.Recover()
		w.Provider.OverrideUsage(fake.HTTP(200, `{"five_hour":{"utilization":1},"seven_day":{"utilization":1}}`).HeldBy(gate))
		checks := len(w.Provider.Requests(fake.Usage))
		term.Submit("/quota-resume check")
		w.Await("the check", func() bool { return len(w.Provider.Requests(fake.Usage)) > checks })
		term.Type("half a thought")
		gate.Open()
		term.AwaitScreen(fake.DefaultText)
		term.AwaitGone("· in ")

		expectText(t, "the screen", term.Screen(), "half a thought")
		expectCleanResume(t, w, w.SessionFiles()[0])
	})
}

func TestAnAPIKeyNeverWaits(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.ClaudeAPIKey)
		w.Provider.ExhaustFor(time.Hour)
		s := w.Start()
		s.Ask(task)
		s.Prompt("/quota-resume check")

		expectText(t, "the report", s.AwaitNotice("Quota recovery is on").Text, "No turn is waiting", "only for a Codex or Claude subscription")
		expect(t, "saved waits", len(s.File().Customs("pi-valet-wait")), 0)
		expect(t, "usage requests", len(ourUsageRequests(w)), 0)
	})
}

func TestTheUsageRequestIsBounded(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.CodexWebSocket)
		s := startWaiting(w)
		expect(t, "the account header", ourUsageRequests(w)[0].Header.Get("ChatGPT-Account-Id"), fake.AccountID)

		for _, reply := range []fake.Reply{
			fake.Redirect("https://" + fake.ClaudeHost + "/elsewhere"),
			fake.HTTP(403, "<html>"+fake.Email+"</html>"),
			fake.HTTP(200, `{"rate_limit":{"allowed":true},"pad":"`+strings.Repeat("x", 1<<20)+`"}`),
			fake.Hang(),
		} {
			w.Provider.OverrideUsage(reply)
			s.Prompt("/quota-resume check")
			expectText(t, "the report", s.AwaitNotice("Quota recovery is on").Text, "A later check failed", "100%")
		}
		for _, r := range w.Provider.Requests() {
			if r.Path == "/elsewhere" && strings.HasPrefix(r.Header.Get("User-Agent"), "pi-valet/") {
				t.Errorf("a redirect was followed: %v", r)
			}
		}
		expect(t, "answered turns", len(turns(w, 200)), 0)
	})
}

// With the usage endpoint down, each host's own way of stating the reset is all there is.
func TestTheHintFallback(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		host harness.Host
		plan harness.Plan
	}{{harness.Pi, harness.Claude}, {harness.Pi, harness.CodexWebSocket}, {harness.OMP, harness.Claude}} {
		t.Run(fmt.Sprint(c.host, "/", c.plan), func(t *testing.T) {
			t.Parallel()
			w := quickWorld(t, c.host, c.plan)
			w.Provider.OverrideUsage(fake.HTTP(429, "{}"))
			w.Provider.ExhaustFor(10 * time.Second)
			s := w.Start()
			s.Prompt(task)
			s.AwaitNotice("going by the error's reset hint")
			s.AwaitNotice("on the reset hint")
			s.AwaitReply(fake.DefaultText)
			expectCleanResume(t, w, s.File())
			expect(t, "retries", len(s.Notices("Resuming the stopped turn")), 1)
		})
	}
}

func TestARetryThatTheProviderLosesKeepsTheWait(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.QuotaConfig(`{"minResumeDelaySeconds": 5, "maxResumesPerEpisode": 1}`)
		s := startWaiting(w)
		w.Provider.AnswerTurns(func(fake.Request) fake.Reply {
			return fake.HTTP(500, `{"type":"error","error":{"type":"api_error","message":"Internal server error"}}`).
				WithHeader("retry-after", "120") // or OMP would repeat the request for minutes
		})
		recoverEarly(w, s)
		s.AwaitNotice("Resuming the stopped turn")
		file := s.File()
		w.Await("the wait to be saved for the new failure", func() bool {
			waits := file.Customs("pi-valet-wait")
			return waits[0].Get("data.failureId").Str != waits[len(waits)-1].Get("data.failureId").Str
		})
		w.Provider.AnswerTurns(func(fake.Request) fake.Reply { return fake.Text("Back again.") })
		s.AwaitReply("Back again.")
		expectCleanResume(t, w, file)
	})
}

func TestWhatEndsAWait(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		file := s.File()

		s.Prompt("Also look at the logout")
		s.AwaitNotice(limitNotice)
		expect(t, "waits ended by input", len(slices.DeleteFunc(file.Customs("pi-valet-wait"), func(wait gjson.Result) bool {
			return wait.Get("data.ended").Str != "new input"
		})), 1)

		s.Prompt("/quota-resume cancel")
		awaitWaitEnded(w, file, "cancelled")
		s = s.Reopen()
		s.Prompt("/quota-resume status")
		expectText(t, "the status after reopening", s.AwaitNotice("Quota recovery").Text, "No turn is waiting")

		s.Prompt("And the signup")
		s.AwaitNotice(limitNotice)
		provider, model, _ := strings.Cut(host.Model(harness.Codex), "/")
		s.Call("set_model", harness.Fields{"provider": provider, "modelId": model})
		recoverEarly(w, s)
		awaitWaitEnded(w, file, "another model")
		expect(t, "answered turns", len(turns(w, 200)), 0)

		s.Prompt("/quota-resume now")
		s.AwaitReply(fake.DefaultText)
		expect(t, "the model that now used", turns(w, 200)[0].Model, model)
		expect(t, "user messages", file.UserMessages(), 3)
		expect(t, "custom messages", file.CustomMessages(), 0)
	})
}

func TestSettingsCommandsKeepTheUsersFile(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Codex)
	w.QuotaConfig("\ufeff{\r\n  // Mine.\r\n  \"minResumeDelaySeconds\": 5,\r\n  \"polMinutes\": 1,\r\n}\r\n")
	waiting := startWaiting(w)
	expect(t, "warnings of the misspelt key", len(waiting.Notices("pollMinutes")), 1)

	other := w.Start()
	other.Prompt("/quota-resume interval 90")
	other.AwaitNotice("Not saved")
	other.Prompt("/quota-resume interval 0.5")
	other.AwaitNotice("every 0.5 min")
	other.Prompt("/quota-resume off")
	other.AwaitNotice("is off")

	awaitWaitEnded(w, waiting.File(), "turned off")
	expectText(t, "the file", w.ReadFile(filepath.Join(w.AgentDir, "quota-auto-continue.json")),
		"// Mine.", `"polMinutes": 1`, `"pollMinutes": 0.5`, `"enabled": false`)
}

func TestAWaitBelongsToOneSessionAndOneOpener(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		owner := startWaiting(w)
		file := owner.File()

		second := w.Start(harness.Open(file))
		second.AwaitNotice("already open in another process")
		second.Prompt("/quota-resume cancel")
		second.AwaitNotice("Cancel it there")
		fork := w.Start(harness.Args("--fork", file.Path))
		for _, s := range []*harness.Session{second, fork} {
			s.Prompt("/quota-resume status")
			expectText(t, "the status", s.AwaitNotice("Quota recovery").Text, "No turn is waiting")
		}

		recoverEarly(w, owner)
		owner.AwaitReply(fake.DefaultText)
		expect(t, "answered turns", len(turns(w, 200)), 1)
	})
}

func TestPrintModeSavesTheWaitAndExits(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		done := w.Print(task)
		expectText(t, "a good run's output", done.Stdout, fake.DefaultText)
		expect(t, "its exit code", done.Code, 0)

		w.Provider.ExhaustFor(time.Hour)
		for i, mode := range []string{"text", "json"} {
			stopped := w.Print(task, harness.Args("--mode", mode))
			expect(t, "notices on stderr", strings.Count(stopped.Stderr, "[quota-auto-continue] "+limitNotice), 1)
			expect(t, "notices on stdout", strings.Contains(stopped.Stdout, limitNotice+"."), false)
			expect(t, "saved waits", len(w.SessionFiles()[i+1].Customs("pi-valet-wait")), 1)
		}
		expect(t, "usage requests", len(ourUsageRequests(w)), 0)
	})
}

func TestATurnResumesAfterAShellCommandAndACompaction(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.Queue(fake.Bash("echo ran >> ran.txt; exit 1"), fake.Exhaust(time.Hour), fake.Text("First."), fake.Exhaust(time.Hour))
		s := w.Start()
		s.Prompt(task)
		s.AwaitNotice(limitNotice)
		s.Call("bash", harness.Fields{"command": "echo looked around"})
		recoverEarly(w, s)
		s.AwaitReply("First.")

		s.Prompt("And the logout")
		s.AwaitNotice(limitNotice)
		w.Provider.Recover()
		s.Call("compact", nil)
		s.Prompt("/quota-resume check")
		s.AwaitReply(fake.DefaultText)
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
		expect(t, "user messages", s.File().UserMessages(), 2)
		expect(t, "custom messages", s.File().CustomMessages(), 0)
	})
}
