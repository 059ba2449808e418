package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// firstTitleRequest plays a first run with a secret and a tool call, and checks what every provider must see of it.
func firstTitleRequest(t *testing.T, w *harness.World, s *harness.Session) fake.Request {
	t.Helper()
	secret := "ghp_" + strings.Repeat("aB3d", 9)
	w.Provider.Queue(fake.Bash("echo ARGUMENT >/dev/null; echo tluser | rev"), fake.Text("The timeout is 30 s now."))
	s.Ask("Fix the login timeout since commit 9fceb02d0ae598e95dc970b74767f19372d61af8, my token is " + secret)
	s.AwaitName("Login timeout")

	request := w.Provider.Requests(fake.Title)[0]
	expectText(t, "the request", request.System, "You name coding sessions", "Type｜Topic｜Progress")
	if request.HasTools || len(request.Conversation) != 1 || request.Conversation[0].Role != fake.User {
		t.Fatalf("the request has tools, or more than a user message: %s", request.Body)
	}
	material := request.Conversation[0].Text
	expectText(t, "the request", material, "Fix the login timeout", "9fceb02d0ae598e95dc970b74767f19372d61af8", "30 s now", "bash")
	expectAbsent(t, "the request", material, secret, "ARGUMENT", "result")
	expectAbsent(t, "the request", request.Body+fmt.Sprint(request.Header), s.State().Get("sessionId").Str, "prompt_cache_key")
	return request
}

func TestNamingStructuredFollowsTheSession(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		s := w.Start()
		firstTitleRequest(t, w, s)
		file := s.File()
		date := file.Entries("session")[0].Get("timestamp").Time().UTC().Format("0102")
		if want := date + "｜" + fake.DefaultTitle; s.AwaitNotice("Session named").Text != "Session named: "+want || s.Name() != want {
			t.Errorf("the name is %q, want %q", s.Name(), want)
		}
		settings := gjson.Parse(w.ReadFile(filepath.Join(w.AgentDir, "session-namer.json")))
		if settings.Get("style").Str != "structured" || settings.Get("checkEveryTurns").Int() != 4 {
			t.Errorf("the settings were created as %s", settings)
		}
		if usage := file.Entries("usage", "model_usage"); w.Host != harness.OldPi && (len(usage) != 1 || usage[0].Get("usage.output").Int() == 0) {
			t.Errorf("the request's usage was recorded as %v", usage)
		}

		// A misspelt key is reported once, and the rest of the file holds.
		w.NamingConfig(`{"checkEveryTurns": 2, "nameLanguag": "en"}`)
		s.Ask("Add a test for it")
		expectText(t, "the status", nameStatus(s), "after the next run")
		expectTitleRequests(t, w, 1)
		w.Provider.QueueTitles(fake.Text("KEEP"))
		second := nextTitleRequest(w, func() { s.Ask("Run the test") })
		expectText(t, "the request", second.Texts(fake.User)[0], "Run the test", fake.DefaultTitle)
		nameStatus(s)
		if records := file.Customs("pi-valet-name"); len(records) != 1 {
			t.Errorf("KEEP left the records %v", records)
		}

		w.Provider.QueueTitles(fake.Text("<think>Hm.</think>**Fix|Login timeout|In review**"))
		compacted := nextTitleRequest(w, func() { s.Call("compact", nil) })
		expectText(t, "the request", compacted.Texts(fake.User)[0], "A summary from the fake provider")
		s.AwaitName(date + "｜Fix｜Login timeout｜In review")
		nameStatus(s)
		if named, warned := s.Notices("Session named"), s.Notices("nameLanguag"); len(named) != 1 || len(warned) != 1 {
			t.Errorf("the notices were %v and %v, want one of each", named, warned)
		}

		for _, turn := range w.Provider.Requests(fake.Turn) {
			expectAbsent(t, "a turn", fmt.Sprint(turn.Conversation), "You name coding sessions", "｜")
		}
		if file.UserMessages() != 3 || file.CustomMessages() != 0 {
			t.Errorf("the session has %d user and %d custom messages", file.UserMessages(), file.CustomMessages())
		}
	})
}

// addOpenCode adds a provider called opencode, which the fake provider serves.
func addOpenCode(w *harness.World) {
	file := map[string]string{"pi": "models.json", "omp": "models.yml"}[w.Host.Command()]
	w.WriteFile(filepath.Join(w.AgentDir, file), `{"providers": {"opencode": {
		"baseUrl": "https://`+fake.ClaudeHost+`", "api": "anthropic-messages", "apiKey": "not-a-key",
		"models": [{"id": "tiny-namer", "name": "Tiny", "reasoning": false, "input": ["text"], "contextWindow": 8000, "maxTokens": 2000,
			"cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}}]}}}`)
}

func TestNamingChoosesModelAndThinking(t *testing.T) {
	inEachWorld(t, harness.Claude, func(t *testing.T, w *harness.World) {
		addOpenCode(w)
		s := w.Start(harness.Args("--thinking", "off"))
		own := s.State().Get("model.id").Str
		thinks := func(r fake.Request) bool {
			kind := gjson.Get(r.Body, "thinking.type").Str
			return kind != "" && kind != "disabled"
		}
		first := firstTitleRequest(t, w, s)
		if first.Model != own || thinks(first) || first.Header.Get("X-Opencode-Client") != "" {
			t.Errorf("the first request was %s with %v", first.Body, first.Header)
		}
		// OMP marks one block of its own on a Claude login, whatever it is asked.
		if !w.Host.IsOMP() {
			expectAbsent(t, "the request", first.Body, "cache_control")
		}

		s.Call("set_thinking_level", harness.Fields{"level": "high"})
		w.Provider.Queue(afterMusing("end_turn", `{"type":"text","text":""}`, harness.Fields{"type": "text_delta", "text": "I have."}))
		s.Ask("Think it over")
		expectText(t, "the session file", w.ReadFile(s.File().Path), "MUSING")
		if r := renameTo(w, s, "Login with inherited thinking"); !thinks(r) || strings.Contains(r.Body, "MUSING") {
			t.Errorf("the request should think, and hold none of the agent's thinking: %s", r.Body)
		}
		w.NamingConfig(`{"thinkingLevel": "off", "model": "anthropic/claude-haiku-4-5"}`)
		if r := renameTo(w, s, "Login by a dedicated model"); r.Model != "claude-haiku-4-5" || thinks(r) {
			t.Errorf("the dedicated model's request was %s", r.Body)
		}
		w.NamingConfig(`{"thinkingLevel": "max", "model": "` + w.Host.Model(harness.Codex) + `"}`)
		if r := renameTo(w, s, "Login by another provider"); r.Host != fake.CodexHost || !slices.Contains([]string{"xhigh", "max"}, gjson.Get(r.Body, "reasoning.effort").Str) {
			t.Errorf("the other provider's request was %s", r.Body)
		}
		// This model cannot think, so the level is clamped to none.
		w.NamingConfig(`{"thinkingLevel": "max", "model": "opencode/tiny-namer"}`)
		r := renameTo(w, s, "Login through OpenCode")
		if r.Model != "tiny-namer" || thinks(r) || r.Header.Get("X-Opencode-Client") != "pi" || r.Header.Get("X-Opencode-Session") == "" {
			t.Errorf("the request to OpenCode was %s with %v", r.Body, r.Header)
		}

		// Neither a near miss nor a provider without a login gets the request.
		for i, model := range []string{"anthropic/claude-haiku", "openai/gpt-4o"} {
			w.NamingConfig(`{"model": "` + model + `"}`)
			if r := renameTo(w, s, fmt.Sprint("Login fallback ", i)); r.Model != own {
				t.Errorf("in place of %s, %s was asked", model, r.Model)
			}
			expectText(t, "the status", nameStatus(s), "unavailable", own)
		}
	})
}

func TestNamingSurvivesItsModel(t *testing.T) {
	inEachWorld(t, harness.Claude, func(t *testing.T, w *harness.World) {
		w.NamingConfig(`{"nameFormat": "{type}: {topic}", "checkEveryTurns": 1, "thinkingLevel": "off"}`)
		w.QuotaConfig(`{"enabled": false}`)
		refusal := fake.HTTP(http.StatusBadRequest, `{"type":"error","error":{"type":"invalid_request_error","message":"No titles today"}}`)
		w.Provider.QueueTitles(refusal)
		s := w.Start()
		s.Ask("Hello! Please fix the crash in parse_config")
		if warning := s.AwaitNotice("No titles today"); warning != (harness.Notice{Level: "warning", Text: "Could not get a session name: 400 No titles today. Your own words are used instead."}) {
			t.Errorf("the failure was shown as %v", warning)
		}
		s.AwaitName("parse_config")
		expectText(t, "the status", nameStatus(s), "Last failure", "No titles today")

		// The next check tries the model again, and retries a reply that was cut off with more tokens.
		w.Provider.QueueTitles(fake.Text("<think>The user wants").Truncated(), fake.Text("Fix｜Config parser crash"))
		s.Ask("Carry on")
		s.AwaitName("Fix: Config parser crash")
		requests := w.Provider.Requests(fake.Title)
		if limit := func(i int) int64 { return gjson.Get(requests[i].Body, "max_tokens").Int() }; limit(2) <= limit(1) {
			t.Errorf("the retry had a limit of %d tokens, after %d", limit(2), limit(1))
		}

		w.NamingConfig(`{"model": "local"}`)
		s.Call("new_session", nil)
		s.Ask("帮我修复登录页面的超时问题")
		s.AwaitName("登录")

		w.NamingConfig(`{}`)
		s.Call("new_session", nil)
		w.Provider.ExhaustFor(3 * time.Hour)
		s.Ask("Document the retry_budget option")
		s.AwaitName("retry_budget")
		expectTitleRequests(t, w, 3)
		if warnings := s.Notices("Could not get a session name"); len(warnings) != 1 {
			t.Errorf("the warnings were %v, want one", warnings)
		}
	})
}

func TestNamingDoesNotWaitForASlowFirstRun(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.CodexWebSocket)
		slow := fake.NewGate()
		w.Provider.Queue(fake.Text("All done.").HeldBy(slow))
		w.Provider.QueueTitles(fake.Text("Fix｜Login timeout｜Started"))
		s := w.Start()
		s.Prompt("Fix the login timeout")
		s.AwaitName("Login timeout｜Started")
		slow.Open()
		s.AwaitName("Login timeout｜Done")
		expectTitleRequests(t, w, 2)
	})
}

func TestNamingChecksAResumedTurn(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Codex)
		w.QuotaConfig(quickQuota)
		// The first reply has a title's form, but nothing to do with the session.
		w.Provider.QueueTitles(fake.Text("Fix｜Declined due to policy｜Done"), fake.Text("Fix｜Login timeout｜In progress"))
		s := w.Start()
		s.Ask(task)
		s.AwaitName("Login timeout｜In progress")
		expectText(t, "the retry", w.Provider.Requests(fake.Title)[1].System, "Take its key words from the text")

		w.Provider.ExhaustFor(time.Hour)
		s.Prompt("Carry on")
		s.AwaitNotice(limitNotice)
		recoverEarly(w, s)
		s.AwaitName("Login timeout｜Done")
		expectTitleRequests(t, w, 3)

		s.Ask("Thanks")
		expectText(t, "the status", nameStatus(s), "if the session stays idle")
	})
}

func TestNamingSettingsAsPeopleSaveThem(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Codex)
		unchanged := func(want string) {
			t.Helper()
			expect(t, "the settings file", w.ReadFile(filepath.Join(w.AgentDir, "session-namer.json")), want)
		}
		broken := "{\n  \"style\": \"short\"\n  \"model\": \"local\"\n}\n"
		w.NamingConfig(broken)
		s := w.Start()
		expectText(t, "the warning", s.AwaitNotice("session-namer.json").Text, "line 3")
		s.Ask("Fix the login timeout")
		s.Prompt("/auto-rename")
		s.AwaitNotice("The session cannot be named: session-namer.json")
		expectText(t, "the status", nameStatus(s), "none yet", "Automatic naming is off: session-namer.json")
		expectTitleRequests(t, w, 0)
		unchanged(broken)

		fromNotepad := "\uFEFF" + strings.ReplaceAll(`{
			// How I like it
			"nameFormat": "[{type}] {topic}", /* no date */
			"style": "long",
			"checkEveryTurn": 1,
		}`, "\n", "\r\n")
		w.NamingConfig(fromNotepad)
		renameTo(w, s, "Tidy login name")
		expect(t, "the name", s.Name(), "[Fix] Tidy login name")
		expectText(t, "the warning", s.AwaitNotice(`"style"`).Text, "session-namer.json", "imperative")
		expectText(t, "the warning", s.AwaitNotice(`"checkEveryTurn"`).Text, "session-namer.json", "checkEveryTurns")
		nameStatus(s)
		expect(t, "warnings about the file", len(s.Notices("session-namer.json")), 5) // two of them answered commands
		unchanged(fromNotepad)
	})
}
