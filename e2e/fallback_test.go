package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// fallbackWorld runs on Claude, with Codex and its separate quota as the fallback.
func fallbackWorld(t *testing.T, host harness.Host) *harness.World {
	t.Helper()
	w := quickWorld(t, host, harness.Claude)
	w.Provider.SeparateQuotaAt(fake.CodexHost)
	w.QuotaConfig(fmt.Sprintf(`{"minResumeDelaySeconds": 5, "resetSlackSeconds": 1, "fallbackModels": ["nobody/nothing", %q]}`, host.Model(harness.Codex)))
	return w
}

func vendorsThatAnswered(w *harness.World) string {
	var vendors []string
	for _, r := range turns(w, 200) {
		vendors = append(vendors, map[string]string{fake.ClaudeHost: "claude", fake.CodexHost: "codex"}[r.Host])
	}
	return strings.Join(vendors, " ")
}

func hostSettings(w *harness.World) string {
	return w.ReadFile(filepath.Join(w.AgentDir, "config.yml")) + gjson.Get(w.ReadFile(filepath.Join(w.AgentDir, "settings.json")), "[defaultModel,defaultThinkingLevel]").Raw
}

func TestATurnGoesOnWithAFallbackModelAndReturnsWithinTheRun(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w, gate := fallbackWorld(t, host), fake.NewGate()
		w.Provider.Queue(fake.Bash("echo one >> ran.txt"), fake.Exhaust(time.Hour), fake.Bash("echo two >> ran.txt; until [ -e go-on ]; do sleep 0.1; done").HeldBy(gate))
		s := w.Start(harness.Args("--thinking", "high"))
		settings := hostSettings(w)
		s.Prompt(task)
		s.AwaitNotice("so the turn goes on with " + host.Model(harness.Codex) + ". It returns to")
		s.AwaitStatus("quota: on gpt")
		gate.Open()
		s.Await("the second tool", func() bool { return w.ReadFile("ran.txt") == "one\ntwo\n" })
		w.Provider.Recover()
		returns := func() int { return strings.Count(w.Log(), `"ReturnToModel"`) }
		before := returns()
		expectResult(t, w.Valet("usage"), 0)
		s.Await("the early recovery to be seen", func() bool { return returns() > before })
		w.WriteFile("go-on", "")
		s.AwaitNotice("Back on " + host.Model(harness.Claude))
		s.AwaitReply(fake.DefaultText)

		expect(t, "who answered", vendorsThatAnswered(w), "claude codex claude")
		expect(t, "the tools' work", w.ReadFile("ran.txt"), "one\ntwo\n")
		expect(t, "the thinking level", s.State().Get("thinkingLevel").Str, "high")
		expect(t, "the saved defaults", hostSettings(w), settings)
		expect(t, "the footer", s.Footer(), "")
		expect(t, "user messages", s.File().UserMessages(), 1)
		expect(t, "custom messages", s.File().CustomMessages(), 0)
	})
}

func TestTheWayBackFromAFallbackSurvivesClosing(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := fallbackWorld(t, host)
		w.Provider.ExhaustFor(time.Hour)
		w.Print(task, harness.Args("--thinking", "high"))
		expectResult(t, w.Valet("resume", "--last"), 0, "so the turn goes on with")

		w.Provider.Recover()
		expectResult(t, w.Valet("usage"), 0)
		s := w.Start(harness.Open(w.SessionFiles()[0]))
		s.Ask("And the logout")
		expect(t, "who answered", vendorsThatAnswered(w), "codex claude")
		expect(t, "the thinking level", s.State().Get("thinkingLevel").Str, "high")
	})
}

func TestAModelThatTheUserPicksEndsTheFallback(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := fallbackWorld(t, host)
		w.Provider.ExhaustFor(time.Hour)
		s := w.Start()
		s.Prompt(task)
		s.AwaitReply(fake.DefaultText)
		s.Call("set_model", harness.Fields{"provider": "anthropic", "modelId": "claude-haiku-4-5"})
		s.Await("the fallback's footer to clear", func() bool { return !strings.Contains(s.Footer(), "quota:") })
		w.Provider.Recover()
		expectResult(t, w.Valet("usage"), 0)
		s.Ask("And the logout")
		expectText(t, "the model", turns(w, 200)[1].Model, "haiku")
	})
}

func TestAHostThatWouldSaveTheFallbackAsItsDefaultSaysSo(t *testing.T) {
	t.Parallel()
	w := fallbackWorld(t, harness.OldPi)
	s := startWaiting(w)
	expect(t, "notices that say so", len(s.Notices("this host cannot switch models")), 1)
}

// chainWorld has OMP itself fall back from Claude to Codex.
func chainWorld(t *testing.T, host harness.Host) *harness.World {
	t.Helper()
	w := quickWorld(t, host, harness.Claude)
	w.Provider.SeparateQuotaAt(fake.CodexHost)
	config := filepath.Join(w.AgentDir, "config.yml")
	w.WriteFile(config, strings.Replace(w.ReadFile(config), "retry: {", fmt.Sprintf("retry: {fallbackChains: {%q: [%q]}, ", host.Model(harness.Claude), host.Model(harness.Codex)), 1))
	return w
}

// breakCodex has Codex refuse every turn for another reason than its quota.
func breakCodex(w *harness.World) {
	w.Provider.AnswerTurns(func(r fake.Request) fake.Reply {
		if r.Host == fake.CodexHost {
			return fake.HTTP(400, `{"detail":"This model is not supported."}`)
		}
		return fake.Text(fake.DefaultText)
	})
}

func TestAChainOfOMPsThatEndsOnABrokenModelWaitsForTheFirst(t *testing.T) {
	onHosts(t, []harness.Host{harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := chainWorld(t, host)
		breakCodex(w)
		w.Provider.ExhaustFor(40 * time.Second)
		s := w.Start()
		s.Prompt(task)
		s.AwaitNotice("failed too, for another reason than its quota")
		s.AwaitReply(fake.DefaultText)
		expect(t, "who answered", vendorsThatAnswered(w), "claude")
		expect(t, "user messages", s.File().UserMessages(), 1)
	})
}

// resumeBackOnClaude has `resume` leave its fallback and wait for Claude, whose quota then comes back.
func resumeBackOnClaude(t *testing.T, w *harness.World) {
	t.Helper()
	w.Print(task)
	resume := spawnValet(w, "resume", "--last")
	awaitStderr(resume, "Back on "+w.Host.Model(harness.Claude))
	awaitStderr(resume, "The turn resumes at")
	w.Provider.Recover()
	checkUsage(t, w)
	expectResult(t, resume.Wait(), 0)
}

func TestResumeGoesBackToWaitingAfterABrokenFallback(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := fallbackWorld(t, host)
		breakCodex(w)
		w.Provider.ExhaustFor(time.Hour)
		resumeBackOnClaude(t, w)
		expect(t, "who answered", vendorsThatAnswered(w), "claude")
	})
}

func TestResumeReturnsToTheOwnModelWhenItsFallbackRunsOutToo(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := fallbackWorld(t, host)
		w.Provider.Queue(fake.Exhaust(time.Hour), fake.Bash("echo one >> ran.txt"), fake.Exhaust(96*time.Hour))
		resumeBackOnClaude(t, w)
		expect(t, "who answered", vendorsThatAnswered(w), "codex claude")
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "one\n")
	})
}

func TestAnExhaustedChainOfOMPsResumesOnTheModelThatIsBackFirst(t *testing.T) {
	onHosts(t, []harness.Host{harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := chainWorld(t, host)
		w.Provider.ExhaustSecondUntil(time.Now().Add(4 * 24 * time.Hour))
		w.Provider.ExhaustFor(40 * time.Second)
		s := w.Start()
		s.Prompt(task)
		s.AwaitReply(fake.DefaultText)

		expect(t, "the chain was tried", slices.ContainsFunc(turns(w, 429), func(r fake.Request) bool { return r.Host == fake.CodexHost }), true)
		expect(t, "who answered", vendorsThatAnswered(w), "claude")
		expect(t, "notices of a wait of days", len(s.Notices("(in 3d"))+len(s.Notices("(in 4d")), 0)
		expect(t, "user messages", s.File().UserMessages(), 1)
	})
}

func TestANewSessionThatStartsOnTheFallbackKeepsTheWayBack(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := fallbackWorld(t, host)
		w.Provider.ExhaustFor(time.Hour)
		s := w.Start()
		s.Prompt(task)
		s.AwaitReply(fake.DefaultText)
		s.Call("new_session", nil)
		if host.IsOMP() {
			s.Await("the footer", func() bool { return strings.Contains(s.Footer(), "quota: on gpt") })
		}
		w.Provider.Recover()
		expectResult(t, w.Valet("usage"), 0)
		s.Ask("And the logout")
		expect(t, "who answered", vendorsThatAnswered(w), "codex claude")
	})
}
