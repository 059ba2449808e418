package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// asEngine has the host run a shell script for its engine. In the script, pi-valet is the real one.
func asEngine(t *testing.T, w *harness.World, script string) harness.Option {
	t.Helper()
	path := w.WriteFile(filepath.Join(w.Root, "engine.sh"), "#!/usr/bin/env bash\n"+script)
	orFail(t, os.Chmod(path, 0o700))
	return harness.Env("PI_VALET_BIN=" + path)
}

func TestTheHostWorksWithoutAUsableEngine(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		for warning, script := range map[string]string{
			"cannot start":            "",
			"is version 0.0.1":        `echo '{"seq":1,"epoch":0,"method":"Welcome","params":{"version":"0.0.1"}}'; exec cat >/dev/null`,
			"keeps stopping":          "exit 3",
			"sends unreadable output": `printf '\033[2J\377 {"seq":\n'; exec cat >/dev/null`,
			"does not answer":         "exec sleep 600",
		} {
			t.Run(warning, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				engine := asEngine(t, w, script)
				if script == "" {
					engine = harness.Env("PI_VALET_BIN=" + filepath.Join(w.Root, "nowhere"))
				}
				s := w.Start(engine)
				s.Ask(task)
				expectText(t, "the warning", s.AwaitNotice(warning).Text, "pi-valet is off", "make build")
				s.Ask("And the logout")

				expect(t, "notices", len(s.Notices("")), 1)
				expect(t, "replies stored", len(s.File().Messages("assistant")), 2)
				expect(t, "the exit code", s.Close().Code, 0)
			})
		}
	})
}

func TestPrintModeEndsWithAHungEngine(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		result := w.Print(task, asEngine(t, w, "exec cat >/dev/null"))
		expectResult(t, result, 0)
		expectText(t, "the output", result.Stdout, fake.DefaultText)
	})
}

func TestALostEngineIsReplacedInMidWait(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		s.AwaitStatus("resumes")
		s.KillEngine()
		s.AwaitStatus("resumes")
		s.HangEngine()
		w.Provider.Recover()
		s.AwaitReply(fake.DefaultText)

		expectCleanResume(t, w, s.File())
		expect(t, "notices of the limit", len(s.Notices(limitNotice)), 1)
		expect(t, "warnings of the engine", len(s.Notices("pi-valet is off")), 0)
	})
}

// killer is an engine that sends SIGKILL to a victim as soon as it has sent an effect that has a file in traps/.
func killer(t *testing.T, w *harness.World, victim string) harness.Option {
	return asEngine(t, w, fmt.Sprintf(`victim=%s
exec pi-valet serve > >(while IFS= read -r line; do
	printf '%%s\n' "$line"
	[[ $line =~ \"method\":\"([A-Za-z]+)\" ]] && rm "traps/${BASH_REMATCH[1]}" && kill -9 "$victim" && exit
done)`, victim))
}

func setTraps(w *harness.World, effects ...string) (sprung func() bool) {
	for _, effect := range effects {
		w.WriteFile(filepath.Join("traps", effect), "")
	}
	return func() bool {
		left, _ := os.ReadDir(filepath.Join(w.Project, "traps"))
		return len(left) == 0
	}
}

var (
	namingSteps   = []string{"Complete", "SetName"}
	recoverySteps = []string{"Identify", "Append", "FetchUsage", "Footer", "Retry"}
)

func TestKillingTheEngineAtEachStep(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		t.Run("naming", func(t *testing.T) {
			t.Parallel()
			w := harness.NewWorld(t, host, harness.Claude)
			sprung := setTraps(w, namingSteps...)
			s := w.Start(killer(t, w, "$$"))
			s.Ask(task)
			s.Await("a name, despite every kill", func() bool {
				s.Ask("Go on")
				return sprung() && s.Name() != ""
			})
			// The name arrives just before the last kill.
			s.Await("the last restart", func() bool { return strings.Count(w.Log(), `"method":"Opened"`) > len(namingSteps) })
			expectText(t, "the status", nameStatus(s), fake.DefaultTitle, "Unlocked")
		})
		// An engine is restarted three times a minute.
		for _, steps := range [][]string{recoverySteps[:3], recoverySteps[3:]} {
			t.Run(strings.Join(steps, ","), func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				sprung := setTraps(w, steps...)
				w.Provider.ExhaustFor(w.ShortLimit())
				s := w.Start(killer(t, w, "$$"))
				s.Prompt(task)
				s.AwaitReply(fake.DefaultText)

				expect(t, "every kill happened", sprung(), true)
				expect(t, "answered turns", len(turns(w, 200)), 1)
				expectCleanResume(t, w, s.File())
			})
		}
	})
}

func TestACommandThatIsLostWithItsEngineIsReported(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		s := harness.NewWorld(t, host, harness.Claude).Start()
		nameStatus(s)
		orFail(t, exec.Command("sh", "-c", fmt.Sprint("kill -STOP ", s.Engine())).Run())
		s.Prompt("/session-name-lock")
		s.KillEngine()
		s.AwaitNotice("before it had answered /session-name-lock")

		nameStatus(s)
		s.Ask(task)
		s.KillEngine()
		s.Engine()
		nameStatus(s)
		expect(t, "reports", len(s.Notices("before it had answered")), 1)
	})
}

func TestKillingTheHostAtEachStep(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		w.QuotaConfig(quickQuota)
		engine := killer(t, w, "$PPID")
		first := w.Start(harness.Bare())
		first.Ask(task)
		file := first.File()
		first.Close()
		killAt := func(step string, prompt string) {
			setTraps(w, step)
			cmd := w.HostCommand(engine, harness.Open(file), harness.Args("--mode", "rpc"))
			stdin, err := cmd.StdinPipe()
			orFail(t, err)
			doomed := w.Spawn(cmd)
			if prompt != "" {
				fmt.Fprintf(stdin, `{"type":"prompt","message":%q}`+"\n", prompt)
			}
			expect(t, "the end of the host at "+step, doomed.Wait().Code, -1)
		}
		for _, step := range namingSteps {
			killAt(step, "Before "+step)
		}
		w.Provider.ExhaustFor(w.ShortLimit())
		killAt(recoverySteps[0], "The stopped request")
		// Should the last retry get out, it stays unanswered.
		w.Provider.AnswerTurns(func(fake.Request) fake.Reply { return fake.Hang() })
		for _, step := range recoverySteps[1:] {
			killAt(step, "")
		}
		w.Provider.AnswerTurns(func(fake.Request) fake.Reply { return fake.Text("At last.") })

		s := w.Start(harness.Open(file))
		s.AwaitReply("At last.")
		s.AwaitName(fake.DefaultTitle)
		expectText(t, "the status", nameStatus(s), "Unlocked")
		sent := turns(w, 200)
		expectText(t, "the conversation", strings.Join(sent[len(sent)-1].Texts(fake.User), " "), task, "Before Complete", "Before SetName", "The stopped request")
		expect(t, "user messages", file.UserMessages(), 4)
		expect(t, "custom messages", file.CustomMessages(), 0)
	})
}

func TestBothJobsWorkWhereTheEngineCanWriteNothing(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"full disk": "ulimit -f 0",
		// Unlike a read-only mode, a file in the way stops root too.
		"no directory can be made": "export HOME=/dev/null XDG_CACHE_HOME=/dev/null",
		"no HOME":                  "unset HOME",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := harness.NewWorld(t, harness.Pi, harness.Claude)
			w.QuotaConfig(quickQuota)
			s := w.Start(asEngine(t, w, script+"\nexec pi-valet serve"))
			s.Prompt("/quota-resume interval 1")
			if answer := s.AwaitNotice("").Text; name == "full disk" {
				expectText(t, "the answer", answer, "Not saved")
				expect(t, "the settings", w.ReadFile(filepath.Join(w.AgentDir, "quota-auto-continue.json")), quickQuota)
			}
			w.Provider.ExhaustFor(time.Hour)
			s.Prompt(task)
			s.AwaitNotice(limitNotice)
			recoverEarly(w, s)
			s.AwaitReply(fake.DefaultText)
			s.AwaitName(fake.DefaultTitle)

			expectCleanResume(t, w, s.File())
			expect(t, "warnings", len(s.Notices("session-namer.json"))+len(s.Notices("pi-valet is off")), 0)
		})
	}
}
