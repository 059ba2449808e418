package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// notifyingConfig has each notification's text appended to notified.txt in the project.
func notifyingConfig(w *harness.World, more string) {
	w.QuotaConfig(fmt.Sprintf(`{"minResumeDelaySeconds": 5, "resetSlackSeconds": 1, %s
		"notifyCommand": ["sh", "-c", "printf '%%s\\n' \"$1\" >> \"$0\"", %q]}`, more, filepath.Join(w.Project, "notified.txt")))
}

func awaitNotified(w *harness.World, text string) {
	w.Await("a notification with "+text, func() bool { return strings.Contains(w.ReadFile("notified.txt"), text) })
}

// awaitBackgroundWaiter returns the path of its log.
func awaitBackgroundWaiter(w *harness.World, file harness.SessionFile) (log string) {
	w.Await("a background waiter", func() bool {
		wait := statusJSON(w).Get(fmt.Sprintf("waiting.#(id==%q)", idOf(file)))
		log = wait.Get("log").Str
		return wait.Get("watched").Bool() && log != "" && strings.Contains(w.ReadFile(log), "Waiting to finish \"")
	})
	return log
}

// backgroundProcesses counts the waiters that write to a log, and their children.
func backgroundProcesses(t *testing.T, log string) (waiters, children int) {
	t.Helper()
	processes := strings.Split(runOutside(t, ".", "ps", "-A", "-ww", "-o", "pid=,ppid=,command="), "\n")
	for _, process := range processes {
		if strings.Contains(process, log) {
			waiters++
			for _, other := range processes {
				if fields := strings.Fields(other); len(fields) > 1 && fields[1] == strings.Fields(process)[0] {
					children++
				}
			}
		}
	}
	return waiters, children
}

func awaitWaiterGone(t *testing.T, w *harness.World, log string) {
	t.Helper()
	w.Await("the background waiter to end", func() bool { waiters, _ := backgroundProcesses(t, log); return waiters == 0 })
}

func TestABackgroundWaiterOutlivesItsTerminal(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		countFruit(w, `echo $fruit >> ran.txt`)
		file := stopCounting(t, w, ".", "apples '$(touch hacked)'")
		notifyingConfig(w, "")
		term := w.SpawnTerminal(inShell(w, `pi-valet resume --all --background; echo "returned $?"; exec cat`), 120, 30)
		term.AwaitScreen("returned 0")
		term.Close()

		log := awaitBackgroundWaiter(w, file)
		expectText(t, "what will resume", statusPart(w, "Will resume"), "Count the apples")
		expectText(t, "the status", w.Valet("status").Stdout, "~"+strings.TrimPrefix(log, w.Home))
		w.Await("one waiter with no host", func() bool { waiters, hosts := backgroundProcesses(t, log); return waiters == 1 && hosts == 0 })
		expectResult(t, w.Valet("resume", "--background", file.Path), 1, "already")

		w.Provider.Recover()
		checkUsage(t, w)
		awaitWaiterGone(t, w, log)
		awaitWaitEnded(w, file, "succeeded")
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "apples\n")
		expectText(t, "the log", w.ReadFile(log), "Seven apples.", "Finished 1 of 1 session.")
		expectText(t, "what has ended", statusPart(w, "Ended in the last day"), "finished", "Reply: Seven apples.")
		expectText(t, "the notifications", w.ReadFile("notified.txt"), "The resumed turn has finished: Seven apples. (Count the apples '$(touch hacked)')")
	})
}

func TestResumeWhenClosedFinishesATurnAfterTheWindowHasClosed(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		const private = "only-in-this-window"
		w := quickWorld(t, host, harness.Claude)
		notifyingConfig(w, `"resumeWhenClosed": true,`)
		countFruit(w, `echo $fruit $WINDOW >> ran.txt`)
		w.Provider.ExhaustFor(time.Hour)
		term := w.StartTerminal(harness.Env("WINDOW=first"))
		term.Submit("Count the apples")
		// The footer shows the wait at once, but the notification follows the first usage check.
		awaitNotified(w, limitNotice)
		file := w.SessionFiles()[0]
		term.Close()
		log := awaitBackgroundWaiter(w, file)

		term = hostInShell(t, w, harness.Open(file), harness.Env("WINDOW="+private))
		term.AwaitScreen("quota: resumes")
		awaitWaiterGone(t, w, log)
		expectText(t, "the log", w.ReadFile(log), "the session was opened")
		expect(t, "the wait once taken back", statusJSON(w).Get("[waiting.#,waiting.0.watched,waiting.0.log,ended.#]").Raw, "[1,true,null,0]")
		term.Submit("/quit")
		term.AwaitScreen("the host has quit")
		expectText(t, "the screen", term.Screen(), "will be finished in the background")
		log = awaitBackgroundWaiter(w, file)
		term.Close()
		expect(t, "files that hold the environment", w.Spawn(inShell(w, "grep -r -l "+private+" ~/.local ~/.cache")).Wait().Stdout, "")

		w.Provider.Recover()
		checkUsage(t, w)
		awaitNotified(w, "The resumed turn has finished")
		awaitWaiterGone(t, w, log)
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "apples "+private+"\n")
		expect(t, "user messages", file.UserMessages(), 1)
		expect(t, "notifications of the one stop", strings.Count(w.ReadFile("notified.txt"), limitNotice), 1)
	})
}

func TestTheBackgroundCommandHoldsForOneWait(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		file := s.File()
		s.Prompt("/quota-resume background")
		s.AwaitNotice("If you quit or leave this session")
		s.Call("new_session", nil)
		s.AwaitNotice("will be finished in the background")
		log := awaitBackgroundWaiter(w, file)

		s.Call("switch_session", harness.Fields{"sessionPath": file.Path})
		awaitWaiterGone(t, w, log)
		expectAgreement(t, w, s)
		s.Prompt("/quota-resume background")
		s.AwaitNotice("If you quit or leave this session")
		s.Call("new_session", nil)
		log = awaitBackgroundWaiter(w, file)

		s.Prompt("Count the pears")
		s.AwaitNotice(limitNotice)
		other := s.File()
		w.Provider.Recover()
		s.Close()
		checkUsage(t, w)
		awaitWaiterGone(t, w, log)
		awaitWaitEnded(w, file, "succeeded")
		expect(t, "what still waits", statusJSON(w).Get("waiting.#.[id,watched]").Raw, fmt.Sprintf("[[%q,false]]", idOf(other)))
		expect(t, "answered turns", len(turns(w, 200)), 1)
	})
}

const notification = "\x1b]9;pi-valet: "

func TestTheTerminalIsNotifiedOfTheStopTheEndAndGivingUp(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		notifyingConfig(w, "")
		w.Provider.Queue(fake.Exhaust(w.ShortLimit()), fake.Text("First."), fake.Exhaust(w.ShortLimit()), fake.HTTP(400, `{"error":{"message":"No such parameter"}}`))
		term := w.StartTerminal()
		awaitAlert := func(text string) {
			term.Await("a notification with "+text, func() bool { return strings.Contains(term.Stdout(), notification+text) })
			awaitNotified(w, text)
		}
		term.Submit(task)
		awaitAlert(limitNotice)
		awaitAlert("The resumed turn has finished")
		term.Submit("And the logout")
		awaitAlert("The resumed turn failed for another reason")
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "failed for another reason")
		expect(t, "notifications", strings.Count(term.Stdout(), notification), 4)

		notifyingConfig(w, `"notify": false,`)
		w.Provider.ExhaustFor(time.Hour)
		term.Submit("And the signup")
		term.AwaitScreen("quota: resumes")
		term.Submit("/quota-resume cancel")
		term.AwaitScreen("The wait is cancelled")
		expect(t, "notifications once they are off", strings.Count(term.Stdout(), notification), 4)
	})
}

func TestANotificationGetsThroughTmux(t *testing.T) {
	tmux, err := exec.LookPath("tmux")
	if err != nil {
		t.Skip("tmux is not installed")
	}
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		inTmux := func(args ...string) *exec.Cmd {
			return w.Command(tmux, harness.Args("-S", filepath.Join(w.Root, "tmux"), "-f", filepath.Join(w.Root, "tmux.conf")), harness.Args(args...))
		}
		w.WriteFile(filepath.Join(w.Root, "tmux.conf"), "")
		w.Provider.ExhaustFor(time.Hour)
		term := w.SpawnTerminal(inTmux("new-session", shellWords(w.HostCommand(harness.Args(task)))), 120, 50)
		t.Cleanup(func() { _ = inTmux("kill-server").Run() })
		term.AwaitScreen("quota: resumes")
		// With tmux's defaults only the bell gets through.
		w.Await("the bell", func() bool { return strings.Contains(term.Stdout(), "\a") })

		if result := w.Spawn(inTmux("set", "-g", "allow-passthrough", "on")).Wait(); result.Code != 0 {
			t.Skipf("this tmux has no allow-passthrough: %s", result.Stderr)
		}
		w.Provider.Recover()
		term.Submit("/quota-resume check")
		term.Await("the notification", func() bool { return strings.Contains(term.Stdout(), notification+"The resumed turn has finished") })
	})
}

func TestTwentyBackgroundWaitersShareOneCheck(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	var files []harness.SessionFile
	for crate := range 20 {
		files = append(files, stopCounting(t, w, ".", fmt.Sprintf("apples in crate %02d", crate)))
	}
	for _, file := range files {
		expectResult(t, w.Valet("resume", "--background", idOf(file)), 0)
	}
	var logs []string
	for _, file := range files {
		log := awaitBackgroundWaiter(w, file)
		w.Await("the waiter to close its host", func() bool {
			_, hosts := backgroundProcesses(t, log)
			return strings.Contains(w.ReadFile(log), limitNotice) && hosts == 0
		})
		logs = append(logs, log)
	}
	expect(t, "usage requests", len(ourUsageRequests(w)), 1)

	expectResult(t, w.Valet("cancel", "--all"), 0)
	for _, log := range logs {
		awaitWaiterGone(t, w, log)
	}
}

func TestACancelledTurnThatIsRunningStartsNoNewWait(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		w.Provider.Queue(fake.Bash("echo one >> ran.txt; until [ -e go-on ]; do sleep 0.1; done"), fake.Exhaust(time.Hour))
		resume := spawnValet(w, "resume", idOf(file))
		w.Await("the tool", func() bool { return w.ReadFile("ran.txt") != "" })
		expectResult(t, w.Valet("cancel", "--all"), 0, "Its turn is running")
		w.WriteFile("go-on", "")
		expectResult(t, resume.Wait(), 1, "it will not resume")
		expect(t, "what will resume", statusPart(w, "Will resume"), "")
		awaitWaitEnded(w, file, "cancelled")
	})
}
