package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
	"github.com/pi-valet/pi-valet/extension"
)

const reloader = `export default (pi) => pi.registerCommand("reload-now", { handler: (_, ctx) => ctx.reload() });`

// reload does what /reload does in a terminal.
func reload(w *harness.World, s *harness.Session) {
	opened := func() int { return strings.Count(w.Log(), `"method":"Opened"`) }
	before := opened()
	s.Prompt("/reload-now")
	s.Await("the reload", func() bool { return opened() > before })
}

func quotaStatus(s *harness.Session) string {
	s.Prompt("/quota-resume status")
	return s.AwaitNotice("Quota recovery is").Text
}

func TestMovingAboutInMidWait(t *testing.T) {
	// On the stand-in this fork is a rewind, which ends the wait.
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi, harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := w.Start(withNeighbour(w), harness.Extension(w.WriteFile("reloader.ts", reloader)))
		engine := s.Engine()
		s.Ask("Look at the login")
		w.Provider.ExhaustFor(time.Hour)
		s.Prompt(task)
		s.AwaitNotice(limitNotice)
		file := s.File()

		leaveAndReturn := func(what string, leave func()) {
			leave()
			expectText(t, "the status after "+what, quotaStatus(s), "No turn is waiting")
			expectAbsent(t, "the footer after "+what, s.Footer(), "quota:")
			s.Call("switch_session", harness.Fields{"sessionPath": file.Path})
			s.Await("the wait to be back", func() bool { return strings.Contains(quotaStatus(s), "The turn resumes") })
		}
		leaveAndReturn("/new", func() { s.Call("new_session", nil) })
		leaveAndReturn("/fork", func() { forkSession(w, s) })
		reload(w, s)
		w.Provider.Queue(fake.Text("Resumed."))
		recoverEarly(w, s)
		s.AwaitNotice("Quota recovery is")
		s.AwaitReply("Resumed.")
		expect(t, "notices of the limit", len(s.Notices(limitNotice)), 1)

		w.Provider.ExhaustFor(time.Hour)
		s.Prompt("And the logout")
		s.AwaitNotice(limitNotice)
		askNeighbour(s, "neighbour-back", file.Messages("assistant")[0].Get("id").Str)
		awaitWaitEnded(w, file, "moved in the tree")
		expectText(t, "the status after /tree", quotaStatus(s), "No turn is waiting")
		expect(t, "answered turns", len(turns(w, 200)), 2)
		expect(t, "the engine", s.Engine(), engine)
	})
}

func TestMovingAboutInMidRequest(t *testing.T) {
	inEachWorld(t, harness.Claude, func(t *testing.T, w *harness.World) {
		s := w.Start(harness.Extension(w.WriteFile("reloader.ts", reloader)))
		s.Ask(task)
		s.Ask("And the logout")
		name, file := s.AwaitName(fake.DefaultTitle), s.File()
		for _, move := range []func(){
			func() { reload(w, s) },
			func() { forkSession(w, s) },
			func() { s.Call("switch_session", harness.Fields{"sessionPath": file.Path}) },
		} {
			slow := fake.NewGate()
			w.Provider.QueueTitles(fake.Text("Fix｜Overtaken").HeldBy(slow))
			nextTitleRequest(w, func() { s.Prompt("/auto-rename") })
			move()
			nameStatus(s)
			slow.Open()
		}
		expect(t, "the name", s.Name(), name)
		renameTo(w, s, "Still working")
		for _, file := range w.SessionFiles() {
			expectAbsent(t, "a session file", w.ReadFile(file.Path), "Overtaken")
		}
	})
}

// dawdler holds a session's second shutdown, so that the session opened meanwhile is disposed of without one.
const dawdler = `export default (pi) => {
	let shutdowns = 0;
	pi.on("session_shutdown", () => new Promise((done) => setTimeout(done, shutdowns++ === 1 ? 1500 : 0)));
};`

func awaitResponses(s *harness.Session, ids ...string) {
	for _, id := range ids {
		s.AwaitRecord("the response to "+id, func(r gjson.Result) bool { return r.Get("id").Str == id })
	}
}

func TestOverlappingSwitches(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := w.Start()
		quotaStatus(s)
		awaitResponses(s, s.Send("new_session", nil), s.Send("new_session", nil))
		w.Provider.ExhaustFor(time.Hour)
		s.Prompt(task)
		s.AwaitName("Login timeout")
		s.AwaitNotice(limitNotice)
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)

		leases := stateFiles(t, w, "leases/*.json")
		expect(t, "leases", len(leases), 1)
	})
}

func TestOverlappingSwitchesPastAWaitingSession(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w, harness.Extension(w.WriteFile("dawdler.ts", dawdler)))
		waiting := harness.Fields{"sessionPath": s.File().Path}
		s.Call("new_session", nil)
		awaitResponses(s, s.Send("switch_session", waiting), s.Send("new_session", nil))

		expectText(t, "the status", quotaStatus(s), "No turn is waiting")
		expectAbsent(t, "the footer", s.Footer(), "quota:")
	})
}

func TestASecondCopyStandsDownAfterASwitchToo(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		second := filepath.Join(w.Root, "second")
		orFail(t, extension.Write(second))
		s := w.Start(harness.Extension(second))
		s.Call("new_session", nil)
		quotaStatus(s)
		expect(t, "sessions reported", strings.Count(w.Log(), `"method":"Opened"`), 2)
	})
}

func TestTwoHundredSwitchesLeaveNothingBehind(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		engine := s.Engine()
		descriptorsAfter := func(switches int) int {
			for range switches / 2 {
				loadAgain(s)
			}
			quotaStatus(s)
			return countDescriptors(t, s.PID) + countDescriptors(t, engine)
		}
		// A few come and go with the host's connections.
		if before, after := descriptorsAfter(4), descriptorsAfter(200); after > before+5 {
			t.Errorf("descriptors grew from %d to %d", before, after)
		}
		expect(t, "the engine", s.Engine(), engine)
		expect(t, "child processes", len(s.Children()), 1)
		leases := stateFiles(t, w, "leases/*.json")
		expect(t, "leases", len(leases), 1)
		expect(t, "saved waits", len(s.File().Customs("pi-valet-wait")), 1)
	})
}

func countDescriptors(t *testing.T, pid int) int {
	t.Helper()
	if runtime.GOOS != "linux" {
		return strings.Count(runOutside(t, ".", "lsof", "-Ff", "-p", strconv.Itoa(pid)), "\nf")
	}
	open, err := os.ReadDir(filepath.Join("/proc", strconv.Itoa(pid), "fd"))
	orFail(t, err)
	return len(open)
}

func TestATenMegabytePrompt(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		w.QuotaConfig(quickQuota)
		s := w.Start()
		s.Call("set_auto_compaction", harness.Fields{"enabled": false})
		w.Provider.ExhaustFor(time.Hour)
		s.Prompt(task + "\n" + strings.Repeat("2026-01-01 12:00:00 ERROR login: deadline exceeded\n", 200_000))
		s.AwaitNotice(limitNotice)
		s.AwaitName("Login timeout")
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)

		request := w.AwaitRequests(fake.Title, 1)[0]
		expectText(t, "the title request", request.Body, task)
		expect(t, "the title request is small", len(request.Body) < 20_000, true)
		expect(t, "the prompt was sent whole", len(turns(w, 200)[0].Body) > 10_000_000, true)
		expect(t, "user messages", s.File().UserMessages(), 1)
	})
}

func TestEntriesOfANewerReleaseAreLeftAlone(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := w.Start(withNeighbour(w))
		s.Ask(task)
		name := s.AwaitName("Login timeout")
		w.Provider.ExhaustFor(time.Hour)
		s.Prompt("And the logout")
		s.AwaitNotice(limitNotice)
		for _, kind := range []string{"name", "wait", "novelty"} {
			askNeighbour(s, "neighbour-store", `["pi-valet-`+kind+`", {"v": 99, "name": {"shape": "new"}}]`)
		}
		loadAgain(s)
		s.AwaitNotice("Update pi-valet")
		file := s.File()
		ours := func() int { return strings.Count(w.ReadFile(file.Path), `"customType":"pi-valet-`) }
		before := ours()

		w.Provider.Recover()
		s.Ask("Rewrite the billing module")
		expectText(t, "the status", nameStatus(s), name, "newer pi-valet")
		expect(t, "entries of ours", ours(), before)
	})
}

func TestPathsWithSpacesAndCJK(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		odd := filepath.Join(w.Root, "我的 项目 #1 100%")
		installed := filepath.Join(odd, "扩展 包")
		orFail(t, extension.Write(installed))
		orFail(t, os.Symlink(filepath.Join(harness.Checkout(), "bin"), filepath.Join(installed, "bin")))
		w.Project = odd
		w.Env["XDG_CACHE_HOME"] = filepath.Join(odd, "缓 存")
		s := startWaiting(w, harness.Bare(), harness.Extension(installed))
		name := s.AwaitName("Login timeout")
		s.Close()
		listed := gjson.Parse(w.Valet("ls", "--json").Stdout)
		expect(t, "the listing", listed.Get("0.cwd").Str+listed.Get("0.name").Str, odd+name)

		w.Provider.Recover()
		w.Provider.Queue(fake.Bash("pwd > here.txt"))
		w.Env["TMPDIR"] = odd
		expectResult(t, w.Valet("resume", "--last"), 0)
		expect(t, "where the tool ran", w.ReadFile("here.txt"), odd+"\n")
	})
}

func TestTheLogHasEventsButNoConversation(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Pi, harness.Claude)
	w.Provider.Queue(fake.Text("PRIVATE reply"), fake.HTTP(400, `{"error":{"message":"PRIVATE error"}}`))
	w.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text("Fix｜PRIVATE title") })
	s := w.Start(harness.Args("--append-system-prompt", "PRIVATE instructions"))
	s.Ask("Fix the PRIVATE request")
	s.AwaitName("PRIVATE title")
	s.Ask("/PRIVATE-template")
	s.Prompt("/auto-rename PRIVATE hint")
	s.Call("set_session_name", harness.Fields{"name": "PRIVATE name"})
	w.Provider.ExhaustFor(time.Hour)
	s.Prompt("One more PRIVATE request")
	s.AwaitNotice(limitNotice)

	expectText(t, "the log", w.Log(), `"Settled"`, `"Completed"`, `"Renamed"`, `"SetName"`, `"FetchUsage"`, `"auto-rename"`)
	expectAbsent(t, "the log", w.Log(), "PRIVATE", w.Project)
}

func TestRecoveryStandsBackForTheExtensionItReplaces(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.WriteFile(filepath.Join(w.AgentDir, "extensions", "pi-quota-auto-continue", "index.ts"),
			`export default (pi) => pi.registerCommand("quota-resume", { handler: async () => {} });`)
		w.Provider.ExhaustFor(time.Hour)
		s := w.Start()
		s.Ask(task)
		s.AwaitName("Login timeout")
		loadAgain(s)
		nameStatus(s)

		expect(t, "warnings", len(s.Notices("pi-valet leaves quota recovery to it")), 1)
		expect(t, "saved waits", len(s.File().Customs("pi-valet-wait")), 0)
		expect(t, "usage requests", len(ourUsageRequests(w)), 0)
	})
}
