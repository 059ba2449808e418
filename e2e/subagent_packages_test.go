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

// subagentPackage is one way in which a real package runs subagents.
type subagentPackage struct {
	name       string
	background bool
}

const piSubagents, tintinweb = "pi-subagents", "@tintinweb/pi-subagents"

func (p subagentPackage) path() string {
	return filepath.Join(harness.Checkout(), ".tools", "subagent-packages", "node_modules", p.name)
}

func (p subagentPackage) delegate(task string) fake.Reply {
	if p.name == tintinweb {
		return fake.Call("Agent", map[string]any{"subagent_type": "helper", "description": "Help", "prompt": task, "run_in_background": p.background})
	}
	return fake.Call("subagent", map[string]any{"agent": "helper", "task": task, "async": p.background})
}

// delegateAll starts several subagents at once. pi-subagents takes one call in the foreground at a time.
func (p subagentPackage) delegateAll(jobs []string) fake.Reply {
	var tasks []any
	var calls []fake.Reply
	for _, job := range jobs {
		tasks, calls = append(tasks, map[string]any{"agent": "helper", "task": "Do the job " + job}), append(calls, p.delegate("Do the job "+job))
	}
	if p.name == piSubagents && !p.background && len(jobs) > 1 {
		return fake.Call("subagent", map[string]any{"workflow": "parallel", "args": map[string]any{"tasks": tasks}, "async": false})
	}
	return fake.Together(calls...)
}

func shortName(name string) string { return strings.Split(strings.TrimPrefix(name, "@"), "/")[0] }

func onPackages(t *testing.T, story func(*testing.T, subagentPackage)) {
	t.Parallel()
	for _, name := range []string{piSubagents, tintinweb} {
		for place, background := range map[string]bool{"foreground": false, "background": true} {
			t.Run(shortName(name)+"-"+place, func(t *testing.T) {
				t.Parallel()
				story(t, subagentPackage{name, background})
			})
		}
	}
}

func piSubagentsConfig(w *harness.World) string {
	return filepath.Join(w.AgentDir, "extensions", "subagent", "config.json")
}

// newPackageDelegation installs the package beside pi-valet, as its users do.
func newPackageDelegation(t *testing.T, host harness.Host, p subagentPackage, children ...string) delegation {
	t.Helper()
	d := newDelegation(t, host, children...)
	expectResult(t, d.w.Spawn(d.w.Command("pi", harness.Args("install", p.path()))).Wait(), 0)
	if p.name == piSubagents {
		d.w.WriteFile(piSubagentsConfig(d.w), `{"toolActivation": "eager"}`)
	}
	d.delegate = new(p.delegateAll(children))
	return d
}

func TestThreeSubagentsOfAPackageWaitWhileTheirTokenExpires(t *testing.T) {
	onPackages(t, func(t *testing.T, p subagentPackage) {
		d := newPackageDelegation(t, harness.Pi, p, "one", "two", "three")
		w := d.w
		s := d.start(time.Hour)
		s.AwaitStatus("3 subagents waiting, first resumes at ")
		notice := s.AwaitNotice("hit a usage limit").Text
		expect(t, "the notice names the time limit", strings.Contains(notice, "raise timeoutMs"), p.name == piSubagents)
		expect(t, "waiting subagents", statusJSON(w).Get("subagents.#").Int(), 3)
		expect(t, "usage requests for three subagents", len(slices.DeleteFunc(ourUsageRequests(w), func(r fake.Request) bool { return r.Host != fake.ClaudeHost })), 1)
		w.ExpireClaudeLoginAt(time.Now())
		w.Provider.Recover()
		s.Prompt("/quota-resume status")
		expectResult(t, w.Valet("usage"), 0)

		d.expectResults(t)
		answered := slices.DeleteFunc(turns(w, 200), func(r fake.Request) bool { return r.Host != fake.ClaudeHost })
		expect(t, "the subagents' answered requests", len(answered), 6)
		for _, r := range answered[3:] {
			expect(t, "a subagent's token", r.Header.Get("Authorization"), "Bearer "+fake.RefreshedClaudeToken)
		}
		expect(t, "refused requests", len(turns(w, 429)), 3)
		s.Await("the footer to clear", func() bool { return !strings.Contains(s.Footer(), "quota") })
		expect(t, "what needs the user", statusPart(w, "Needs you"), "")
		expect(t, "errors", fmt.Sprint(s.Notices("met an error"), s.Notices(" lacks ")), "[] []")
	})
}

func TestCancellingTheWaitOfAPackagesSubagentFailsItForGood(t *testing.T) {
	onPackages(t, func(t *testing.T, p subagentPackage) {
		d := newPackageDelegation(t, harness.Pi, p, "one")
		d.w.QuotaConfig(`{"minResumeDelaySeconds": 5, "fallbackModels": ["openai-codex/gpt-5.6-luna"]}`)
		s := d.start(time.Hour)
		s.AwaitNotice("fallbackModels is not used")
		d.w.Provider.Recover()
		expectResult(t, d.w.Valet("cancel", "--all"), 0)
		d.awaitParentReading("rate limit")
		expect(t, "the subagent's requests", len(slices.DeleteFunc(d.w.Provider.Requests(fake.Turn), func(r fake.Request) bool { return r.Host != fake.ClaudeHost })), 2)
		expect(t, "what will resume", statusPart(d.w, "Will resume"), "")
	})
}

func TestEscapeEndsTheWaitOfAPackagesSubagent(t *testing.T) {
	t.Parallel()
	for _, name := range []string{piSubagents, tintinweb} {
		t.Run(shortName(name), func(t *testing.T) {
			t.Parallel()
			d := newPackageDelegation(t, harness.Pi, subagentPackage{name: name}, "one")
			s := d.start(time.Hour)
			s.AwaitStatus("1 subagent waiting")
			s.Call("abort", nil)
			s.Await("the subagent's engine to end", func() bool { return len(s.Children()) == 1 })
			s.Await("the footer to clear", func() bool { return !strings.Contains(s.Footer(), "quota") })
			expect(t, "what will resume", statusPart(d.w, "Will resume"), "")
		})
	}
}

func TestARunnerDoesNotGoOnWithoutItsParent(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*harness.Session){
		"killed": (*harness.Session).Kill, "new session": func(s *harness.Session) {
			s.Send("new_session", nil)
			question := s.AwaitRecord("the package's question", func(r gjson.Result) bool { return r.Get("method").Str == "select" })
			s.Send("extension_ui_response", harness.Fields{"id": question.Get("id").Str, "value": "Switch and leave the work here"})
			s.AwaitNotice("is cut off")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newPackageDelegation(t, harness.Pi, subagentPackage{piSubagents, true}, "one")
			w, s := d.w, d.start(time.Hour)
			s.AwaitStatus("1 subagent waiting")
			leave(s)
			w.Provider.Recover()
			expectResult(t, w.Valet("usage"), 0)
			w.Await("the runner to end", func() bool { return !w.Runs("subagent-runner") })
			expect(t, "answered requests of the subagent", len(slices.DeleteFunc(turns(w, 200), func(r fake.Request) bool { return r.Host != fake.ClaudeHost })), 1)
			expectText(t, "what needs the user", statusPart(w, "Needs you"), "cut off")
			expectResult(t, w.Valet("resume", "--all"), 0, "No closed session is waiting")
		})
	}
}

func TestARunnersWaitOutlastsAReload(t *testing.T) {
	t.Parallel()
	d := newPackageDelegation(t, harness.Pi, subagentPackage{piSubagents, true}, "one")
	reload := `export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`
	d.w.WriteFile(filepath.Join(d.w.AgentDir, "extensions", "again.ts"), reload)
	s := d.start(time.Hour)
	s.AwaitNotice("hit a usage limit")
	s.Prompt("/again")
	s.AwaitNotice("hit a usage limit")
	expectText(t, "the footer", s.Footer(), "1 subagent waiting")
	s.Prompt("/quota-resume cancel")
	d.awaitParentReading("rate limit")
}

func TestASubagentWhoseResetIsTooLateIsNotPromisedAResume(t *testing.T) {
	t.Parallel()
	d := newPackageDelegation(t, harness.Pi, subagentPackage{name: tintinweb}, "one")
	s := d.start(30 * time.Hour)
	s.AwaitNotice("not within holdHours (6)")
	d.awaitParentReading("rate limit")
	expect(t, "notices of the limit", len(s.Notices("usage limit")), 1)
}

func TestASubagentOfAPackageWaitsOnTheOldestPi(t *testing.T) {
	t.Parallel()
	d := newPackageDelegation(t, harness.OldPi, subagentPackage{name: tintinweb}, "one")
	d.start(8 * time.Second).AwaitNotice("hit a usage limit")
	d.expectResults(t)
}

func TestDoctorNamesTheTimeLimitOfPiSubagents(t *testing.T) {
	t.Parallel()
	w := newPackageDelegation(t, harness.Pi, subagentPackage{name: piSubagents}, "one").w
	expectText(t, "the report", w.Valet("doctor").Stdout, `"timeoutMs"`, "30m", "needsAttentionAfterMs")
	w.WriteFile(piSubagentsConfig(w), `{"timeoutMs": 23400000, "control": {"needsAttentionAfterMs": 23400000}}`)
	expectAbsent(t, "the report", w.Valet("doctor").Stdout, "timeoutMs", "needsAttentionAfterMs")
}

func TestAScriptFailsIfItCutsOffAWaitingSubagent(t *testing.T) {
	t.Parallel()
	d := newDelegation(t, harness.OMP)
	w, waits := d.w, fake.NewGate()
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	w.Provider.Queue(
		fake.Call("task", map[string]any{"context": "None.", "tasks": []any{map[string]any{"agent": "helper", "task": "Do the job"}}}),
		fake.Text("Handed over.").HeldBy(waits),
	)
	script := w.Spawn(w.HostCommand(harness.Bare(), harness.Args("--wait-for-quota", "-p", task)))
	script.Await("the subagent to wait", func() bool { return strings.Contains(script.Stderr(), "hit a usage limit") })
	waits.Open()
	expectResult(t, script.Wait(), 1, "is cut off")
}
