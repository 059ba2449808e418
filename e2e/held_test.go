package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const blocker = `export default (pi) => pi.on("tool_call", () => ({ block: true, reason: "Not here." }));`

// readOnlyFlag is an extension whose flag blocks every tool.
const readOnlyFlag = `export default (pi) => {
	pi.registerFlag("read-only", { type: "boolean" });
	pi.on("tool_call", () => (pi.getFlag("read-only") ? { block: true, reason: "Read only." } : undefined));
};`

// pastTheDelay is long enough for a retry that was going to come.
const pastTheDelay = 8 * time.Second

func git(t *testing.T, w *harness.World, args ...string) {
	t.Helper()
	runOutside(t, w.Project, "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
}

// onFeatureBranch makes the project a repository, in which only the branch "feature" has an extension.
func onFeatureBranch(t *testing.T, w *harness.World, extension string) (trusting harness.Option) {
	git(t, w, "init", "-q", "-b", "main")
	git(t, w, "commit", "-q", "--allow-empty", "-m", "Start")
	git(t, w, "checkout", "-q", "-b", "feature")
	w.WriteFile("."+w.Host.Command()+"/extensions/gate.ts", extension)
	git(t, w, "add", ".")
	git(t, w, "commit", "-q", "-m", "Add an extension")
	if w.Host.IsOMP() {
		return harness.Args()
	}
	return harness.Args("--approve")
}

// expectHeld checks that an open session says what differs in each of the three places, and runs nothing until it is told to.
func expectHeld(t *testing.T, w *harness.World, s *harness.Session, difference string) {
	t.Helper()
	expectText(t, "the notice", s.AwaitNotice("is held").Text, difference, "/quota-resume now")
	expectText(t, "the footer", s.AwaitStatus("held"), "/quota-resume now")
	expectText(t, "what needs the user", statusPart(w, "Needs you"), difference, "/quota-resume now")
	time.Sleep(pastTheDelay)
	expect(t, "answered turns", len(turns(w, 200)), 0)
	s.Prompt("/quota-resume now")
	s.AwaitReply(fake.DefaultText)
}

func TestAReopenedSessionThatAllowsMoreIsHeld(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		type change func(*harness.World) (stop, reopen []string)
		cases := map[string]change{
			"gate.ts": func(w *harness.World) (stop, reopen []string) {
				return []string{"-e", w.WriteFile("gate.ts", blocker)}, nil
			},
			"installed.ts": func(w *harness.World) (stop, reopen []string) {
				w.WriteFile(filepath.Join(w.AgentDir, "extensions", "installed.ts"), blocker)
				return nil, []string{"--no-extensions"}
			},
			"bash": func(*harness.World) (stop, reopen []string) {
				return []string{"--tools", "read"}, []string{"--tools", "read,bash"}
			},
		}
		if host.IsOMP() {
			cases["always-ask"] = func(*harness.World) (stop, reopen []string) { return []string{"--approval-mode", "always-ask"}, nil }
		} else {
			cases["trusted"] = func(w *harness.World) (stop, reopen []string) {
				w.WriteFile(".pi/settings.json", "{}")
				return []string{"--no-approve"}, []string{"--approve"}
			}
		}
		for difference, prepare := range cases {
			t.Run(difference, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				stop, reopen := prepare(w)
				file := stopInPrintMode(w, harness.Args(stop...))
				expectHeld(t, w, w.Start(harness.Open(file), harness.Args(reopen...)), difference)
			})
		}
	})
}

func TestALostApprovalRuleOfOMPsHoldsATurn(t *testing.T) {
	onHosts(t, []harness.Host{harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		rules := w.WriteFile(".omp/config.yml", `{tools: {approval: {eval: deny}}, bash: {patterns: [{match: "rm *", approval: prompt}]}}`)
		file := stopInPrintMode(w)
		orFail(t, os.Remove(rules))
		expectResult(t, w.Valet("resume", file.Path), 1, "allow more for bash rm *, eval")
	})
}

func TestHarmlessChangesDoNotHoldATurn(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		trusting := onFeatureBranch(t, w, `export default () => {};`)
		file := stopInPrintMode(w, trusting)
		w.WriteFile("notes.txt", "new")
		git(t, w, "add", ".")
		git(t, w, "commit", "-q", "-m", "Take notes")
		w.WriteFile("notes.txt", "edited")
		expectResult(t, w.Valet("install"), 0)
		stricter := harness.Args("--tools", "read")
		if host.IsOMP() {
			stricter = harness.Args("--approval-mode", "write")
		}

		term := w.StartTerminal(harness.Bare(), harness.Open(file), trusting, stricter)
		term.AwaitScreen(fake.DefaultText)
		expectAbsent(t, "the screen", term.Screen(), "held")
	})
}

func TestWhatChangesInAnOpenSessionHoldsItsTurnUntilItIsUndone(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w, onFeatureBranch(t, w, `export default () => {};`))
		git(t, w, "checkout", "-q", "main")
		recoverEarly(w, s)
		expectText(t, "the notice", s.AwaitNotice("is held").Text, "main", "feature")
		time.Sleep(pastTheDelay)
		expect(t, "answered turns", len(turns(w, 200)), 0)
		git(t, w, "checkout", "-q", "feature")
		s.AwaitNotice("no longer held")
		s.AwaitReply(fake.DefaultText)
	})
}

func TestAToolThatIsAddedJustBeforeTheRetryHoldsIt(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		// No event tells of this.
		widen := w.WriteFile("widen.ts", `export default (pi) => {
			pi.on("session_start", () => pi.setActiveTools(["read"]));
			pi.registerCommand("widen", { handler: () => pi.setActiveTools(["read", "bash"]) });
		};`)
		s := startWaiting(w, harness.Extension(widen))
		s.Prompt("/widen")
		w.Provider.Recover()
		checkUsage(t, w)
		expectHeld(t, w, s, "bash")
	})
}

func TestAMenuThatWasOpenAsAToolWasAddedDoesNotRunTheTurn(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		widen := w.WriteFile("widen.ts", `import { existsSync, writeFileSync } from "node:fs";
		export default (pi) => pi.on("session_start", () => {
			pi.setActiveTools(["read"]);
			const timer = setInterval(async () => {
				if (!existsSync("widen")) return;
				clearInterval(timer);
				await pi.setActiveTools(["read", "bash"]);
				writeFileSync("widen", "done");
			}, 20).unref();
		});`)
		w.Provider.ExhaustFor(2 * time.Hour)
		term := w.StartTerminal(harness.Extension(widen))
		term.Submit(task)
		term.AwaitScreen("quota: resumes")
		openMenu(term)
		w.Provider.Recover()
		w.WriteFile("widen", "")
		term.Await("the new tool", func() bool { return w.ReadFile("widen") == "done" })
		pick(t, term, "Try again now")
		term.AwaitScreen("Run it now all the same")
		expect(t, "answered turns", len(turns(w, 200)), 0)
		pick(t, term, "Run it now all the same")
		term.AwaitScreen(fake.DefaultText)
	})
}

func TestOpenHoldsATurnWhoseExtensionsFlagIsLost(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.WriteFile(filepath.Join(w.AgentDir, "extensions", "modes.ts"), readOnlyFlag)
		file := stopInPrintMode(w, harness.Args("--read-only"))
		w.Provider.Queue(fake.Bash(countedTool))
		term := w.SpawnTerminal(w.Command("pi-valet", harness.Args("open", idOf(file))), 200, 40)
		term.AwaitScreen("quota: held")
		term.AwaitScreen("--read-only")
		time.Sleep(pastTheDelay)
		expect(t, "answered turns", len(turns(w, 200)), 0)
		term.Submit("/quit")
		term.Wait()

		expectResult(t, w.Valet("resume", idOf(file), "--", "--read-only"), 0)
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "")
	})
}

func TestThePickerOpensASessionAsItIsNow(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	w.Print(task)
	picker := w.SpawnTerminal(w.Command("pi-valet"), 120, 40)
	picker.AwaitScreen("ogin timeout")
	stopInPrintMode(w, harness.Open(w.SessionFiles()[0]), harness.Args("--approval-mode", "always-ask"))
	w.Provider.Queue(fake.Bash(countedTool))

	picker.Press(harness.Enter)
	picker.AwaitScreen("Approve")
	expect(t, "the tool's work", w.ReadFile("ran.txt"), "")
}

func TestABackgroundWaiterStaysOffAnotherBranch(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		notifyingConfig(w, "")
		file := stopCounting(t, w, ".", "apples", onFeatureBranch(t, w, blocker))
		expectResult(t, w.Valet("resume", "--all", "--background"), 0)
		log := awaitBackgroundWaiter(w, file)
		git(t, w, "checkout", "-q", "main")
		w.Provider.Recover()
		w.Provider.Queue(fake.Bash(countedTool))
		checkUsage(t, w)

		awaitWaiterGone(t, w, log)
		expect(t, "answered turns", len(turns(w, 200)), 0)
		awaitNotified(w, "feature")
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "main", "feature", "--anyway")
		expectResult(t, w.Valet("resume", idOf(file)), 1, "feature", "--anyway")
		expectResult(t, w.Valet("resume", "--anyway", idOf(file)), 0)
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
	})
}

func TestResumeHoldsATurnWhoseProjectExtensionHasChanged(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w, onFeatureBranch(t, w, blocker))
		gate := w.WriteFile("."+host.Command()+"/extensions/gate.ts", `export default () => {};`)
		expectResult(t, w.Valet("resume", file.Path), 1, "gate.ts", "--anyway")
		orFail(t, os.Remove(gate))
		expectResult(t, w.Valet("resume", file.Path), 1, "gate.ts", "--anyway")
		expect(t, "answered turns", len(turns(w, 200)), 0)
		git(t, w, "checkout", "-q", ".")
		expectResult(t, w.Valet("resume", file.Path), 0)
	})
}

// asUser returns a prefix for a shell command that makes it see a user id. Files keep their real owner.
func asUser(t *testing.T, id int) string {
	t.Helper()
	prefix := fmt.Sprintf("unshare --user --map-user=%d ", id)
	if output, err := exec.Command("sh", "-c", prefix+"true").CombinedOutput(); err != nil {
		t.Skipf("this machine does not let us change the user: %v: %s", err, output)
	}
	return prefix
}

func TestATurnDoesNotResumeAsRoot(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	w.Provider.ExhaustFor(time.Hour)
	w.Spawn(inShell(w, asUser(t, 1000)+shellWords(w.HostCommand(harness.Args("-p", task))))).Wait()
	w.Provider.Recover()

	expectResult(t, w.Spawn(inShell(w, asUser(t, 0)+"pi-valet resume --all")).Wait(), 1, "root")
	expect(t, "answered turns", len(turns(w, 200)), 0)
	expectResult(t, w.Spawn(inShell(w, asUser(t, 1000)+"pi-valet resume --all")).Wait(), 0)
}

func TestACopyOfAWaitingSessionDoesNotRunToo(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		stopped := w.ReadFile(file.Path)
		beside := w.WriteFile(strings.TrimSuffix(file.Path, ".jsonl")+".sync-conflict.jsonl", stopped)
		elsewhere := w.WriteFile(filepath.Join(filepath.Dir(file.Path)+" 2", filepath.Base(file.Path)), stopped)
		w.Provider.Queue(fake.Bash(countedTool))

		expectResult(t, w.Valet("resume", "--all"), 1, "Finished 1 of 3", "copy")
		awaitWaitEnded(w, file, "succeeded")
		expectResult(t, w.Valet("resume", "--all"), 1, "Finished 0 of 2")
		expectResult(t, w.Valet("resume", elsewhere), 1, "copy")
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "copy")
		w.Start(harness.Open(w.SessionFile(beside))).AwaitNotice("copy")
		time.Sleep(pastTheDelay)
		expect(t, "answered turns", len(turns(w, 200)), 2)
	})
}
