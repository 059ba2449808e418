package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

var lastWeek = time.Now().AddDate(0, 0, -7).Truncate(time.Second)

// oldSessions has the host, without pi-valet, write one session, and makes n of it.
func oldSessions(t *testing.T, w *harness.World, n int) []harness.SessionFile {
	t.Helper()
	w.Print(task, harness.Bare())
	first := w.SessionFiles()[0]
	id, content := first.Entries("session")[0].Get("id").Str, w.ReadFile(first.Path)
	for i := 1; i < n; i++ {
		other := fmt.Sprintf("%s%04d", id[:len(id)-4], i)
		w.WriteFile(strings.Replace(first.Path, id, other, 1), strings.ReplaceAll(content, id, other))
	}
	for _, file := range w.SessionFiles() {
		if err := os.Chtimes(file.Path, lastWeek, lastWeek); err != nil {
			t.Fatal(err)
		}
	}
	return w.SessionFiles()
}

func countNamed(files []harness.SessionFile) int {
	return len(slices.DeleteFunc(slices.Clone(files), func(f harness.SessionFile) bool { return f.Name() == "" }))
}

func TestNameGivesAnOldSessionAnAutomaticName(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		file := oldSessions(t, w, 1)[0]
		_, body, _ := strings.Cut(w.ReadFile(file.Path), "\n")

		result := w.Valet("name")
		expectResult(t, result, 0, "Will ask "+host.Model(harness.Claude)+" about 1 session.", "--local", "Named 1 session.")
		expectText(t, "the output", result.Stdout, fake.DefaultTitle)
		request := w.Provider.Requests(fake.Title)[0]
		expect(t, "the model", "anthropic/"+request.Model, host.Model(harness.Claude))
		expectText(t, "the request", request.Texts(fake.User)[0], task)
		expect(t, "sessions", len(w.SessionFiles()), 1)
		expectText(t, "the file", w.ReadFile(file.Path), body)
		if info, err := os.Stat(file.Path); err != nil || !info.ModTime().Equal(lastWeek) {
			t.Errorf("the modification time has changed: %v, %v", info, err)
		}

		picker := w.SpawnTerminal(w.HostCommand(harness.Bare(), harness.Args("--resume")), 120, 40)
		picker.AwaitScreen("Login timeout")
		picker.Close()

		s := w.Start(harness.Open(file))
		expectText(t, "the host's name", s.Name(), fake.DefaultTitle)
		s.Ask("And the logout")
		expectText(t, "the conversation", strings.Join(turns(w, 200)[1].Texts(fake.Assistant), ""), fake.DefaultText)
		w.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text("Fix｜Logout｜Done") })
		s.Prompt("/session-name-refresh")
		s.AwaitName("Logout")
	})
}

func TestNameGoesOnWhereItStopped(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		files := oldSessions(t, w, 14)
		titles := func() int { return len(w.Provider.Requests(fake.Title)) }
		good := fake.Text(fake.DefaultTitle)

		expectResult(t, w.Valet("name"), 1, "14 model requests", "--yes")
		expectResult(t, w.Valet("name", "--dry-run"), 0, "Would name 14 sessions.")
		expectResult(t, w.Valet("name", "--yes", "--model", "anthropic/no-such-model"), 1, "does not know anthropic/no-such-model")
		expect(t, "requests so far", titles(), 0)

		w.Provider.QueueTitles(good, good, fake.Hang(), fake.Hang(), fake.Hang(), fake.Hang())
		term := w.SpawnTerminal(w.Command("pi-valet", harness.Args("name")), 80, 24)
		term.AwaitScreen("Go on? [y/N]")
		term.Submit("y")
		term.AwaitScreen("██░░░░░░░░░░░░░░░░░░ 2 of 14")
		w.AwaitRequests(fake.Title, 6)
		expect(t, "hosts", len(term.Children()), 1)
		term.Press(harness.CtrlC)
		expect(t, "the exit code", term.Wait().Code, 130)
		expect(t, "requests, four at a time", titles(), 6)
		expect(t, "named before Ctrl-C", countNamed(files), 2)

		w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
		expectResult(t, w.Valet("name", "--yes"), 1, "12 left", "is used up")
		expect(t, "named without a quota", countNamed(files), 2)

		w.Provider.Recover()
		before := titles()
		w.Provider.QueueTitles(fake.Text("<think>unclosed"), fake.Text("SKIP"), fake.HTTP(400, `{"error":{"message":"Bad luck"}}`))
		expectResult(t, w.Valet("name", "--yes"), 1, "Named 10 sessions, skipped 1, 1 left", "Bad luck", "no task")
		expect(t, "requests, with one retry", titles()-before, 13)
		expectResult(t, w.Valet("name", "--all"), 0, "Named 2 sessions.")
		expect(t, "named in the end", countNamed(w.SessionFiles()), 14)
	})
}

func TestNameIsCheckedAfterResume(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		w.QuotaConfig(quickQuota)
		file := stopInPrintMode(w)

		result := w.Valet("resume", "--last")
		expectResult(t, result, 0, "Session named")
		expect(t, "the output", result.Stdout, fake.DefaultText+"\n")
		expectText(t, "the name", file.Name(), fake.DefaultTitle)
		expectTitleRequests(t, w, 1)
		expectText(t, "the request", w.Provider.Requests(fake.Title)[0].Texts(fake.User)[0], task, fake.DefaultText)
		expectCleanResume(t, w, file)
	})
}

func TestNameRenewsAStaleName(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		s := w.Start()
		s.Ask(task)
		s.AwaitName(fake.DefaultTitle)
		s.Ask("Now add a cookie banner")
		file := w.SessionFiles()[0]
		renew := func() harness.Result {
			if err := os.Chtimes(file.Path, lastWeek, lastWeek); err != nil {
				t.Fatal(err)
			}
			return w.Valet("name", "--stale")
		}
		expectResult(t, renew(), 0, "it is open")
		s.Close()

		w.Provider.QueueTitles(fake.Text("Feature｜Cookie banner｜Done"), fake.Text("KEEP"))
		expectResult(t, renew(), 0, "Named 1 session.")
		expectText(t, "the request", w.Provider.Requests(fake.Title)[1].Texts(fake.User)[0], "cookie banner", fake.DefaultTitle)
		expectResult(t, renew(), 0, "No session in this directory has a stale name.")

		s = w.Start(harness.Open(file))
		expectText(t, "the host's name", s.Name(), "Feature｜Cookie banner｜Done")
		s.Ask("Make it blue")
		s.Close()
		expectResult(t, renew(), 0, "kept 1 name")
		expectResult(t, renew(), 0, "No session in this directory has a stale name.")
		expectTitleRequests(t, w, 3)

		s = w.Start(harness.Open(file))
		s.Prompt("/session-name-undo")
		s.AwaitName(fake.DefaultTitle)
	})
}
