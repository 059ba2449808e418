package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
	"github.com/pi-valet/pi-valet/internal/host/herdr/herdrtest"
)

const keptAwake = "The machine is kept awake"

// allowKeepingAwake puts working stand-ins in the place of the system's commands, and returns a count of those that run.
func allowKeepingAwake(t *testing.T, w *harness.World) func() int {
	pids := filepath.Join(w.Root, "awake.pids")
	for _, command := range []string{"systemd-inhibit", "caffeinate"} {
		w.WriteFile(filepath.Join(w.Bin, command), "#!/bin/sh\necho $$ >>'"+pids+`'; while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"`)
	}
	if strings.Contains(w.Valet("doctor").Stdout, "runs on its battery") {
		t.Skip("needs mains power")
	}
	return func() (running int) {
		for pid := range strings.FieldsSeq(w.ReadFile(pids)) {
			if state := w.Spawn(inShell(w, "ps -o stat= -p "+pid)).Wait().Stdout; state != "" && !strings.Contains(state, "Z") {
				running++
			}
		}
		return running
	}
}

func TestTheMachineIsKeptAwakeThroughTheWaitAndTheRun(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w, gate := quickWorld(t, host, harness.Claude), fake.NewGate()
		expectText(t, "doctor where the system refuses", w.Valet("doctor").Stdout, "cannot be kept awake", "not in a test")
		inhibitors := allowKeepingAwake(t, w)
		expectText(t, "doctor", w.Valet("doctor").Stdout, "can be kept awake")
		s := startWaiting(w)
		expectText(t, "the notice", s.Notices(limitNotice)[0].Text, keptAwake)
		expect(t, "inhibitors during the wait", inhibitors(), 1)

		w.Provider.Queue(fake.Text("Done.").HeldBy(gate))
		recoverEarly(w, s)
		s.AwaitNotice("Resuming the stopped turn")
		s.Prompt("/valet")
		s.AwaitNotice("the turn is running again")
		expect(t, "inhibitors during the run", inhibitors(), 1)
		expect(t, "what waits and what runs", statusJSON(w).Get("[waiting.#,running.#]").Raw, "[0,1]")
		gate.Open()
		w.Await("the inhibitor to end with the turn", func() bool { return inhibitors() == 0 })

		w.Provider.ExhaustFor(time.Hour)
		s.Prompt("And the logout")
		s.AwaitNotice(keptAwake)
		w.Provider.ExhaustUntil(time.Now().Add(20 * time.Hour))
		checkUsage(t, w)
		s.AwaitNotice("no longer kept awake")
		expect(t, "inhibitors for a long wait", inhibitors(), 0)
	})
}

func killWaiter(t *testing.T, w *harness.World, log string) {
	t.Helper()
	w.Await("the waiter to close its host", func() bool { return strings.Contains(w.ReadFile(log), limitNotice) })
	for process := range strings.Lines(runOutside(t, ".", "ps", "-A", "-ww", "-o", "pid=,command=")) {
		if strings.Contains(process, log) {
			pid, _ := strconv.Atoi(strings.Fields(process)[0])
			waiter, err := os.FindProcess(pid)
			orFail(t, err)
			orFail(t, waiter.Signal(syscall.SIGKILL))
		}
	}
	awaitWaiterGone(t, w, log)
}

// strandedNotices starts a host, and returns what it says of stranded turns.
func strandedNotices(w *harness.World) (texts string) {
	s := w.Start()
	defer s.Close()
	s.Prompt("/valet")
	s.AwaitNotice("Wait:")
	for _, notice := range s.Notices("Nothing is watching") {
		texts += notice.Text
	}
	return texts
}

func TestAKilledWaiterLetsTheMachineSleepAndItsTurnsAreToldOfOnce(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		inhibitors := allowKeepingAwake(t, w)
		apples, _ := stopCounting(t, w, ".", "apples"), stopCounting(t, w, ".", "pears")
		expectResult(t, w.Valet("resume", "--all", "--background"), 0)
		log := awaitBackgroundWaiter(w, apples)
		w.Await("both to keep the machine awake", func() bool { return inhibitors() == 2 })
		expect(t, "while they are watched", strandedNotices(w), "")

		killWaiter(t, w, log)
		w.Await("the inhibitors to end with their process", func() bool { return inhibitors() == 0 })
		expect(t, "mentions of the log", strings.Count(w.Valet("status").Stdout, filepath.Base(log)), 1)
		expect(t, "the waits", statusJSON(w).Get("waiting.#.[watched,log]").Raw, fmt.Sprintf("[[false,%q],[false,%[1]q]]", log))
		expect(t, "at the next start", strandedNotices(w), "Nothing is watching 2 stopped turns. To finish that work: `pi-valet resume --all --background`")
		expect(t, "at the start after that", strandedNotices(w), "")

		expectResult(t, w.Valet("cancel", idOf(apples)), 0)
		stopCounting(t, w, ".", "plums")
		expectText(t, "after a cancel and a new stop", strandedNotices(w), "2 stopped turns")
	})
}

func TestANewSessionShowsThatItsAccountIsExhausted(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		stopCounting(t, w, ".", "apples")
		requests := len(w.Provider.Requests(fake.Turn)) + len(ourUsageRequests(w))
		s := w.Start()
		expectText(t, "the footer", s.AwaitStatus("Claude"), "resets ")
		expect(t, "requests", len(w.Provider.Requests(fake.Turn))+len(ourUsageRequests(w)), requests)

		w.Provider.Recover()
		idle := w.Start()
		idle.AwaitStatus("Claude")
		s.Ask("Count the pears")
		s.Await("the footer to clear", func() bool { return s.Footer() == "" })
		idle.Await("an idle session's footer to clear", func() bool { return idle.Footer() == "" })
		expect(t, "notices of usage", len(s.Notices("limit is used")), 0)
	})
}

func TestTheReserveHoldsATurnAndItsQueueUntilTheUserSpendsIt(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.QuotaConfig(`{"minResumeDelaySeconds": 5, "reservePercent": 20}`)
		s := stopWithQueue(w)
		w.Provider.SetWeekUsed(80, 0)
		recoverEarly(w, s)
		s.AwaitNotice("the weekly limit has 20% left, and reservePercent keeps 20%")
		s.AwaitStatus("keeps the reserve")
		expectText(t, "what will resume", statusPart(w, "Will resume"), "in 3d", "Keeps the reserve")
		expectText(t, "usage", w.Valet("usage", "--cached").Stdout, "at this pace it runs out")

		s.Prompt("/quota-resume now")
		s.AwaitNotice("The queue resumes at")
		expect(t, "what has run", ordersRun(w), migrate)
		expect(t, "the work so far", statusJSON(w).Get("waiting.0.[reply,queuedPrompts]").Raw, fmt.Sprintf("[%q,[%q,%q]]", "Did "+migrate+".", writeDocs, openPR))
		w.Provider.SetWeekUsed(79, 0)
		s.Prompt("/quota-resume check")
		s.AwaitReply("Did " + openPR)
		expectEachRanOnce(t, w, s.File())
	})
}

func TestAReserveThatCannotBeKeptIsToldOfAsTheWaitBegins(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.QuotaConfig(`{"reservePercent": 20}`)
		w.Provider.OverrideUsage(fake.HTTP(429, "{}"))
		startWaiting(w).AwaitNotice("reservePercent cannot be kept on " + host.Model(harness.Claude))
	})
}

func TestAFallbackIsUsedOnlyAboveItsReserveAndTheMorningSaysSo(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w, fallback := fallbackWorld(t, host), host.Model(harness.Codex)
		notifyingConfig(w, fmt.Sprintf(`"reservePercent": 20, "fallbackModels": [%q],`, fallback))
		w.Provider.SetWeekUsed(0, 90)
		w.Provider.Queue(fake.Write("before.txt", "x"), fake.Exhaust(time.Hour))
		w.Print(task)
		file := w.SessionFiles()[0]
		resume := spawnValet(w, "resume", idOf(file))
		awaitStderr(resume, fallback+" is not used, as it has no more left than reservePercent")
		expect(t, "who has answered", vendorsThatAnswered(w), "claude")

		const reply = "3 tests still fail; I need you to decide. The key was [redacted]"
		w.WriteFile("folder/file", "")
		w.Provider.Queue(fake.Write(filepath.Join(w.Project, "src/auth.go"), "x"), fake.Write("folder/file/refused.txt", "x"),
			fake.Text("3 tests still fail;\n\x1b[31mI need you to decide. The key was sk-"+"proj-Zx81kQm2Lw9Rt4Yb7Nc3Vd6Hs0PaGe5U"))
		w.Provider.SetWeekUsed(0, 50)
		checkUsage(t, w)
		expectResult(t, resume.Wait(), 0)
		expectText(t, "the notification", w.ReadFile("notified.txt"), "The resumed turn has finished: "+reply)

		s := w.Start(harness.Open(file))
		s.Prompt("/valet")
		s.AwaitNotice("It ran on the fallback " + fallback)
		w.Provider.Recover()
		w.Provider.Queue(fake.Write("later.txt", "x"), fake.Text("Something else."))
		s.Ask("Now the logout")
		expect(t, "the JSON", statusJSON(w).Get("ended.0.[reply,filesChanged,fallback,queuedPrompts]").Raw, fmt.Sprintf(`[%q,["src/auth.go"],%q,[]]`, reply, fallback))
		expectText(t, "what has ended", statusPart(w, "Ended in the last day"), "Reply: "+reply, "Changed: src/auth.go", "Ran on the fallback "+fallback)
	})
}

func TestASessionHearsOfABackgroundTurnInItsDirectory(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		countFruit(w, "sleep 1")
		stopCounting(t, w, ".", "apples")
		stopCounting(t, w, "garden", "plums")
		s := w.Start()
		w.Provider.Recover()
		expectResult(t, w.Valet("resume", "--all"), 0)
		expectText(t, "the notice", s.AwaitNotice("is running in this directory").Text, "Count the apples")
		expect(t, "notices", len(s.Notices("is running in this directory")), 1)
	})
}

func TestResumeAllAndStatusFitEightyColumns(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	countFruit(w, "true")
	for _, fruit := range []string{"apples", "pears", "plums"} {
		stopCounting(t, w, fruit, fruit+" in the northern orchard")
	}
	term := w.SpawnTerminal(inShell(w, `pi-valet resume --all; echo "returned $?"; exec cat`), 80, 40)
	term.Await("three waits", func() bool { return strings.Count(term.Screen(), "  resumes ") == 3 })
	if screen := strings.TrimSpace(term.Screen()); strings.Count(screen, "\n") != 4 || strings.Contains(screen, "Resuming") {
		t.Errorf("want two lines and three rows, and no word of resuming yet:\n%s", screen)
	}
	status := w.SpawnTerminal(inShell(w, "pi-valet status; exec cat"), 80, 40)
	status.AwaitScreen("Count the plums in the northern orchard")
	expectText(t, "the line for a status bar", w.Valet("usage", "--line").Stdout, "100% until ")

	w.Provider.Recover()
	checkUsage(t, w)
	term.AwaitScreen("returned 0")
	if screen := strings.TrimSpace(term.Screen()); strings.Count(screen, "\n") != 9 {
		t.Errorf("want little more than the replies:\n%s", screen)
	}
}

func TestHerdrLabelsAWaitingPane(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w, server := quickWorld(t, host, harness.Claude), herdrtest.Start(t)
		w.Provider.ExhaustFor(20 * time.Hour)
		term := w.StartTerminal(harness.Env(server.Env()...))
		term.Submit(task)
		term.Await("the label", func() bool { return strings.HasPrefix(server.State().Label, "until ") })
		expect(t, "the label's length", len(server.State().Label), len("until 05:00"))
		term.Submit("/quota-resume cancel")
		term.Await("the label to go", func() bool { return server.State().Label == "" })
	})
}
