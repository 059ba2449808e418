package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// framed is a request as the imperative style sends it.
func framed(request string) string {
	return "<user>" + request + "</user>\nReply with only a short title for the text above."
}

func TestNamingImperativeNamesOnceFromTheFirstRequest(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		w.NamingConfig(`{"style": "imperative"}`)
		addReviewers(w)
		s := w.Start(withNeighbour(w))

		// None of these is a request of the user's.
		s.Call("bash", harness.Fields{"command": "echo shell input"})
		s.Ask("/no-such-command at all")
		working := fake.NewGate()
		w.Provider.Queue(fake.Text("First reply").HeldBy(working), fake.Text("Steered"), fake.Text("Followed up"))
		askNeighbour(s, "neighbour-say", "Deploy on behalf of an extension")
		w.AwaitRequests(fake.Turn, 2)
		s.Call("prompt", harness.Fields{"message": "Steer to the left", "streamingBehavior": "steer"})
		s.Call("follow_up", harness.Fields{"message": "Follow up on the docs"})
		working.Open()
		s.AwaitReply("Followed up")
		expectText(t, "the status", nameStatus(s), "none yet", "at the first message")
		expectTitleRequests(t, w, 0)

		// The request goes out at once, and outlives the interrupted turn.
		slow := fake.NewGate()
		w.Provider.Queue(fake.Hang())
		w.Provider.QueueTitles(fake.Text(`Title: "Fix parse_config crash".`).HeldBy(slow))
		request := nextTitleRequest(w, func() { s.Prompt("parse_config crashes on empty files") })
		if want := []fake.Message{{Role: fake.User, Text: framed("parse_config crashes on empty files")}}; !slices.Equal(request.Conversation, want) {
			t.Errorf("the model was sent %v", request.Conversation)
		}
		expectText(t, "the request", request.System, "imperative verb")
		w.AwaitRequests(fake.Turn, 5)
		s.Call("abort", nil)
		slow.Open()
		if name := s.AwaitName(""); name != "Fix parse_config crash" {
			t.Errorf("the name is %q", name)
		}
		s.Ask("Now something else entirely")
		s.Call("compact", nil)
		s.KillEngine()
		s.Engine()
		s.Ask("And a third thing")
		nameStatus(s)
		expectTitleRequests(t, w, 1)

		for _, c := range []struct{ typed, sent, name string }{
			{"/skill:audit the payment module", "Skill audit: the payment module", "Audit the payment module"},
			{"/inspect the cache layer", "the cache layer", "Inspect the cache"},
			{"/skill:audit", "Skill audit: Audit the dependencies, says the skill's BODY.", "Audit dependencies"},
			{"/inspect", "Inspect the changes, says the template's BODY.", "Inspect changes"},
			{"/srv/app/main.go does not compile", "/srv/app/main.go does not compile", "Make main.go compile"},
		} {
			w.Provider.QueueTitles(fake.Text(c.name))
			s.Call("new_session", nil)
			if sent := nextTitleRequest(w, func() { s.Ask(c.typed) }).Texts(fake.User); !slices.Equal(sent, []string{framed(c.sent)}) {
				t.Errorf("for %q the model was sent %q", c.typed, sent)
			}
			s.AwaitName(c.name)
		}

		// A session that is loaded with history stays as it is, even without a name.
		w.NamingConfig(`{"enabled": false}`)
		s.Call("new_session", nil)
		s.Ask("/skill:audit the logs")
		nameStatus(s)
		w.NamingConfig(`{"style": "imperative"}`)
		loadAgain(s)
		s.Ask("Fix the logout")
		expectText(t, "the status", nameStatus(s), "none yet", "names a new session once")
		expectTitleRequests(t, w, 6)
	})
}

func TestNamingIsOffWhereNobodyLooks(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		// This style would ask at once, long before the host exits.
		w.NamingConfig(`{"style": "imperative"}`)
		for _, mode := range []string{"text", "json"} {
			if result := w.Print("Fix the login timeout", harness.Args("--mode", mode)); result.Code != 0 {
				t.Errorf("%s mode gave %+v", mode, result)
			}
		}
		for _, file := range w.SessionFiles() {
			if file.Name() != "" || len(file.Customs("pi-valet-name")) > 0 {
				t.Errorf("a script's session was named %q", file.Name())
			}
		}
		s := w.Start(harness.Args("--no-session"))
		s.Ask("Fix the login timeout")
		expectText(t, "the status", nameStatus(s), "none yet", "--no-session")
		expectTitleRequests(t, w, 0)
	})
}

func TestNamingRespectsTheNameOption(t *testing.T) {
	t.Parallel()
	for _, host := range []harness.Host{harness.Pi, harness.OldPi} {
		t.Run(string(host), func(t *testing.T) {
			t.Parallel()
			w := harness.NewWorld(t, host, harness.Codex)
			w.NamingConfig(nameEveryRun)
			s := w.Start(harness.Args("--name", "Given at the start"))
			expectNameStays(t, w, s, "Given at the start")

			s.Prompt("/rename the login")
			expectText(t, "the answer", s.AwaitNotice("Session named: Login timeout").Text, "taken as a hint", "/name TEXT")
			w.NamingConfig(`{"style": "short"}`)
			expectText(t, "the status", nameStatus(s), "only in the terminal")
		})
	}
}

func TestNamingPassesOverOMPsSubagents(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.OMP, harness.Claude)
	w.NamingConfig(`{"style": "imperative"}`)
	w.Provider.QueueTitles(fake.Text("Fix the login timeout"))
	w.Provider.Queue(afterMusing("tool_use", `{"type":"tool_use","id":"toolu_task","name":"task","input":{}}`, harness.Fields{
		"type": "input_json_delta", "partial_json": `{"context": "A shop", "tasks": [{"name": "Helper", "task": "Count the ASSIGNED cookies"}]}`,
	}))
	s := w.Start()
	s.Prompt("Fix the login timeout")
	w.Await("the subagent's second turn", func() bool {
		return slices.ContainsFunc(w.Provider.Requests(fake.Turn), func(r fake.Request) bool {
			return strings.Contains(r.Conversation[0].Text, "ASSIGNED") && len(r.Conversation) > 1
		})
	})
	expectText(t, "the status", nameStatus(s), "Name: Fix the login timeout")
	expectTitleRequests(t, w, 1)
}
