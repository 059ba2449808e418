package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

var fruitInTask = regexp.MustCompile(`Count the (\w+)`)

func fruitOf(r fake.Request) string {
	return fruitInTask.FindStringSubmatch(strings.Join(r.Texts(fake.User), "\n"))[1]
}

// countFruit has the model answer each task "Count the FRUIT" with one shell command, in which $fruit is set, and then a result.
func countFruit(w *harness.World, command string) {
	w.Provider.AnswerTurns(func(r fake.Request) fake.Reply {
		if len(r.Texts(fake.ToolResult)) == 0 {
			return fake.Bash("fruit=" + fruitOf(r) + "; " + command)
		}
		return fake.Text("Seven " + fruitOf(r) + ".")
	})
}

// stopCounting leaves a closed session, in a folder of the project, whose task is stopped for an hour.
func stopCounting(t *testing.T, w *harness.World, folder, fruit string, options ...harness.Option) harness.SessionFile {
	t.Helper()
	dir := filepath.Join(w.Project, folder)
	orFail(t, os.MkdirAll(dir, 0o700))
	if w.Provider.ResetAt().IsZero() {
		w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	}
	w.Print("Count the "+fruit, append(options, harness.Dir(dir))...)
	return sessionCounting(w, fruit)
}

func sessionCounting(w *harness.World, fruit string) harness.SessionFile {
	files := w.SessionFiles()
	return files[slices.IndexFunc(files, func(f harness.SessionFile) bool { return strings.Contains(w.ReadFile(f.Path), "Count the "+fruit) })]
}

func TestResumeAllFinishesEveryDirectorysTasks(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Patience = 4 * time.Minute
		// The first tool in the shop outlasts the start of the garden's turn, which is last in the queue.
		countFruit(w, `echo start $fruit >> ran.txt; until [ -e ../garden/ran.txt ]; do sleep 0.1; done; echo end $fruit >> ran.txt`)
		apples, pears, plums := stopCounting(t, w, "shop", "apples"), stopCounting(t, w, "shop", "pears"), stopCounting(t, w, "garden", "plums")
		figs, limes := stopCounting(t, w, "gone", "figs"), stopCounting(t, w, "shop", "limes")
		orFail(t, os.RemoveAll(filepath.Join(w.Project, "gone")))
		expectResult(t, w.Valet("cancel", idOf(limes)), 0)
		w.Provider.Recover()

		result := w.Spawn(w.Command("pi-valet", harness.Args("resume", "--all"), harness.Dir(w.Home))).Wait()
		expectResult(t, result, 1, "is gone", "Not finished: "+idOf(figs), "Finished 3 of 4 sessions.\n")
		for fruit, file := range map[string]harness.SessionFile{"apples": apples, "pears": pears, "plums": plums} {
			expectText(t, "the output", result.Stdout, fmt.Sprintf("== %s Count the %s\nSeven %[2]s.\n", idOf(file), fruit))
			expect(t, "user messages", file.UserMessages(), 1)
			awaitWaitEnded(w, file, "succeeded")
		}
		expect(t, "lines of output", strings.Count(result.Stdout, "\n"), 6)
		general := slices.DeleteFunc(slices.Collect(strings.Lines(result.Stderr)), fruitInTask.MatchString)
		expect(t, "the lines that name no session", strings.Join(general, ""),
			"Waiting to finish 4 sessions.\nTools will run unattended, and any dialog will be declined.\nFinished 3 of 4 sessions.\n")
		if shop := w.ReadFile("shop/ran.txt"); shop != "start apples\nend apples\nstart pears\nend pears\n" && shop != "start pears\nend pears\nstart apples\nend apples\n" {
			t.Errorf("the turns in one directory did not run one after another:\n%s", shop)
		}
		expect(t, "the garden's work", w.ReadFile("garden/ran.txt"), "start plums\nend plums\n")

		expectText(t, "what needs the user", statusPart(w, "Needs you"), "Count the figs", "is gone")
		ended := statusPart(w, "Ended in the last day")
		expect(t, "finished turns in the status", len(regexp.MustCompile(`\d resumed, .*\d finished`).FindAllString(ended, -1)), 3)
		expectText(t, "what has ended", ended, "cancelled")
		expect(t, "the JSON", statusJSON(w).Get("[waiting.#.id,ended.#]").Raw, fmt.Sprintf(`[[%q],4]`, idOf(figs)))
	})
}

func TestSeveralSessionsInATerminalAndCtrlC(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	countFruit(w, `echo $fruit >> ran.txt; until [ -e ../go-on ]; do sleep 0.1; done`)
	apples, pears := stopCounting(t, w, "shop", "apples"), stopCounting(t, w, "garden", "pears")
	awaitRow := func(term *harness.Terminal, pattern string) {
		row := regexp.MustCompile(`(?m)^\S+ Count the ` + pattern)
		term.Await("the row "+pattern, func() bool { return row.MatchString(term.Screen()) })
	}
	resumeBoth := func() *harness.Terminal {
		return w.SpawnTerminal(w.Command("pi-valet", harness.Args("resume", idOf(apples), pears.Path)), 100, 50)
	}

	term := resumeBoth()
	awaitRow(term, `apples +resumes .*\d\d:\d\d`)
	awaitRow(term, `pears +resumes .*\d\d:\d\d`)
	term.Await("the hosts to be closed", func() bool { return len(term.Children()) == 0 })
	expect(t, "usage requests", len(ourUsageRequests(w)), 1)
	expect(t, "watched waits", statusJSON(w).Get("waiting.#.watched").Raw, "[true,true]")
	expectResult(t, w.Valet("resume", "--all"), 0, "left to the process that has it")
	term.Press(harness.CtrlC)
	expect(t, "the exit code", term.Wait().Code, 130)
	expectText(t, "the screen", term.Screen(), "Finished 0 of 2 sessions.")
	expect(t, "watched waits after Ctrl-C", statusJSON(w).Get("waiting.#.watched").Raw, "[false,false]")

	w.Provider.Recover()
	checkUsage(t, w)
	term = resumeBoth()
	awaitRow(term, `apples +running bash`)
	awaitRow(term, `pears +running bash`)
	w.WriteFile("go-on", "")
	expect(t, "the exit code", term.Wait().Code, 0)
	expectText(t, "the screen", term.Screen(), "Seven apples.", "Seven pears.", "Finished 2 of 2 sessions.")
	expectAbsent(t, "the screen", term.Screen(), "running bash")
	expect(t, "the tools' work", w.ReadFile("shop/ran.txt")+w.ReadFile("garden/ran.txt"), "apples\npears\n")
}

// checkUsage checks usage from the shell, as a user does who has heard that the quota is back early.
func checkUsage(t *testing.T, w *harness.World) {
	t.Helper()
	expectResult(t, w.Valet("usage"), 0)
}

func TestCancelEndsWaitsFromTheShell(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		closed, background := stopCounting(t, w, ".", "apples"), stopCounting(t, w, ".", "pears")
		expectResult(t, w.Valet("resume", "--background", idOf(background)), 0)
		log := awaitBackgroundWaiter(w, background)
		s := w.Start()
		s.Prompt("Count the plums")
		s.AwaitNotice(limitNotice)
		open := s.File()

		result := w.Valet("cancel", idOf(open))
		expectResult(t, result, 0)
		expectText(t, "the output", result.Stdout, "Cancelled: "+idOf(open))
		s.AwaitNotice("The wait is cancelled")
		expectNoWait := func(file harness.SessionFile) {
			awaitWaitEnded(w, file, "cancelled")
			expectResult(t, w.Valet("cancel", file.Path), 1, "no turn of it is waiting")
		}
		expectNoWait(open)
		awaitNoPromiseInFooter(s)

		result = w.Valet("cancel", "--all")
		expectResult(t, result, 0)
		expect(t, "sessions cancelled", strings.Count(result.Stdout, "Cancelled: "), 2)
		expectNoWait(closed)
		expectNoWait(background)
		awaitWaiterGone(t, w, log)
		expect(t, "the status", statusJSON(w).Get("[waiting.#,ended.#.outcome]").Raw, `[0,["cancelled","cancelled","cancelled"]]`)
		expectResult(t, w.Valet("resume", "--all"), 0, "No closed session is waiting")

		// The open host still saves its work, which OMP stops doing once another process has written to its file.
		w.Provider.Recover()
		s.Prompt("/quota-resume now")
		s.AwaitReply(fake.DefaultText)
		w.Await("the reply to be stored", func() bool { return strings.Contains(w.ReadFile(open.Path), fake.DefaultText) })
		expectText(t, "the status on reopening", quotaStatus(w.Start(harness.Open(closed))), "No turn is waiting")
	})
}

func TestCancelReachesAResumeWhoseSessionIsOpenToo(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopCounting(t, w, ".", "apples")
		waiting := spawnValet(w, "resume", file.Path)
		awaitStderr(waiting, limitNotice)
		s := w.Start(harness.Open(file))
		s.AwaitStatus("resumes")

		expectResult(t, w.Valet("cancel", "--all"), 0)
		expectResult(t, waiting.Wait(), 1, "cancelled")
		awaitWaitEnded(w, file, "cancelled")
		w.Provider.Recover()
		s.Ask("Never mind")
		w.Await("the reply to be stored", func() bool { return strings.Contains(w.ReadFile(file.Path), fake.DefaultText) })
		expectAbsent(t, "the host's notices", fmt.Sprint(s.Notices("")), "carried on in another process")
	})
}

func TestCtrlCStopsARunningTurnAndItsTool(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		// The world fails the test if this tool is left running.
		countFruit(w, `echo $fruit >> ran.txt; sleep 600`)
		apples, pears := stopCounting(t, w, ".", "apples"), stopCounting(t, w, ".", "pears")
		w.Provider.Recover()
		term := w.SpawnTerminal(w.Command("pi-valet", harness.Args("resume", "--all")), 120, 50)
		term.Await("the first tool", func() bool { return w.ReadFile("ran.txt") != "" })
		term.AwaitScreen("resumes when the host or the directory is free")
		term.Press(harness.CtrlC)

		expect(t, "the exit code", term.Wait().Code, 130)
		// Either may have got the directory first.
		ran := strings.TrimSpace(w.ReadFile("ran.txt"))
		waiting, onlyOneRan := map[string]harness.SessionFile{"apples": pears, "pears": apples}[ran]
		if !onlyOneRan {
			t.Fatalf("the tools' work is %q, not that of one", ran)
		}
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "Count the "+ran, "cut off", "pi-valet resume "+idOf(waiting))
	})
}
