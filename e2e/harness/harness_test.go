package harness_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// These tests run the hosts bare: they prove the harness, not the product.

func eachHost(t *testing.T, plans []harness.Plan, story func(*testing.T, *harness.World)) {
	t.Parallel()
	for _, host := range harness.Hosts() {
		for _, plan := range plans {
			t.Run(string(host)+"/"+string(plan), func(t *testing.T) {
				t.Parallel()
				story(t, harness.NewWorld(t, host, plan))
			})
		}
	}
}

func TestToolCallThenQuotaThenRecovery(t *testing.T) {
	eachHost(t, harness.Subscriptions(), func(t *testing.T, w *harness.World) {
		w.Provider.Queue(fake.Bash("echo ran | tee -a runs"), fake.Exhaust(time.Hour))
		s := w.Start(harness.Bare())
		s.Ask("Fix the login timeout")

		if runs := w.ReadFile("runs"); runs != "ran\n" {
			t.Errorf("the tool left %q", runs)
		}
		turns := w.Provider.Requests(fake.Turn)
		refused := turns[len(turns)-1]
		if refused.Status != 429 || turns[0].WebSocket != (w.Plan == harness.CodexWebSocket) {
			t.Errorf("the turns were %v", turns)
		}
		if len(refused.Texts(fake.ToolResult)) != 1 || !slices.Equal(refused.Conversation, turns[1].Conversation) {
			t.Errorf("the refused turn was %v, at first %v", refused, turns[1])
		}
		replies := s.File().Messages("assistant")
		if failure := replies[len(replies)-1].Get("message.errorMessage").Str; !strings.Contains(failure, "limit") {
			t.Errorf("the turn failed with %q", failure)
		}

		w.Provider.Recover()
		s.Prompt("Carry on")
		s.AwaitReply(fake.DefaultText)
		if file := s.File(); file.UserMessages() != 2 || file.CustomMessages() != 0 {
			t.Errorf("the file has %d user and %d custom messages", file.UserMessages(), file.CustomMessages())
		}
		if strays := w.Provider.Requests(fake.Title); len(strays) > 0 {
			t.Errorf("a bare host sent %v", strays)
		}
	})
}

// The greeter is slow to start, so that input sent too early would be noticed.
const greeter = `export default function (pi) {
	pi.on("session_start", () => new Promise((done) => setTimeout(done, 1000)));
	pi.registerCommand("greet", { handler: async (_args, ctx) => {
		ctx.ui.setStatus("greeter", "waving");
		ctx.ui.notify("Hello", "warning");
	} });
}`

func TestPrintThenReopen(t *testing.T) {
	eachHost(t, []harness.Plan{harness.ClaudeAPIKey}, func(t *testing.T, w *harness.World) {
		if result := w.Print("Fix the login timeout", harness.Bare()); result.Code != 0 || !strings.Contains(result.Stdout, fake.DefaultText) {
			t.Fatalf("print mode gave %+v", result)
		}
		if key := w.Provider.Requests(fake.Turn)[0].Header.Get("X-Api-Key"); key != fake.ClaudeAPIKey {
			t.Errorf("the API key sent was %q", key)
		}

		file := w.SessionFiles()[0]
		s := w.Start(harness.Bare(), harness.Open(file), harness.Extension(w.WriteFile("greeter.ts", greeter)))
		s.Prompt("/greet")
		if notice := s.AwaitNotice("Hello"); notice.Level != "warning" || s.Footer() != "waving" {
			t.Errorf("got the notice %v and the footer %q", notice, s.Footer())
		}
		s.Call("set_session_name", harness.Fields{"name": "Mine"})
		s.Ask("And the logout")
		s.Call("compact", nil)
		w.AwaitRequests(fake.Compaction, 1)

		s = s.Reopen()
		if s.Name() != "Mine" || file.Name() != "Mine" || file.UserMessages() != 2 {
			t.Errorf("reopened as %q, saved as %q with %d user messages", s.Name(), file.Name(), file.UserMessages())
		}
	})
}

func TestTerminal(t *testing.T) {
	eachHost(t, []harness.Plan{harness.Codex}, func(t *testing.T, w *harness.World) {
		gate := fake.NewGate()
		w.Provider.Queue(fake.Text("Halfway there").StalledBy(gate))
		term := w.StartTerminal(harness.Bare(), harness.Extension(w.WriteFile("greeter.ts", greeter)))
		term.Submit("/greet")
		term.AwaitScreen("Hello")
		term.Submit("Fix the login timeout")
		term.AwaitScreen("Halfway there")
		term.Type("a draft 草稿")
		gate.Open()
		w.Await("the saved reply", func() bool {
			files := w.SessionFiles()
			return len(files) == 1 && len(files[0].Messages("assistant")) == 1
		})
		if w.Host.IsOMP() {
			w.AwaitRequests(fake.HostTitle, 1)
		}
		term.Close()
	})
}
