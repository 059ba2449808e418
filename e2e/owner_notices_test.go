package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const closedNotice = "will not resume while its session is closed"

// hostInShell starts the host's TUI from a shell that stays, so that the screen shows what a user sees after quitting.
func hostInShell(t *testing.T, w *harness.World, options ...harness.Option) *harness.Terminal {
	t.Helper()
	beforeEachStart(t, w, `[ -z "$IN_SHELL" ] || { unset IN_SHELL; "$host" "$@"; echo "the host has quit"; exec cat; }`)
	return w.StartTerminal(append(options, harness.Env("IN_SHELL=1"))...)
}

// unwrapped undoes the terminal's wrapping of long lines, but loses the spaces at which it happened.
func unwrapped(screen string) string { return strings.ReplaceAll(screen, "\n", "") }

func TestLeavingAWaitNamesTheCommandThatFinishesIt(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		term := hostInShell(t, w)
		term.Submit(task)
		term.AwaitScreen("quota: resumes")
		first := w.SessionFiles()[0]
		term.Submit("/new")
		term.AwaitScreen(closedNotice)
		term.AwaitGone("quota: resumes")
		expectText(t, "the screen after /new", term.Screen(), idOf(first)[:8])

		term.Submit("Count the pears")
		term.AwaitScreen("quota: resumes")
		second := w.SessionFiles()[1]
		term.Submit("/quit")
		term.AwaitScreen("the host has quit")
		screen := unwrapped(term.Screen())
		command := printedCommand(t, screen[strings.LastIndex(screen, closedNotice):])
		expect(t, "the command shown after quitting", command, "pi-valet resume --background "+idOf(second)[:13])
		expectText(t, "the screen", term.Screen(), "\n`"+command)

		w.Provider.Recover()
		expectResult(t, w.Spawn(inShell(w, command)).Wait(), 0)
		awaitWaitEnded(w, second, "succeeded")
		awaitWaiterGone(t, w, statusJSON(w).Get("ended.0.log").Str)
		expectCleanResume(t, w, second)
	})
}

func TestThePrintedCommandFindsASessionInAnotherFolder(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		host harness.Host
		flag string
	}{{harness.Pi, "--session-dir"}, {harness.OMP, "--session-dir"}, {harness.Pi, "--agent-dir"}} {
		t.Run(string(c.host)+"/"+c.flag, func(t *testing.T) {
			t.Parallel()
			w := quickWorld(t, c.host, harness.Claude)
			if c.flag == "--agent-dir" {
				moveAgentDir(t, w)
				w.QuotaConfig(`{"minResumeDelaySeconds": 5, "notifyCommand": ["sh", "-c", "echo yes > ` + w.Project + `/notified"]}`)
			}
			w.Provider.ExhaustFor(time.Hour)
			stopped := w.Print(task, harness.Args(c.flag, "../my agent"))
			command := printedCommand(t, stopped.Stderr)
			expectText(t, "what needs the user", statusPart(w, "Needs you"), command)
			w.WriteFile("notified", "")

			w.Provider.Recover()
			result := w.Spawn(inShell(w, command, harness.Dir(w.Home))).Wait()
			expectResult(t, result, 0)
			expect(t, "the output", result.Stdout, fake.DefaultText+"\n")
			expectText(t, "what has ended", statusPart(w, "Ended in the last day"), "finished")
			expect(t, "that folder's settings were used", w.ReadFile("notified") != "", c.flag == "--agent-dir")
		})
	}
}

// expectAgreement checks that the footer, /quota-resume status and `pi-valet status` name one time, and returns it.
func expectAgreement(t *testing.T, w *harness.World, s *harness.Session) string {
	t.Helper()
	report := quotaStatus(s)
	promise := regexp.MustCompile(`quota: resumes (.*\d\d:\d\d)`)
	s.Await("a time in the footer", func() bool { return promise.MatchString(s.Footer()) })
	match := promise.FindStringSubmatch(s.Footer())
	expectText(t, "/quota-resume status", report, "The turn resumes at "+match[1])
	expectText(t, "what will resume", statusPart(w, "Will resume"), "at "+match[1])
	expectText(t, "the footer", match[1], statusJSON(w).Get("waiting.0.resumeAt").Time().UTC().Format("15:04"))
	return match[1]
}

func expectNoPromise(t *testing.T, w *harness.World, s *harness.Session) {
	t.Helper()
	expectAbsent(t, "/quota-resume status", quotaStatus(s), "The turn resumes")
	awaitNoPromiseInFooter(s)
	expect(t, "what will resume", statusPart(w, "Will resume"), "")
}

func selectModel(s *harness.Session, model string) {
	provider, id, _ := strings.Cut(model, "/")
	s.Call("set_model", harness.Fields{"provider": provider, "modelId": id})
}

func TestChangingTheModelEndsAWaitAndChangingBackRestoresIt(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		promised := expectAgreement(t, w, s)

		selectModel(s, host.Model(harness.Codex))
		expectText(t, "the notice", s.AwaitNotice("The model has changed").Text, "/quota-resume now", host.Model(harness.Claude))
		expectNoPromise(t, w, s)
		expectText(t, "status", statusPart(w, "Needs you"), "The model has changed")

		selectModel(s, host.Model(harness.Claude))
		s.AwaitNotice("/quota-resume cancel")
		expect(t, "the time promised again", expectAgreement(t, w, s), promised)
		expect(t, "what has ended", statusPart(w, "Ended in the last day"), "")
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)
		expectCleanResume(t, w, s.File())
	})
}

func TestReopeningAStoppedSessionSaysHowToCancel(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.QuotaConfig(`{"minResumeDelaySeconds": 55}`)
		file := stopInPrintMode(w)
		term := w.StartTerminal(harness.Open(file))
		term.AwaitScreen("last turn stopped on a usage limit")
		expectText(t, "the screen", strings.Join(strings.Fields(term.Screen()), " "), "tools included", "/quota-resume cancel")
		countdown, seen := regexp.MustCompile(`quota: resumes .* in \d+s`), map[string]bool{"": true}
		term.Await("the footer to count seconds", func() bool {
			seen[countdown.FindString(term.Screen())] = true
			return len(seen) > 2
		})

		term.Submit("/quota-resume cancel")
		term.AwaitScreen("The wait is cancelled")
		term.AwaitGone("quota: resumes")
		awaitWaitEnded(w, file, "cancelled")
		expect(t, "answered turns", len(turns(w, 200)), 0)
	})
}

func TestBrokenSettingsHoldResumesAndTitleRequests(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	w.NamingConfig(`{"model": "local"x}`)
	w.QuotaConfig(`{"minResumeDelaySeconds": 5, "enabled": false x}`)
	s := startWaiting(w)
	expectText(t, "the notice", s.Notices(limitNotice)[0].Text, "will not resume by itself", "quota-auto-continue.json")
	s.AwaitNotice("session-namer.json")
	recoverEarly(w, s)
	s.AwaitNotice("Quota recovery is held")
	expectNoPromise(t, w, s)
	expectText(t, "the footer", s.Footer(), "held until the settings are mended")
	expectText(t, "what needs the user", statusPart(w, "Needs you"), "quota-auto-continue.json")

	file := s.File()
	s.Close()
	expectText(t, "what needs the user once closed", statusPart(w, "Needs you"), "quota-auto-continue.json")
	s = w.Start(harness.Open(file))
	s.AwaitNotice("will not resume by itself")
	expect(t, "answered turns", len(turns(w, 200)), 0)
	expectTitleRequests(t, w, 0)

	w.WriteFile(filepath.Join(w.AgentDir, "quota-auto-continue.json"), quickQuota)
	s.AwaitReply(fake.DefaultText)
	expectCleanResume(t, w, file)
}
