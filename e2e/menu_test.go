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

// pick presses the one key of a line in the host's list.
func pick(t *testing.T, term *harness.Terminal, label string) {
	t.Helper()
	var key []string
	term.Await("the choice "+label, func() bool {
		key = regexp.MustCompile(`(\d)\. ` + regexp.QuoteMeta(label)).FindStringSubmatch(term.Screen())
		return key != nil
	})
	term.Press(key[1])
	term.AwaitGone(key[0])
}

func openMenu(term *harness.Terminal) string {
	term.Submit("/valet")
	term.AwaitScreen(". Find a session")
	return term.Screen()
}

// stoppedOnCodex has the default delays, which a choice in the menu must not wait for. Claude has room.
func stoppedOnCodex(t *testing.T, host harness.Host) (*harness.World, *harness.Terminal) {
	t.Helper()
	w := quickWorld(t, host, harness.CodexWebSocket)
	w.QuotaConfig(`{"minResumeDelaySeconds": 600} // mine`)
	w.Provider.SeparateQuotaAt(fake.ClaudeHost)
	w.Provider.ExhaustFor(2 * time.Hour)
	term := w.StartTerminal()
	term.Submit(task)
	term.AwaitScreen("quota: resumes")
	return w, term
}

func TestTheMenuGoesOnWithAnotherSubscription(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		for how, choice := range map[string]string{"once": "Go on with Claude (", "always": "Always go on with Claude"} {
			t.Run(how, func(t *testing.T) {
				t.Parallel()
				w, term := stoppedOnCodex(t, host)
				defaults := hostSettings(w)
				menu := openMenu(term)
				expectText(t, "the menu", menu, "Name: ", "Wait: the stopped turn resumes", "100%", "% used) this once, on claude-opus-", "Finish in the background if I quit")
				expect(t, "it offers the exhausted plan, or the name", strings.Contains(menu, "with Codex") || strings.Contains(menu, "Lock the name"), false)
				pick(t, term, choice)
				term.AwaitScreen(fake.DefaultText)
				term.AwaitScreen("quota: on claude-opus-")

				file := w.SessionFiles()[0]
				awaitWaitEnded(w, file, "succeeded")
				expect(t, "who answered", vendorsThatAnswered(w), "claude")
				expect(t, "user messages", file.UserMessages(), 1)
				expect(t, "the saved defaults", hostSettings(w), defaults)
				settings := w.ReadFile(filepath.Join(w.AgentDir, "quota-auto-continue.json"))
				expectText(t, "the settings", settings, "600", "// mine")
				expect(t, "fallbackModels is saved", strings.Contains(settings, `"anthropic/claude-opus-`), how == "always")
			})
		}
	})
}

func TestTheMenuLeavesOutASubscriptionWithNoRoom(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(2 * time.Hour)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen("quota: resumes")
		term.Await("the notice", func() bool {
			return strings.Contains(strings.Join(strings.Fields(term.Screen()), " "), "/valet can go on")
		})
		expect(t, "it offers Codex", strings.Contains(openMenu(term), "with Codex"), false)
		pick(t, term, "Finish in the background if I quit")
		term.AwaitScreen("If you quit or leave this session")
		expect(t, "it offers that again", strings.Contains(openMenu(term), "if I quit"), false)

		// A menu that was left open neither holds the turn up nor outlasts its wait.
		w.Provider.Recover()
		expectResult(t, w.Valet("usage"), 0)
		term.AwaitScreen(fake.DefaultText)
		term.AwaitGone("Stop waiting")
	})
}

func TestTheMenuOnlyAdvisesWhereASwitchWouldBeSavedAsTheDefault(t *testing.T) {
	t.Parallel()
	w, term := stoppedOnCodex(t, harness.OldPi)
	expectText(t, "the menu", openMenu(term), "has room: select one of its models")
	pick(t, term, "Stop waiting")
	awaitWaitEnded(w, w.SessionFiles()[0], "cancelled")
}

func TestTheMenuSeesToTheNameAndToStrandedTurns(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		stopped := startWaiting(w)
		stranded := stopped.File()
		stopped.Close()
		w.Provider.Recover()

		term := w.StartTerminal()
		term.Submit("Add a CSV export to the report page")
		term.AwaitScreen(fake.DefaultText)
		w.Await("the name", func() bool { return len(w.SessionFiles()) == 2 && strings.Contains(w.SessionFiles()[1].Name(), "CSV") })
		expect(t, "it offers to stop a wait", strings.Contains(openMenu(term), "Stop waiting"), false)
		pick(t, term, "Lock the name")
		term.AwaitScreen("The name is locked")
		expectText(t, "the menu", openMenu(term), "(locked)", "Unlock the name")
		pick(t, term, "Finish 1 stopped turn")
		term.AwaitScreen("Waiting for 1 session in the background")
		awaitWaitEnded(w, stranded, "succeeded")

		openMenu(term)
		pick(t, term, "Type a name")
		term.AwaitScreen(map[bool]string{false: "/name", true: "/rename"}[host.IsOMP()])
		term.Submit("My own name")
		w.Await("the user's name", func() bool { return w.SessionFiles()[1].Name() == "My own name" })
		term.Submit("/valet finnd it")
		term.AwaitScreen(`/valet does not know "finnd"`)
		expect(t, "turns that were answered", len(turns(w, 200)), 2)
	})
}
