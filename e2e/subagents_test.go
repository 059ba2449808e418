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

// delegation is a parent on Codex whose children work on Claude, each with a quota of its own.
type delegation struct {
	w        *harness.World
	children []string
	// delegate is the parent's call, if a package runs the children.
	delegate *fake.Reply
}

func newDelegation(t *testing.T, host harness.Host, children ...string) delegation {
	t.Helper()
	w := quickWorld(t, host, harness.Codex)
	w.Provider.SeparateQuotaAt(fake.CodexHost)
	agent := "---\nname: helper\ndescription: Helps\nmodel: " + host.Model(harness.Claude) + "\n---\nDo the task.\n"
	w.WriteFile(filepath.Join(w.AgentDir, "agents", "helper.md"), agent)
	// A child loads only the extensions that are installed.
	expectResult(t, w.Valet("install"), 0)
	return delegation{w: w, children: children}
}

// start has the parent hand out its tasks. Each child runs one tool, and the last one's next request hits the limit.
func (d delegation) start(limit time.Duration) *harness.Session {
	w, host := d.w, d.w.Host
	var tasks []any
	for _, child := range d.children {
		tasks = append(tasks, map[string]any{"agent": "helper", "task": "Do the job " + child})
	}
	delegate, options := fake.Call("task", map[string]any{"context": "None.", "tasks": tasks}), []harness.Option{harness.Bare()}
	if d.delegate != nil {
		delegate = *d.delegate
	} else if !host.IsOMP() {
		example := filepath.Join(harness.Checkout(), ".tools", string(host), "node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts")
		delegate, options = fake.Call("subagent", map[string]any{"tasks": tasks}), append(options, harness.Extension(example))
	}
	started, exhausted, allStarted := 0, false, fake.NewGate()
	w.Provider.AnswerTurns(func(r fake.Request) fake.Reply {
		calls := len(r.Texts(fake.ToolCall))
		if r.Host == fake.CodexHost && calls == 0 {
			return delegate
		} else if r.Host == fake.CodexHost {
			return fake.Text("The parent is done.")
		}
		_, job, _ := strings.Cut(strings.Join(r.Texts(fake.User), " "), "Do the job ")
		switch job = strings.Fields(job)[0]; {
		case calls == 0:
			if started++; started == len(d.children) {
				allStarted.Open()
			}
			return fake.Bash("echo ran >> " + job + ".txt").HeldBy(allStarted)
		case !exhausted:
			exhausted = true
			return fake.Exhaust(limit)
		case host.IsOMP():
			return fake.Call("yield", map[string]any{"data": "Result of " + job})
		}
		return fake.Text("Result of " + job)
	})
	s := w.Start(options...)
	s.Prompt(task)
	return s
}

func (d delegation) awaitParentReading(text string) {
	d.w.Await("the parent to read "+text, func() bool {
		return slices.ContainsFunc(d.w.Provider.Requests(fake.Turn), func(r fake.Request) bool {
			return r.Host == fake.CodexHost && strings.Contains(fmt.Sprint(r.Conversation), text)
		})
	})
}

func (d delegation) expectResults(t *testing.T) {
	t.Helper()
	for _, child := range d.children {
		d.awaitParentReading("Result of " + child)
		expect(t, "the work of "+child, d.w.ReadFile(child+".txt"), "ran\n")
	}
	for _, r := range d.w.Provider.Requests(fake.Turn) {
		if r.Host == fake.CodexHost {
			expectAbsent(t, "what the parent read", fmt.Sprint(r.Conversation), "rate_limit_error", limitNotice)
		} else if refused := turns(d.w, 429)[0]; len(r.Texts(fake.User)) != len(refused.Texts(fake.User)) {
			t.Errorf("a child was sent %v", r.Conversation)
		}
	}
}

func TestSubagentsWaitForTheirQuota(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		d := newDelegation(t, host, "one", "two")
		s := d.start(time.Hour)
		s.AwaitNotice("hit a usage limit")
		s.AwaitStatus("2 subagents waiting, first resumes at ")
		expectText(t, "status", d.w.Valet("status").Stdout, "Will resume", "a subagent, at ")
		d.w.Provider.Recover()
		expectResult(t, d.w.Valet("usage"), 0)

		d.expectResults(t)
		s.Await("the footer to clear", func() bool { return s.Footer() == "" })
		s.Await("the children's engines to end", func() bool { return len(s.Children()) == 1 })
		expectText(t, "what has ended", statusPart(d.w, "Ended in the last day"), "a subagent: ", " resumed, ")
		expect(t, "the parent is still open", gjson.Get(d.w.Valet("ls", "--json").Stdout, "0.open").Bool(), true)
	})
}

func TestASubagentResumesAfterSleepingAcrossTheReset(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		d := newDelegation(t, host, "one")
		s := d.start(20 * time.Second)
		s.AwaitNotice("hit a usage limit")
		asleep := append(s.Children(), s.PID)
		signal := func(name string) {
			for _, pid := range asleep {
				runOutside(t, ".", "bash", "-c", fmt.Sprint("kill -", name, " ", pid))
			}
		}
		signal("STOP")
		d.w.Await("the reset", func() bool { return time.Now().After(d.w.Provider.ResetAt().Add(3 * time.Second)) })
		signal("CONT")
		d.expectResults(t)
	})
}

func TestASubagentsTokenExpiresDuringItsWait(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		d, expiry := newDelegation(t, host, "one"), time.Now().Add(30*time.Second)
		d.w.ExpireClaudeLoginAt(expiry)
		d.start(time.Hour).AwaitNotice("hit a usage limit")
		d.w.Await("the token to expire", func() bool { return time.Now().After(expiry) })
		d.w.Provider.Recover()
		expectResult(t, d.w.Valet("usage"), 0)

		d.expectResults(t)
		for _, r := range d.w.Provider.Requests(fake.Turn) {
			if r.Host == fake.ClaudeHost && r.Time.After(expiry) {
				expect(t, "the child's token", r.Header.Get("Authorization"), "Bearer "+fake.RefreshedClaudeToken)
			}
		}
	})
}

func TestASubagentFailsIfItsResetIsTooLate(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		d := newDelegation(t, host, "one")
		s := d.start(30 * time.Hour)
		s.AwaitNotice("not within holdHours (6)")
		d.awaitParentReading("rate limit")
	})
}

func TestASubagentsWaitCanBeStopped(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		d := newDelegation(t, host, "one")
		s := d.start(time.Hour)
		s.AwaitStatus("1 subagent waiting")
		if host.IsOMP() {
			// Its subagents run in the background, and the parent is idle.
			s.Prompt("/quota-resume cancel")
			d.awaitParentReading("rate limit")
		} else {
			s.Call("abort", nil)
		}
		s.Await("the footer to clear", func() bool { return s.Footer() == "" })
		s.Await("the child to end", func() bool { return len(s.Children()) == 1 })
		expect(t, "waiting subagents", gjson.Get(d.w.Valet("status", "--json").Stdout, "subagents.#").Int(), 0)
	})
}

func TestAPlainPrintRunThatAToolStartsIsNotHeld(t *testing.T) {
	t.Parallel()
	w := newDelegation(t, harness.Pi).w
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	w.Provider.Queue(fake.Bash("pi --model " + harness.Pi.Model(harness.Claude) + " -p hello </dev/null; echo $? > code.txt"))
	w.Start(harness.Bare()).Ask(task)
	expect(t, "the child's exit code", w.ReadFile("code.txt"), "1\n")
}

func TestTheUserHearsOfASubagentsFallback(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		d := newDelegation(t, host, "one")
		d.w.QuotaConfig(fmt.Sprintf(`{"minResumeDelaySeconds": 5, "fallbackModels": [%q]}`, host.Model(harness.Codex)))
		s := d.start(time.Hour)
		s.AwaitNotice("In a subagent: " + host.Model(harness.Claude) + " has no quota, so the turn goes on with " + host.Model(harness.Codex))
	})
}

func TestASubagentsSubagentShowsInTheUsersSession(t *testing.T) {
	t.Parallel()
	w := newDelegation(t, harness.Pi).w
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	child := func(plan harness.Plan) fake.Reply {
		return fake.Bash("pi --mode json --no-session --model " + harness.Pi.Model(plan) + " -p hello </dev/null >/dev/null")
	}
	w.Provider.Queue(child(harness.Codex), child(harness.Claude))
	s := w.Start(harness.Bare())
	s.Prompt(task)
	s.AwaitStatus("1 subagent waiting")
	expectText(t, "status", w.Valet("status").Stdout, "a subagent, at ")
	s.Prompt("/quota-resume cancel")
	s.AwaitReply(fake.DefaultText)
}

func TestCancelCoversAParentOnItsSubagentsPlan(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := newDelegation(t, host).w
		w.Plan = harness.Claude
		delegate := fake.Bash("pi --mode json --no-session --model " + host.Model(harness.Claude) + " -p hello </dev/null >/dev/null")
		if host.IsOMP() {
			delegate = fake.Call("task", map[string]any{"context": "None.", "tasks": []any{map[string]any{"agent": "helper", "task": "Do the job"}}})
		}
		w.Provider.Queue(delegate)
		w.Provider.AnswerTurns(func(r fake.Request) fake.Reply {
			if strings.Contains(strings.Join(r.Texts(fake.User), " "), task) {
				return fake.Text("The parent is done.")
			}
			return fake.Exhaust(time.Hour)
		})
		s := w.Start(harness.Bare())
		s.Prompt(task)
		s.AwaitStatus("1 subagent waiting")
		expectResult(t, w.Valet("cancel", "--all"), 0)
		s.AwaitNotice("The wait is cancelled")
		w.Await("nothing to be left that will resume", func() bool { return statusPart(w, "Will resume") == "" })
	})
}

func TestASubagentOverMaxResumeTokensFailsWithOneReason(t *testing.T) {
	t.Parallel()
	d := newDelegation(t, harness.OMP, "one")
	d.w.QuotaConfig(`{"maxResumeTokens": 1000}`)
	s := d.start(time.Hour)
	s.AwaitNotice("A subagent's wait has ended")
	expect(t, "notices that name the limit", len(s.Notices("more than maxResumeTokens")), 1)
}

func TestResumeTellsOfItsSubagents(t *testing.T) {
	t.Parallel()
	w := newDelegation(t, harness.Pi).w
	w.Provider.ExhaustSecondUntil(time.Now().Add(time.Hour))
	w.Print(task, harness.Bare())
	w.Provider.ExhaustSecondUntil(time.Now())
	child := fake.Bash("pi --mode json --no-session --model " + harness.Pi.Model(harness.Claude) + " -p hello </dev/null >/dev/null")
	w.Provider.Queue(child, fake.Exhaust(15*time.Second), fake.Text("The first child is done."), child, fake.Exhaust(30*time.Hour))
	expectResult(t, w.Valet("resume", "--last"), 0, "A subagent has hit a usage limit, and resumes at", "not within holdHours")
}
