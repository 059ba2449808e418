package e2e

import (
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const nameEveryRun = `{"nameFormat": "{topic}", "checkEveryTurns": 1}`

// forkSession branches off before the last user message, into a new session.
func forkSession(w *harness.World, s *harness.Session) {
	requests := s.File().Messages("user")
	command := map[string]string{"pi": "fork", "omp": "branch"}[w.Host.Command()]
	s.Call(command, harness.Fields{"entryId": requests[len(requests)-1].Get("id").Str})
}

func TestNamingLeavesAChosenNameAlone(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		w.NamingConfig(nameEveryRun)
		s := w.Start(withNeighbour(w))

		// The user names the session while the model is still thinking.
		slow := fake.NewGate()
		w.Provider.QueueTitles(fake.Text("Fix｜Login too late").HeldBy(slow))
		nextTitleRequest(w, func() { s.Ask("Fix the login timeout") })
		s.Call("set_session_name", harness.Fields{"name": "Mine"})
		slow.Open()
		expectNameStays(t, w, s, "Mine")
		s.Call("compact", nil)
		expectNameStays(t, w, s, "Mine")
		loadAgain(s)
		expectNameStays(t, w, s, "Mine")
		forkSession(w, s)
		expectNameStays(t, w, s, "Mine")
		expectTitleRequests(t, w, 1)

		// Unlocking asks nothing by itself, and lasts.
		s.Prompt("/session-name-unlock")
		s.AwaitNotice("unlocked")
		loadAgain(s)
		expectText(t, "the status", nameStatus(s), "Name: Mine", "Unlocked")
		expectTitleRequests(t, w, 1)
		s.Ask("Back to the login")
		s.AwaitName("Login timeout")

		// A restored name is the user's, also on a fork from before the undo.
		s.Prompt("/session-name-undo")
		s.AwaitNotice("Restored and locked: Mine")
		forkSession(w, s)
		if w.Host.IsOMP() {
			// Pi's forks take the name that the session had at that point; OMP's take the present one.
			expectNameStays(t, w, s, "Mine")
		}

		renameTo(w, s, "Login regenerated")
		askNeighbour(s, "neighbour-name", "The neighbour's")
		expectNameStays(t, w, s, "The neighbour's")
		expectText(t, "the status", nameStatus(s), "you chose this name", "History", "Login regenerated")

		// Choosing the very name that is automatic makes it the user's too.
		renameTo(w, s, "Login as before")
		s.Call("set_session_name", harness.Fields{"name": "Login as before"})
		expectNameStays(t, w, s, "Login as before")
		s.KillEngine()
		s.Engine()
		expectNameStays(t, w, s, "Login as before")

		renameTo(w, s, "Automatic login again")
		s.Ask("And the session cookie")
		s.AwaitName("Login timeout")
		s.Ask("A request to fork from")
		nameStatus(s)
		s.Prompt("/session-name-lock")
		s.AwaitNotice("The name is locked. /session-name-unlock frees it.")
		// The fork has the name, but not the entry that locked it.
		forkSession(w, s)
		expectNameStays(t, w, s, "Login timeout")
		s = s.Reopen()
		expectNameStays(t, w, s, "Login timeout")
	})
}

func TestNamingAdoptsAutomaticNames(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		s := w.Start(withNeighbour(w))
		// earlier leaves a session as another namer would have, with pi-valet's naming off.
		earlier := func(command, name, entry string) {
			w.NamingConfig(`{"enabled": false}`)
			s.Call("new_session", nil)
			s.Ask("Fix the login timeout")
			askNeighbour(s, command, name)
			askNeighbour(s, "neighbour-store", entry)
			expectText(t, "the status", nameStatus(s), `"enabled" is false`)
			w.NamingConfig(nameEveryRun)
			loadAgain(s)
		}
		adopted := func() {
			s.Ask("Carry on")
			s.AwaitName("Login timeout")
		}

		earlier("neighbour-name", "Locked before", `["pi-session-namer", {"autoName": "Locked before", "manualLock": true}]`)
		expectNameStays(t, w, s, "Locked before")
		earlier("neighbour-name", "Typed later", `["pi-auto-name", {"name": "old title"}]`)
		expectNameStays(t, w, s, "Typed later")
		expectTitleRequests(t, w, 0)

		earlier("neighbour-name", "0310｜Fix｜Old", `["pi-session-namer", {"autoName": "0310｜Fix｜Old", "manualLock": false}]`)
		adopted()
		earlier("neighbour-name", "old title", `["pi-auto-name", {"whatever": "old title"}]`)
		adopted()
		if w.Host.IsOMP() {
			earlier("neighbour-title", "Titled by the host", `["unrelated", {}]`)
			adopted()
		}
	})
}

func TestNamingOnlyTheNewestRequestCounts(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		w.NamingConfig(`{"nameFormat": "{topic}"}`)
		s := w.Start(withNeighbour(w))
		s.Prompt("/auto-rename")
		if notice := s.AwaitNotice("no task to name"); notice.Level != "warning" {
			t.Errorf("an empty session gave %v", notice)
		}
		s.Ask("Fix the login timeout")
		s.AwaitName("Login timeout")
		overtake := func(how func()) {
			slow := fake.NewGate()
			w.Provider.QueueTitles(fake.Text("Fix｜Overtaken login").HeldBy(slow))
			nextTitleRequest(w, func() { s.Prompt("/auto-rename") })
			how()
			nameStatus(s)
			slow.Open()
		}

		// A request is served while the agent works, and without the reply that is still streaming.
		working := fake.NewGate()
		w.Provider.Queue(fake.Text("UNFINISHED").StalledBy(working))
		s.Prompt("Now the logout")
		w.AwaitRequests(fake.Turn, 2)
		overtake(func() {
			w.Provider.QueueTitles(fake.Text("Fix｜Cookie handling"))
			request := nextTitleRequest(w, func() { s.Prompt("/auto-rename stress the cookies") })
			expectText(t, "the request", request.Texts(fake.User)[0], "Fix the login timeout", "Now the logout", "stress the cookies")
			expectAbsent(t, "the request", request.Body, "UNFINISHED", "KEEP", "SKIP")
			s.AwaitNotice("Session named: Cookie handling")
		})
		working.Open()
		s.AwaitReply("UNFINISHED")

		file := s.File()
		overtake(func() { askNeighbour(s, "neighbour-back", file.Messages("assistant")[0].Get("id").Str) })
		// The name was set on the branch that was left, and is still automatic.
		expectText(t, "the status", nameStatus(s), "Name: Cookie handling", "Unlocked")
		expectAbsent(t, "the request", renameTo(w, s, "First login branch").Body, "Now the logout")

		overtake(func() { s.Call("new_session", nil) })
		s.Ask("Fix the login timeout")
		s.AwaitName("Login timeout")
		expectAbsent(t, "a session file", w.ReadFile(file.Path)+w.ReadFile(s.File().Path), "Overtaken")
	})
}

func TestNamingStandsBackForAReplacedNamer(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		other := w.WriteFile(filepath.Join(w.Root, "pi-session-namer", "index.ts"), `export default (pi) =>
			pi.registerCommand("session-name-refresh", { handler: async (_, ctx) => ctx.ui.notify("the other namer", "info") });`)
		s := w.Start(harness.Extension(other))
		s.Ask("Fix the login timeout")
		expectText(t, "the status", nameStatus(s), "none yet", "pi-session-namer is loaded")
		s.Prompt("/session-name-refresh")
		s.AwaitNotice("the other namer")
		s.Call("new_session", nil)
		nameStatus(s)
		expectTitleRequests(t, w, 0)
		if warnings := s.Notices("Remove it"); len(warnings) != 1 {
			t.Errorf("the warnings were %v, want one", warnings)
		}
	})
}

// Pi's picker writes the name to the file, and does not tell the running session.
func TestNamingLeavesANameFromPisPickerAlone(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi}, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Codex)
		w.NamingConfig(`{"checkEveryTurns": 1}`)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen("Session named")
		file := w.SessionFiles()[0]
		renameInPicker := func(name string) {
			term.Submit("/resume")
			term.AwaitScreen("› ")
			term.Press("\x12")
			term.AwaitScreen("Rename Session")
			term.Press("\x05" + harness.CtrlU)
			term.Submit(name)
			w.Await("the name to be written", func() bool { return file.Name() == name })
			term.AwaitScreen("Resume Session")
			term.Press(harness.Escape)
			term.AwaitGone("Resume Session")
		}

		renameInPicker("Chosen in the picker")
		w.Provider.QueueTitles(fake.Text("Fix｜Logout too"))
		term.Submit("Now the logout")
		term.AwaitScreen("• Chosen in the picker")
		expectAbsent(t, "the session", w.ReadFile(file.Path), "Logout too")

		renameInPicker("Chosen before a reload")
		term.Submit("/reload")
		term.AwaitScreen("• Chosen before a reload")
	})
}
