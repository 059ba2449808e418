package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestASuspendedWaiterYieldsToAHostWithoutTheExtension(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		a := startWaiting(w)
		file := a.File()
		a.Pause()
		w.Provider.Recover()
		w.Provider.Queue(fake.Bash(countedTool))
		expectResult(t, w.Print("continue", harness.Bare(), harness.Open(file)), 0)

		a.Continue()
		a.Prompt("/quota-resume check")
		a.AwaitNotice("carried on in another process")
		awaitNoPromiseInFooter(a)
		expect(t, "waits in the status", statusJSON(w).Get("waiting.#").Int(), 0)
		a.Close()
		expectResult(t, w.Valet("resume", file.Path), 1)
		expect(t, "answered turns", len(turns(w, 200)), 2)
		expectWorkShows(t, w, file)
	})
}

// OMP appends to a session as it exits, under the last entry that it knows.
func TestAnIdleSecondOMPHidesNoWork(t *testing.T) {
	withAndWithoutValet(t, func(t *testing.T, options []harness.Option) {
		w := quickWorld(t, harness.OMP, harness.Claude)
		a := startWaiting(w)
		file := a.File()
		b := w.Start(append(options, harness.Open(file))...)
		w.Provider.Queue(fake.Bash(countedTool))
		recoverEarly(w, a)
		a.AwaitReply(fake.DefaultText)
		awaitWaitEnded(w, file, "succeeded")
		a.Close()
		b.Close()

		expect(t, "waits in the status", statusJSON(w).Get("waiting.#").Int(), 0)
		expect(t, "the listed state", listed(w, file).Get("state").Str, "done")
		expectResult(t, w.Valet("resume", file.Path), 1)
		expectWorkShows(t, w, file)
	})
}

func TestANameGivenInASecondOMPOutlastsTheResume(t *testing.T) {
	withAndWithoutValet(t, func(t *testing.T, options []harness.Option) {
		const chosen = "My own name"
		w := quickWorld(t, harness.OMP, harness.Claude)
		a := startWaiting(w)
		a.AwaitName("Login timeout")
		file := a.File()
		b := w.Start(append(options, harness.Open(file))...)
		b.Call("set_session_name", harness.Fields{"name": chosen})
		b.Close()

		w.Provider.Queue(fake.Bash(countedTool))
		recoverEarly(w, a)
		a.AwaitReply(fake.DefaultText)
		awaitWaitEnded(w, file, "succeeded")
		nameStatus(a)
		expect(t, "the name in the host", a.Name(), chosen)
		a.Close()
		expect(t, "the stored name", file.Name(), chosen)
		expectWorkShows(t, w, file)
	})
}

func TestExactlyOneResumesWhenASecondHostHitsTheQuotaToo(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		a := startWaiting(w)
		file := a.File()
		b := w.Start(harness.Open(file))
		b.Prompt("continue")
		b.AwaitNotice(limitNotice)
		expect(t, "the waits", statusJSON(w).Get("waiting.#.watched").Raw, "[true]")

		w.Provider.Queue(fake.Bash(countedTool))
		recoverEarly(w, a)
		a.AwaitNotice("carried on in another process")
		b.Prompt("/quota-resume check")
		b.AwaitReply(fake.DefaultText)
		awaitWaitEnded(w, file, "succeeded")
		expect(t, "answered turns", len(turns(w, 200)), 2)
		awaitNoPromiseInFooter(a)
		b.Close()
		a.Close()
		expectWorkShows(t, w, file)
	})
}

func TestJobsSideBySideEachResumeTheirOwnSession(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
		w.Provider.AnswerTurns(func(r fake.Request) fake.Reply {
			return fake.Text("Result of " + r.Texts(fake.User)[len(r.Texts(fake.User))-1])
		})
		// Each resume starts once both hosts have failed, which is when the newest session may be the other's.
		var script strings.Builder
		for _, job := range []string{"apples", "pears"} {
			fmt.Fprintf(&script, "(%s || { echo yes > %[2]s.failed; until [ -e go-on ]; do sleep 0.1; done; pi-valet resume --last; }; echo exit $?) > %[2]s.out &\n",
				shellWords(w.HostCommand(harness.Args("-p", "Count the "+job))), job)
		}
		jobs := w.Spawn(inShell(w, script.String()+"wait"))
		jobs.Await("both hosts to fail", func() bool { return w.ReadFile("apples.failed") != "" && w.ReadFile("pears.failed") != "" })
		w.Provider.Recover()

		stranger := w.Valet("resume", "--last")
		expectResult(t, stranger, 1, "cannot be told", idOf(w.SessionFiles()[0]), idOf(w.SessionFiles()[1]))
		w.WriteFile("go-on", "")
		jobs.Wait()
		for _, job := range []string{"apples", "pears"} {
			expectText(t, "the output of the job", w.ReadFile(job+".out"), "Count the "+job+"\nexit 0\n")
		}
		expect(t, "answered turns", len(turns(w, 200)), 2)
	})
}

func TestATurnStillWaitsIfResumesTerminalClosesBeforeAnyOutput(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		w.Provider.Queue(fake.Text("Never seen.").HeldBy(fake.NewGate()))
		term := w.SpawnTerminal(w.Command("pi-valet", harness.Args("resume", file.Path)), 120, 30)
		term.Await("the retry", func() bool { return len(turns(w, 200)) == 1 })
		term.Close()

		expect(t, "the listing", listed(w, file).Get("[state,open]").Raw, `["quota",false]`)
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "pi-valet resume "+idOf(file))
		result := w.Valet("resume", "--last")
		expectResult(t, result, 0)
		expect(t, "the output", result.Stdout, fake.DefaultText+"\n")
		expectCleanResume(t, w, file)
	})
}

func TestResumeOutlastsAHostThatFailsToStartOnce(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	file := stopInPrintMode(w)
	beforeEachStart(t, w, `echo >> starts; [ $(wc -l < starts) -ne 2 ] || { echo "being upgraded" >&2; exit 1; }`)

	result := w.Valet("resume", file.Path)
	expectResult(t, result, 0, "will be tried again later", "being upgraded")
	expect(t, "the output", result.Stdout, fake.DefaultText+"\n")
	expectCleanResume(t, w, file)
}

// stateFiles returns the files in pi-valet's state directory that match a pattern.
func stateFiles(t *testing.T, w *harness.World, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(w.Home, ".local/state/pi-valet", pattern))
	orFail(t, err)
	return paths
}

func TestAKilledWaiterIsClosedThoughItsProcessIDIsReused(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		w.Await("the wait to be shared", func() bool { return statusJSON(w).Get("waiting.0.watched").Bool() })
		s.Kill()
		w.Await("the session to be closed", func() bool { return !statusJSON(w).Get("waiting.0.open").Bool() })

		// The id passes to this test's own process, which is alive.
		rewritten := 0
		for _, path := range append(stateFiles(t, w, "waits/*"), stateFiles(t, w, "leases/*")...) {
			if old := w.ReadFile(path); strings.Contains(old, `"pid":`) {
				w.WriteFile(path, regexp.MustCompile(`"pid": ?\d+`).ReplaceAllString(old, fmt.Sprint(`"pid":`, os.Getpid())))
				rewritten++
			}
		}
		if rewritten == 0 {
			t.Fatal("the killed host has left nothing that names its process")
		}
		expect(t, "the wait", statusJSON(w).Get("waiting.0.[open,watched]").Raw, "[false,false]")
	})
}

func TestAHostOpensOnceAfterTheClockIsSetBack(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		expectResult(t, w.Valet("resume", file.Path), 0)
		// To the next process, all that resume wrote is in the future.
		later := time.Now().Add(time.Hour)
		for _, path := range append(stateFiles(t, w, "*/*"), file.Path) {
			orFail(t, os.Chtimes(path, later, later))
		}
		s := w.Start(harness.Open(file))
		s.Ask("What did you do?")
		s.Ask("And then?")
		s.Close()
		expect(t, "user messages", file.UserMessages(), 3)
		if reloads := len(file.Customs("pi-valet-takeover")); reloads > 1 {
			t.Errorf("the session was read again %d times", reloads)
		}
	})
}
