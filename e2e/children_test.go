package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const (
	childsTask   = "Migrate the orders table"
	subagentMark = "pi-valet-subagent"
)

// childWorld has a parent on Codex, and no quota for a child on Claude.
func childWorld(t *testing.T, host harness.Host) *harness.World {
	t.Helper()
	w := newDelegation(t, host).w
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	return w
}

func printRun(host harness.Host, args string) string {
	return fmt.Sprintf("%s --model %s %s -p %q </dev/null", host.Command(), host.Model(harness.Claude), args, childsTask)
}

// childsSession returns what `ls --subagents` says of the one session that began with the child's task.
func childsSession(t *testing.T, w *harness.World) gjson.Result {
	t.Helper()
	all := w.Valet("ls", "--all", "--subagents", "--json").Stdout
	found := gjson.Get(all, `#(firstMessage%"*`+childsTask+`*")#`).Array()
	if len(found) != 1 {
		t.Fatalf("want one session of the child's, got %s", all)
	}
	return found[0]
}

func expectStoppedSubagent(t *testing.T, w *harness.World) harness.SessionFile {
	t.Helper()
	child := childsSession(t, w)
	expect(t, "the child is a subagent", child.Get("subagent").Bool(), true)
	expect(t, "the child's state", child.Get("state").Str, "quota")
	expectAbsent(t, "ls", w.Valet("ls", "--all").Stdout, child.Get("id").Str)
	expect(t, "what needs the user", statusPart(w, "Needs you"), "")
	expectResult(t, w.Valet("resume", "--all"), 0, "No closed session is waiting")
	return w.SessionFile(child.Get("path").Str)
}

func expectStoppedUsersSession(t *testing.T, w *harness.World) {
	t.Helper()
	expect(t, "the script is a subagent", childsSession(t, w).Get("subagent").Bool(), false)
	expectText(t, "what needs the user", statusPart(w, "Needs you"), "pi-valet resume")
}

func TestAToolsPrintRunIsASubagents(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		w.Provider.Queue(fake.Bash(printRun(host, "")))
		s := w.Start(harness.Bare())
		s.Ask(task)
		child := expectStoppedSubagent(t, w)
		expect(t, "the child's marks", len(child.Customs(subagentMark)), 1)
		expect(t, "the parent's marks", len(s.File().Customs(subagentMark)), 0)
		s.Call("bash", harness.Fields{"command": "pi-valet resume --last 2> refusal.txt"})
		expectText(t, "what the person's --last says", w.ReadFile("refusal.txt"), "no closed session of yours")
	})
}

func TestAToolsPrintRunOfTheOtherHostIsASubagents(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w, other := childWorld(t, host), harness.OMP
		if host.IsOMP() {
			other = harness.Pi
		}
		w.AddHost(other)
		w.Provider.Queue(fake.Bash(printRun(other, "-e "+harness.Checkout())))
		w.Start(harness.Bare()).Ask(task)
		expectStoppedSubagent(t, w)
	})
}

func TestAScriptThatThePersonStartsInAHostIsTheirs(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		// The host itself may have inherited a tool's variables, as through tmux.
		s := w.Start(harness.Bare(), harness.Env("PI_SESSION_ID=earlier", "PI_VALET_STARTED_BY=agent"))
		w.Provider.Queue(fake.Bash("true"))
		s.Ask(task)
		s.Call("bash", harness.Fields{"command": printRun(host, "")})
		expectStoppedUsersSession(t, w)
	})
}

func TestAScriptThatIsTypedAfterAnExclamationMarkIsThePersons(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		w.WriteFile("job.sh", printRun(host, "--mode json")+" >/dev/null 2>&1; echo $? > code.txt")
		w.StartTerminal(harness.Bare()).Submit("!bash job.sh")
		w.Await("the script to end", func() bool { return w.ReadFile("code.txt") != "" })
		expectStoppedUsersSession(t, w)
	})
}

func TestAScriptOnATerminalIsThePersons(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		w.SpawnTerminal(inShell(w, printRun(host, ""), harness.Env("PI_SESSION_ID=earlier", "PI_VALET_STARTED_BY=agent")), 100, 30).Wait()
		expectStoppedUsersSession(t, w)
	})
}

func TestAToolThatCarriesOnTheUsersSessionLeavesItTheirs(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		expectResult(t, w.Print(task, harness.Bare()), 0)
		file := w.SessionFiles()[0]
		w.Provider.Queue(fake.Bash(printRun(host, "-c")))
		w.Start(harness.Bare(), harness.Args("--no-session")).Ask("Have it go on")

		expect(t, "marks", len(file.Customs(subagentMark)), 0)
		expect(t, "the session's state in ls", listed(w, file).Get("state").Str, "quota")
		expectResult(t, w.Valet("resume", "--all"), 0, "No closed session is waiting")
	})
}

func TestAToolsWaitingRunThatIsAbortedDoesNotNeedTheUser(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		w.Provider.Queue(fake.Bash(printRun(host, "--wait-for-quota")))
		s := w.Start(harness.Bare())
		s.Prompt(task)
		w.Await("the child to hit the limit", func() bool { return len(turns(w, 429)) > 0 })
		w.Await("the child to wait", func() bool { return statusPart(w, "Will resume") != "" })
		s.Call("abort", nil)
		w.Await("the child to end", func() bool { return statusPart(w, "Will resume") == "" })
		expectStoppedSubagent(t, w)
	})
}

func TestAToolResumesItsOwnPrintRun(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := newDelegation(t, host).w
		script := printRun(host, "") + " || pi-valet resume --last > reply.txt"
		w.Provider.Queue(fake.Bash(script), fake.Exhaust(w.ShortLimit()), fake.Text("It is migrated."))
		w.Start(harness.Bare()).Prompt(task)
		w.Await("the child's reply", func() bool { return w.ReadFile("reply.txt") == "It is migrated.\n" })
		child := w.SessionFile(childsSession(t, w).Get("path").Str)
		expect(t, "the child's marks", len(child.Customs(subagentMark)), 1)
	})
}

func TestASubagentsSessionThatTheUserCarriesOnShowsWhileItWaits(t *testing.T) {
	t.Parallel()
	w := newDelegation(t, harness.Pi).w
	w.Provider.Queue(fake.Bash(printRun(harness.Pi, "")))
	w.Start(harness.Bare()).Ask(task)
	child := w.SessionFile(childsSession(t, w).Get("path").Str)
	s := startWaiting(w, harness.Bare(), harness.Open(child))
	w.Await("status to show the wait", func() bool { return strings.Contains(statusPart(w, "Will resume"), idOf(child)[:8]) })

	s.Call("clone", nil)
	expect(t, "ls lists the user's fork", listed(w, s.File()).Exists() && idOf(s.File()) != idOf(child), true)
}

func TestOpeningASubagentsSessionDoesNotResumeIt(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	w.Print(task, harness.Env("PI_SESSION_ID=parent"))
	s := w.Start(harness.Open(w.SessionFiles()[0]))
	s.AwaitNotice("An agent had started this turn")
	expect(t, "what will resume", statusPart(w, "Will resume"), "")
}

func TestOMPsOwnSubagentsAreListedOnRequest(t *testing.T) {
	onHosts(t, []harness.Host{harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := childWorld(t, host)
		w.QuotaConfig(`{"holdHours": 0}`)
		w.Provider.Queue(fake.Call("task", map[string]any{"context": "None.", "tasks": []any{map[string]any{"agent": "helper", "task": childsTask}}}))
		w.Start(harness.Bare()).Prompt(task)
		var child gjson.Result
		w.Await("the child to be stopped", func() bool {
			child = gjson.Get(w.Valet("ls", "--subagents", "--json").Stdout, `#(state=="quota")`)
			return child.Exists()
		})
		expect(t, "the child is a subagent", child.Get("subagent").Bool(), true)
		expect(t, "its marks", len(w.SessionFile(child.Get("path").Str).Customs(subagentMark)), 0)
		expectText(t, "show", w.Valet("show", child.Get("id").Str).Stdout, childsTask)
	})
}

func TestTheDeadChildrenOfSubagentPackagesAreNotTheUsers(t *testing.T) {
	t.Parallel()
	subagent := func(background bool) fake.Reply {
		return fake.Call("subagent", map[string]any{"agent": "helper", "task": childsTask, "async": background})
	}
	agent := func(background bool) fake.Reply {
		return fake.Call("Agent", map[string]any{"subagent_type": "helper", "description": "Migrate", "prompt": childsTask, "run_in_background": background})
	}
	for name, c := range map[string]struct {
		from     string
		delegate fake.Reply
		// marks is 0 where the child loads no extension, or the host has none.
		marks     int
		uninstall bool
	}{
		"pi-subagents":                {from: "pi-subagents", delegate: subagent(false)},
		"pi-subagents-background":     {from: "pi-subagents", delegate: subagent(true), marks: 1},
		"tintinweb":                   {from: "@tintinweb/pi-subagents", delegate: agent(false), marks: 1},
		"tintinweb-background":        {from: "@tintinweb/pi-subagents", delegate: agent(true), marks: 1},
		"tintinweb-without-extension": {from: "@tintinweb/pi-subagents", delegate: agent(false), uninstall: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := childWorld(t, harness.Pi)
			w.QuotaConfig(`{"holdHours": 0}`)
			if c.uninstall {
				expectResult(t, w.Valet("uninstall"), 0)
			}
			if c.from == "pi-subagents" {
				w.Provider.Queue(fake.Call("subagents_enable", map[string]any{}))
			}
			w.Provider.Queue(c.delegate)
			s := w.Start(harness.Bare(), harness.Extension(filepath.Join(harness.Checkout(), ".tools/subagent-packages/node_modules", c.from)))
			s.Prompt(task)
			w.Await("the child to hit the limit", func() bool { return len(turns(w, 429)) > 0 })
			w.Await("the child to end", func() bool {
				return strings.Contains(w.Valet("ls", "--subagents").Stdout, "\tquota\tclosed\t")
			})
			expect(t, "the child's marks", len(expectStoppedSubagent(t, w).Customs(subagentMark)), c.marks)
			expect(t, "ls lists the parent", listed(w, s.File()).Exists(), true)
		})
	}
}
