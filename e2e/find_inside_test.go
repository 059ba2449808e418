package e2e

import (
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

const (
	altS, ctrlO = "\x1bs", "\x0f"
	oldTask     = "Repair the arm build of the tokenizer"
	oldReply    = "The linker needed libatomic."
	draft       = "my unsent draft:"
)

// earlierSession has the world's host finish a turn in a directory.
func earlierSession(w *harness.World, dir string) harness.SessionFile {
	w.WriteFile(filepath.Join(dir, "README"), "")
	w.Provider.Queue(fake.Text(oldReply))
	s := w.Start(harness.Dir(dir))
	s.Ask(oldTask)
	defer s.Close()
	return s.File()
}

func findOldSession(term *harness.Terminal) {
	term.Press(altS)
	term.AwaitScreen("^o mention")
	term.Type("libatomic")
	term.AwaitScreen("Match: ")
}

// expectToBeIn shows by one more message which session the host has.
func expectToBeIn(t *testing.T, w *harness.World, term *harness.Terminal, file harness.SessionFile) {
	term.AwaitGone("^o mention")
	term.AwaitScreen(oldReply)
	term.AwaitScreen(draft)
	term.Submit("is sent now")
	w.Await("the draft in the other session", func() bool { return strings.Contains(w.ReadFile(file.Path), draft+"is sent now") })
	term.AwaitScreen(fake.DefaultText)
	if screen := term.Screen(); strings.Contains(screen, "Warning: \"") || strings.Contains(screen, "met an error") {
		t.Errorf("the switch has left a warning:\n%s", screen)
	}
}

func TestThePickerRunsInsideAHostWhileItsAgentWorks(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi, harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w, gate := quickWorld(t, host, harness.Claude), fake.NewGate()
		old := earlierSession(w, w.Project)
		w.Provider.Queue(fake.Bash("touch worked").HeldBy(gate), fake.Hang())
		term := w.StartTerminal()
		term.Submit(task)
		w.AwaitRequests(fake.Turn, 2)
		term.Type(draft)

		term.Press(altS)
		term.AwaitScreen("all 1/1")
		gate.Open()
		w.AwaitRequests(fake.Turn, 3)
		expect(t, "the agent has drawn over the picker", strings.Contains(term.Screen(), "touch worked"), false)
		term.Press(harness.Escape)
		term.AwaitScreen("touch worked")
		term.AwaitScreen(task)
		term.AwaitScreen(draft)

		findOldSession(term)
		term.Press(harness.Enter)
		term.AwaitScreen("aborts any turn")
		pick(t, term, "Stay here")
		expect(t, "the turn was aborted", strings.Contains(w.ReadFile(w.SessionFiles()[1].Path), "aborted"), false)
		findOldSession(term)
		term.Press(harness.Enter)
		pick(t, term, "Switch all the same")
		expectToBeIn(t, w, term, old)
	})
}

func TestThePickerSwitchesToAnotherDirectory(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		dir := filepath.Join(w.Root, "other project")
		old := earlierSession(w, dir)
		term := w.StartTerminal()
		term.Type(draft)
		findOldSession(term)
		term.Press(harness.Enter)
		w.Provider.Queue(fake.Bash("echo here > where"))
		expectToBeIn(t, w, term, old)
		w.Await("a tool in that directory", func() bool { return w.ReadFile(filepath.Join(dir, "where")) != "" })
	})
}

func TestTheOtherHostsSessionIsMentionedAndNeverSwitchedTo(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		other := currentHosts[1-slices.Index(currentHosts, host)]
		w := quickWorld(t, other, harness.Claude)
		old := earlierSession(w, w.Project)
		before, id := w.ReadFile(old.Path), old.Entries("session")[0].Get("id").Str[:13]
		w.AddHost(host)
		w.Host = host
		term := w.StartTerminal()
		term.Submit("/valet find libatomic")
		term.AwaitScreen("Match: ")
		term.Press(harness.Enter)
		term.AwaitScreen("`pi-valet open " + id + "`")

		term.Type(draft)
		findOldSession(term)
		term.Press(ctrlO)
		term.AwaitScreen(draft + ` the session "`)
		term.AwaitScreen("(`pi-valet show " + id + "`)")
		term.Close()
		expect(t, "the other host's file", w.ReadFile(old.Path), before)
	})
}

func TestSwitchingAsksBeforeItLeavesAWaitOrSharesASession(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Start(harness.Open(earlierSession(w, w.Project)))
		w.Provider.ExhaustFor(time.Hour)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen("quota: resumes")
		findOldSession(term)
		term.Press(harness.Enter)
		term.AwaitScreen("Stay here")
		expectText(t, "the question", term.Screen(), "is open elsewhere", "will not resume while its session is closed")
		term.Press(harness.Down + harness.Up + harness.Enter)
		term.AwaitGone("Stay here")
		w.Provider.Recover()
		expectResult(t, w.Valet("usage"), 0)
		term.AwaitScreen(fake.DefaultText)
	})
}

func TestSwitchingLosesNothingThatWasTypedOrStarted(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		earlierSession(w, filepath.Join(w.Root, "elsewhere"))
		term := w.StartTerminal()
		term.Submit("!touch started; until [ -e stop ]; do sleep 0.1; done; echo ended-$((6*7))")
		w.Await("the command", func() bool { _, err := os.Stat(filepath.Join(w.Project, "started")); return err == nil })
		findOldSession(term)
		term.Press(harness.Enter)
		pick(t, term, "Stay here")
		w.WriteFile("stop", "")
		term.AwaitScreen("ended-42")

		w.Provider.Queue(fake.Hang())
		term.Submit(task)
		w.AwaitRequests(fake.Turn, 2)
		followUp, _ := followUpKey(host)
		term.Type("a queued prompt")
		term.Press(followUp)
		term.Await("the host's queue", func() bool {
			return regexp.MustCompile(`(?i)follow-up|after yield|queued \(`).MatchString(term.Screen())
		})
		findOldSession(term)
		term.Press(harness.Enter)
		pick(t, term, "Switch all the same")
		term.AwaitGone(task)
		term.AwaitScreen("a queued prompt")
		expect(t, "turns", len(w.Provider.Requests(fake.Turn)), 2)
	})
}

func TestASecondEnterDoesNotApproveWhatThePickerHid(t *testing.T) {
	t.Parallel()
	w, gate := quickWorld(t, harness.OMP, harness.Claude), fake.NewGate()
	earlierSession(w, w.Project)
	w.Provider.Queue(fake.Bash("echo ran > ran.txt").HeldBy(gate))
	term := w.StartTerminal(harness.Args("--approval-mode", "always-ask"))
	term.Submit(task)
	w.AwaitRequests(fake.Turn, 2)
	findOldSession(term)
	gate.Open()
	w.Await("the call", func() bool {
		return slices.ContainsFunc(w.SessionFiles(), func(f harness.SessionFile) bool { return strings.Contains(w.ReadFile(f.Path), "ran.txt") })
	})
	term.Press(harness.Enter)
	term.AwaitScreen("Approve")
	term.Press(harness.Enter)
	time.Sleep(2 * time.Second)
	expect(t, "the tool's work", w.ReadFile("ran.txt"), "")
	term.Press(harness.Enter)
	w.Await("the approved tool", func() bool { return w.ReadFile("ran.txt") != "" })
}

// lightScreen imitates OMP 19.2, whose widgets are built late and get no terminal. SUSPEND is what they get in its place.
const lightScreen = `export default (pi) => pi.on("session_start", (_, ctx) => {
	const { ui } = pi.pi.AgentRegistry.global().list()[0].session.extensionRunner.createCommandContext();
	const { setWidget } = ui;
	ui.setWidget = (key, factory) => setWidget(key, factory && ((tui) => {
		const suspend = async (work) => { tui.stop(); try { return await work(); } finally { tui.start(); tui.requestRender(true); } };
		setTimeout(() => factory({ requestRender() {}, SUSPEND }), 50);
		return { render: () => [], invalidate() {} };
	}));
});`

func TestFindingWhereWidgetsGetNoTerminal(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, suspend string) (*harness.World, *harness.Terminal, harness.SessionFile) {
		t.Parallel()
		w := quickWorld(t, harness.StandIn, harness.Claude)
		old := earlierSession(w, w.Project)
		return w, w.StartTerminal(harness.Extension(w.WriteFile("light.ts", strings.Replace(lightScreen, "SUSPEND", suspend, 1)))), old
	}
	t.Run("the host suspends itself", func(t *testing.T) {
		w, term, old := start(t, "suspend")
		term.Type(draft)
		findOldSession(term)
		term.Press(harness.Enter)
		expectToBeIn(t, w, term, old)
	})
	t.Run("the host's list stands in", func(t *testing.T) {
		w, term, old := start(t, "")
		term.Submit("/valet find nothingatall")
		term.AwaitScreen("No other session was found")
		term.Submit("/valet find libatomic")
		term.AwaitScreen("The best matches")
		term.Press("1")
		pick(t, term, "Mention it")
		term.AwaitScreen("pi-valet show ")
		term.Press(harness.CtrlU)
		term.AwaitGone("pi-valet show ")
		term.Type(draft)
		term.Press(altS)
		term.AwaitScreen("The latest sessions")
		term.Press("1")
		pick(t, term, "Switch to it")
		expectToBeIn(t, w, term, old)
	})
}

// followsThePrompt is a model that searches, reads and answers with the commands that it was given.
func followsThePrompt(r fake.Request) fake.Reply {
	prompt, results := strings.Join(r.Texts(fake.User), "\n"), r.Texts(fake.ToolResult)
	command := func(word string) string {
		return regexp.MustCompile("`([^`]* " + word + " [^`]*)`").FindStringSubmatch(prompt)[1]
	}
	switch len(results) {
	case 0:
		return fake.Bash(strings.Replace(command("search"), "WORDS", "arm build", 1))
	case 1:
		id := regexp.MustCompile(`[0-9a-f]{8}[0-9a-f-]*`).FindString(results[0])
		return fake.Bash(strings.NewReplacer("ID", id, "WORDS", "linker").Replace(command("show")))
	}
	return fake.Text("Found it.")
}

func TestTheAgentIsAskedToSearch(t *testing.T) {
	const question = "how did we fix the arm build last month?"
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		earlierSession(w, w.Project)
		w.Provider.AnswerTurns(followsThePrompt)
		s := w.Start()
		s.Prompt("/valet ask " + question)
		s.AwaitReply("Found it.")
		s.AwaitName("arm build")

		asked := w.Provider.Requests(fake.Turn)[1:]
		expect(t, "the first request has another session's text", strings.Contains(asked[0].Body, "tokenizer"), false)
		results := asked[len(asked)-1].Texts(fake.ToolResult)
		expectText(t, "the search", results[0], "tokenizer")
		expect(t, "the search found its own session", strings.Contains(results[0], "how did we"), false)
		expectText(t, "what the agent read", results[1], oldReply)
		expect(t, "user messages", s.File().UserMessages(), 1)

		shown := w.Valet("show", s.File().Path).Stdout
		expectText(t, "show", shown, question)
		expect(t, "our instructions pass for the user's words", strings.Contains(shown, "three times"), false)

		// With a line in AGENTS.md, nothing names the session but the environment.
		w.Provider.Queue(fake.Bash("pi-valet search --brief arm build > found"), fake.Text("Again."))
		s.Prompt("Look again")
		s.AwaitReply("Again.")
		expectText(t, "the second search", w.ReadFile("found"), "tokenizer")
		expect(t, "that found its own session", strings.Contains(w.ReadFile("found"), "how did we"), false)
	})
}

func TestAQuestionIsNotSentWhereItWouldDoHarmOrNoGood(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		limited := w.Start(harness.Args("--tools", "read,grep"))
		limited.Prompt("/valet ask where is it?")
		limited.AwaitNotice("cannot run commands")
		expect(t, "turns", len(w.Provider.Requests(fake.Turn)), 0)

		s := startWaiting(w)
		s.Prompt("/valet ask where is it?")
		s.AwaitNotice("would end the wait")
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)
		expectCleanResume(t, w, s.File())

		gate := fake.NewGate()
		w.Provider.Queue(fake.Bash("true").HeldBy(gate), fake.Text("First."), fake.Text("Second."))
		s.Prompt("One more thing")
		w.Await("the run", func() bool { return s.State().Get("isStreaming").Bool() })
		s.Prompt("/valet ask where is it?")
		w.Await("the question", func() bool { return strings.Contains(w.Log(), "SendPrompt") })
		gate.Open()
		s.AwaitReply("Second.")
		answered := turns(w, 200)
		expect(t, "the question cut into the turn", strings.Contains(answered[len(answered)-2].Body, "where is it?"), false)
		expectText(t, "the next turn", answered[len(answered)-1].Body, "where is it?")
	})
}

func TestAQuestionWaitsForACompaction(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	w.WriteFile(filepath.Join(w.AgentDir, "settings.json"), `{"compaction": {"keepRecentTokens": 1}}`)
	s, gate := w.Start(), fake.NewGate()
	s.Ask(task)
	s.Ask("And the logout")
	w.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text("A summary.").HeldBy(gate) })
	s.Send("compact", nil)
	w.Await("the compaction", func() bool { return s.State().Get("isCompacting").Bool() })
	s.Prompt("/valet ask where is it?")
	w.Await("the question", func() bool { return strings.Contains(w.Log(), "SendPrompt") })
	gate.Open()
	expectText(t, "the next turn", w.AwaitRequests(fake.Turn, 3)[2].Body, "where is it?")
}
