package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// adviser adds a rule to the system prompt, and to each prompt either a standing reminder or, once, its mail.
const adviser = `import { existsSync, rmSync } from "node:fs";
export default (pi) => pi.on("before_agent_start", ({ systemPrompt }) => {
	const content = existsSync("mail") ? "You have mail." : "Mind the style guide.";
	rmSync("mail", { force: true });
	return {
		systemPrompt: Array.isArray(systemPrompt) ? [...systemPrompt, "Never push."] : systemPrompt + "\nNever push.",
		message: { customType: "advice", content, display: false },
	};
});`

func TestARetryHasOtherExtensionsRulesButNotTheirMessages(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w, harness.Extension(w.WriteFile("adviser.ts", adviser))).Reopen()
		w.WriteFile("mail", "")
		w.Provider.Recover()
		w.Provider.Queue(fake.Bash("true"))
		s.Prompt("/quota-resume now")
		s.AwaitReply(fake.DefaultText)

		for _, request := range turns(w, 200) {
			expectText(t, "the request", request.System+request.Body, "Never push.")
			expectAbsent(t, "the request", request.Body, "You have mail.")
		}
		expect(t, "custom messages, all from the first prompt", s.File().CustomMessages(), 1)
		s.Ask("Anything new?")
		s.Ask("And now?")
		expect(t, "deliveries of the mail", strings.Count(w.ReadFile(s.File().Path), "You have mail."), 1)
	})
}

func TestARetryWaitsForASummary(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		slow := w.WriteFile("slow.ts", `import { existsSync } from "node:fs";
			export default (pi) => pi.on("session_before_compact", async (_, ctx) => {
				ctx.ui.notify("compacting", "info");
				while (!existsSync("go-on")) await new Promise((done) => setTimeout(done, 20));
			});`)
		s := w.Start(harness.Extension(slow))
		s.Ask("Look at the login")
		w.Provider.ExhaustFor(time.Hour)
		s.Prompt(task)
		s.AwaitNotice(limitNotice)
		s.Send("compact", nil)
		s.AwaitNotice("compacting")
		w.Provider.Queue(fake.Text("Resumed."))
		recoverEarly(w, s)
		s.AwaitStatus("resumes when idle")
		expect(t, "answered turns", len(turns(w, 200)), 1)

		w.WriteFile("go-on", "")
		s.AwaitReply("Resumed.")
		expectText(t, "the retry", turns(w, 200)[1].Body, "A summary from the fake provider.")
	})
}

func TestEscapeDuringTheHostsOwnRetriesStartsNoWait(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.WriteFile(filepath.Join(w.AgentDir, "settings.json"), `{"retry": {"baseDelayMs": 50000}}`)
		if config := filepath.Join(w.AgentDir, "config.yml"); host.IsOMP() {
			w.WriteFile(config, strings.Replace(w.ReadFile(config), "maxDelayMs: 500", "maxDelayMs: 500000", 1))
		}
		w.Provider.ExhaustFor(4 * time.Minute)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen("Retrying")
		if host == harness.Pi {
			// As a terminal with the Kitty protocol sends it, with NumLock on.
			term.Press("\x1b[27;129u")
		} else {
			term.Press(harness.Escape)
		}
		term.AwaitScreen("You stopped the host's retry")
		awaitWaitEnded(w, w.SessionFiles()[0], "aborted")
	})
}

func TestAWaitYieldsToWorkDoneInAnotherProcess(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		owner := startWaiting(w)
		file := owner.File()
		w.Provider.Recover()
		expectResult(t, w.Print("Forget the login", harness.Open(file)), 0)
		stored := w.ReadFile(file.Path)

		owner.Prompt("/quota-resume check")
		owner.AwaitNotice("carried on in another process")
		expectText(t, "the status", quotaStatus(owner), "No turn is waiting")
		expect(t, "the session", w.ReadFile(file.Path), stored)
	})
}
