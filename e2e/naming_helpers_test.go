package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// neighbourSource is another extension. It names sessions, sends messages and stores entries, as others do.
const neighbourSource = `export default function (pi) {
	const command = (name, act) => pi.registerCommand(name, { handler: async (args, ctx) => {
		await act(args, ctx);
		ctx.ui.notify("neighbour did " + name, "info");
	} });
	command("neighbour-name", (name) => pi.setSessionName(name));
	command("neighbour-title", (name, ctx) => ctx.sessionManager.setSessionName(name, "auto"));
	command("neighbour-say", (text) => { pi.sendUserMessage(text); });
	command("neighbour-store", (json) => pi.appendEntry(...JSON.parse(json)));
	command("neighbour-back", (id, ctx) => ctx.navigateTree(id, { summarize: false }));
}`

func inEachWorld(t *testing.T, plan harness.Plan, story func(*testing.T, *harness.World)) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) { story(t, harness.NewWorld(t, host, plan)) })
}

func withNeighbour(w *harness.World) harness.Option {
	return harness.Extension(w.WriteFile(filepath.Join(w.Root, "neighbour.ts"), neighbourSource))
}

// askNeighbour runs one of the neighbour's commands to its end.
func askNeighbour(s *harness.Session, command, args string) {
	s.Prompt("/" + command + " " + args)
	s.AwaitNotice("neighbour did " + command)
}

// addReviewers installs the skill "audit" and the template "inspect". Both bodies hold the word BODY.
func addReviewers(w *harness.World) {
	w.WriteFile(filepath.Join(w.AgentDir, "skills", "audit", "SKILL.md"),
		"---\nname: audit\ndescription: Audits code\n---\nAudit the dependencies, says the skill's BODY.\n")
	w.WriteFile(filepath.Join(w.AgentDir, "prompts", "inspect.md"), "Inspect the changes, says the template's BODY. $ARGUMENTS\n")
}

// nameStatus returns the status once no request is under way, so every earlier event has had its effects.
func nameStatus(s *harness.Session) (status string) {
	s.Await("naming to be idle", func() bool {
		s.Prompt("/session-name-status")
		status = s.AwaitNotice("Name: ").Text
		return !strings.Contains(status, "under way")
	})
	return status
}

// nextTitleRequest does something, and returns the title request that follows.
func nextTitleRequest(w *harness.World, act func()) fake.Request {
	before := len(w.Provider.Requests(fake.Title))
	act()
	w.Await("a title request", func() bool { return len(w.Provider.Requests(fake.Title)) > before })
	return w.Provider.Requests(fake.Title)[before]
}

// renameTo has the model give a topic on /auto-rename, and returns its request.
func renameTo(w *harness.World, s *harness.Session, topic string) fake.Request {
	reply := topic
	if !strings.Contains(strings.ToLower(topic), "login") {
		reply += " on login" // a title must share a word with the session
	}
	w.Provider.QueueTitles(fake.Text("Fix｜" + reply + "｜Done"))
	request := nextTitleRequest(w, func() { s.Prompt("/auto-rename") })
	s.AwaitNotice(topic)
	return request
}

// loadAgain leaves the session and comes back to it, which costs less than a new host.
func loadAgain(s *harness.Session) {
	file := s.File()
	s.Call("new_session", nil)
	s.Call("switch_session", harness.Fields{"sessionPath": file.Path})
}

// expectNameStays checks that neither a run nor a refresh asks the model or changes the name.
func expectNameStays(t *testing.T, w *harness.World, s *harness.Session, name string) {
	t.Helper()
	before := len(w.Provider.Requests(fake.Title))
	s.Ask("Now fix the logout too")
	s.Prompt("/session-name-refresh")
	s.AwaitNotice("/auto-rename replaces it")
	if asked := len(w.Provider.Requests(fake.Title)) - before; s.Name() != name || asked > 0 {
		t.Fatalf("the name is %q after %d requests, want %q and none", s.Name(), asked, name)
	}
}

func expectTitleRequests(t *testing.T, w *harness.World, want int) {
	t.Helper()
	if got := w.Provider.Requests(fake.Title); len(got) != want {
		t.Fatalf("got %d title requests, want %d: %v", len(got), want, got)
	}
}

func expectAbsent(t *testing.T, what, got string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(got, part) {
			t.Errorf("%s has %q:\n%s", what, part, got)
		}
	}
}

// afterMusing is a Claude reply that thinks the word MUSING, and then has a content block of any kind.
func afterMusing(stop, block string, delta harness.Fields) fake.Reply {
	content, _ := json.Marshal(delta)
	var stream strings.Builder
	for _, event := range []string{
		`{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":1,"output_tokens":0}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"MUSING"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":1,"delta":` + string(content) + `}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	} {
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", gjson.Get(event, "type").Str, event)
	}
	return fake.HTTP(http.StatusOK, stream.String()).WithHeader("content-type", "text/event-stream")
}
