package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const waitFlag = "--wait-for-quota"

func spawnScript(w *harness.World, args ...string) *harness.Process {
	return w.Spawn(w.HostCommand(harness.Args(append(args, "-p", task)...)))
}

func TestAScriptWaitsInPlace(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.Queue(fake.Bash("echo one >> ran.txt; exit 1"), fake.Exhaust(w.ShortLimit()), fake.Bash("echo two >> ran.txt"), fake.Exhaust(w.ShortLimit()))
		result := spawnScript(w, waitFlag).Wait()

		expectResult(t, result, 0, limitNotice, "Resuming the stopped turn")
		expect(t, "the output", strings.TrimSpace(result.Stdout), fake.DefaultText)
		expect(t, "the tools' work", w.ReadFile("ran.txt"), "one\ntwo\n")
		expectCleanResume(t, w, w.SessionFiles()[0])
		awaitWaitEnded(w, w.SessionFiles()[0], "succeeded")
	})
}

func TestAScriptThatIsStoppedDuringItsWaitCanBeResumed(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		for name, signal := range map[string]os.Signal{"interrupted": os.Interrupt, "terminated": syscall.SIGTERM} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				w.Provider.Queue(fake.Bash("echo ran >> ran.txt"), fake.Exhaust(time.Hour))
				script := spawnScript(w, waitFlag)
				awaitStderr(script, "The turn resumes")
				expectText(t, "status", w.Valet("status").Stdout, "Will resume")
				script.Signal(signal)
				expect(t, "the script failed", script.Wait().Code != 0, true)

				w.Provider.Recover()
				expectResult(t, w.Valet("resume", "--last"), 0)
				expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
				expectCleanResume(t, w, w.SessionFiles()[0])
			})
		}
	})
}

func TestPiSaysWhenTheFlagHasSwallowedTheTask(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	expectResult(t, w.Spawn(w.HostCommand(harness.Args("-p", waitFlag, task))).Wait(), 2, "Put the flag first")
	w.StartTerminal(harness.Args(waitFlag, task)).AwaitScreen("Pi took the word after")
	expect(t, "requests", len(w.Provider.Requests(fake.Turn)), 0)
}

func TestCancellingAScriptsWaitCoversItsLaterPrompts(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		script := w.Spawn(w.HostCommand(harness.Args(waitFlag, "-p", task, "And the logout")))
		awaitStderr(script, "The turn resumes")
		expectResult(t, w.Valet("cancel", "--all"), 0)
		expectResult(t, script.Wait(), 1)
	})
}

func TestAScriptWithNoSessionFileIsListedAndCanBeCancelled(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		script := spawnScript(w, waitFlag, "--no-session")
		awaitStderr(script, "The turn resumes")
		expectText(t, "what will resume", statusPart(w, "Will resume"), "(not saved)", "(in ")
		shortID := strings.Fields(statusPart(w, "Will resume"))[0]
		expectText(t, "the output", w.Valet("cancel", shortID).Stdout, "Cancelled:")
		expectResult(t, script.Wait(), 1, "The wait is cancelled")
	})
}

func TestAScriptThatAToolStartsIsNotBoundByHoldHours(t *testing.T) {
	t.Parallel()
	w := newDelegation(t, harness.Pi).w
	w.Provider.ExhaustUntil(time.Now().Add(30 * time.Hour))
	w.Provider.Queue(fake.Bash("pi " + waitFlag + " --mode json --model " + harness.Pi.Model(harness.Claude) + " -p hello </dev/null >/dev/null 2>notices.txt"))
	s := w.Start(harness.Bare())
	s.Prompt(task)
	w.Await("the script's notice", func() bool { return strings.Contains(w.ReadFile("notices.txt"), "\n") })
	expectText(t, "the script's notice", w.ReadFile("notices.txt"), "The turn resumes")
	expectResult(t, w.Valet("cancel", "--all"), 0)
	s.AwaitReply(fake.DefaultText)
}
