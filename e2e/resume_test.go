package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// gatekeeper is a guard extension: it lets a tool run only if the user agrees.
const gatekeeper = `export default (pi) => pi.on("tool_call", async (_, ctx) =>
	(await ctx.ui.confirm("Let it run?", "A tool wants to.")) ? undefined : { block: true, reason: "The gatekeeper says no." });`

// stopInPrintMode leaves a closed session whose turn hit a limit that has since been lifted.
func stopInPrintMode(w *harness.World, options ...harness.Option) harness.SessionFile {
	w.Provider.ExhaustFor(time.Hour)
	w.Print(task, options...)
	w.Provider.Recover()
	files := w.SessionFiles()
	return files[len(files)-1]
}

func spawnValet(w *harness.World, args ...string) *harness.Process {
	return w.Spawn(w.Command("pi-valet", harness.Args(args...)))
}

func awaitStderr(p *harness.Process, text string) {
	p.Await(text, func() bool { return strings.Contains(p.Stderr(), text) })
}

func expectResult(t *testing.T, result harness.Result, code int, stderr ...string) {
	t.Helper()
	if result.Code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", result.Code, code, result.Stdout, result.Stderr)
	}
	expectText(t, "standard error", result.Stderr, stderr...)
}

func toolsOf(request fake.Request) []string {
	var names []string
	for _, name := range gjson.Get(request.Body, "tools.#.name").Array() {
		names = append(names, name.Str)
	}
	slices.Sort(names)
	return names
}

func TestResumeFinishesAPrintedTaskAcrossTwoLimits(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		const reply = "Done:\n\n\tif ok {\n\t    return\n\t}"
		w.Provider.Queue(fake.Bash("echo one >> ran.txt"), fake.Exhaust(10*time.Second),
			fake.Bash("echo two >> ran.txt"), fake.Exhaust(10*time.Second), fake.Text("\x1b[31m"+reply))
		expect(t, "the host failed", w.Print(task).Code != 0, true)

		result := w.Valet("resume", "--last")
		expectResult(t, result, 0, "tools will run unattended", "Resuming the stopped turn")
		expect(t, "the output", result.Stdout, reply+"\n")
		expect(t, "the tools' work", w.ReadFile("ran.txt"), "one\ntwo\n")
		expect(t, "sessions", len(w.SessionFiles()), 1)
		expectCleanResume(t, w, w.SessionFiles()[0])
		awaitWaitEnded(w, w.SessionFiles()[0], "succeeded")
		expect(t, "the tools of the last request", strings.Join(toolsOf(turns(w, 200)[2]), " "), strings.Join(toolsOf(turns(w, 200)[0]), " "))
		left, _ := filepath.Glob(filepath.Join(w.Temp, "pi-valet-*"))
		expect(t, "temporary folders left", len(left), 0)

		expectResult(t, w.Valet("resume", "--last"), 1, "did not stop on a quota")
	})
}

func TestResumeRestoresTheGuards(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		guard := w.WriteFile("gate.ts", gatekeeper)
		file := stopInPrintMode(w, harness.Args("-e", "gate.ts", "--tools", "read,bash", "--append-system-prompt", "Speak like a butler."))

		if err := os.Remove(guard); err != nil {
			t.Fatal(err)
		}
		expectResult(t, w.Valet("resume", file.Path), 1, "gate.ts, which is gone", "-- --extension PATH")
		w.WriteFile(guard, "export default (")
		expectResult(t, w.Valet("resume", file.Path), 1, "gate.ts")
		expect(t, "turns without the guard", len(turns(w, 200)), 0)

		w.WriteFile(guard, gatekeeper)
		w.Provider.Queue(fake.Bash("echo ran >> ran.txt"))
		elsewhere := w.Spawn(w.Command("pi-valet", harness.Dir(w.Home), harness.Args("resume", file.Path)))
		expectResult(t, elsewhere.Wait(), 0, "Declined a dialog: Let it run?")
		failed, retried := turns(w, 429)[0], turns(w, 200)[0]
		expect(t, "the tools", strings.Join(toolsOf(retried), " "), strings.Join(toolsOf(failed), " "))
		expect(t, "some tools were offered", len(toolsOf(retried)) > 0, true)
		expectText(t, "the system prompt", retried.System, "Speak like a butler.")
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "")
	})
}

func TestResumeKeepsTheApprovalModeOfOMPsTerminal(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.CodexWebSocket)
	w.Provider.ExhaustFor(time.Hour)
	term := w.StartTerminal(harness.Args("--approval-mode", "always-ask"))
	term.Submit(task)
	term.AwaitScreen(limitNotice)
	term.Close()
	w.Provider.Recover()

	w.Provider.Queue(fake.Bash("echo ran >> ran.txt"))
	expectResult(t, w.Valet("resume", "--last"), 0, "Declined a dialog")
	expect(t, "the tool's work", w.ReadFile("ran.txt"), "")
}

func TestResumeKeepsPisTrust(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Codex)
		before := stopInPrintMode(w)
		w.WriteFile(".pi/extensions/gate.ts", gatekeeper)
		trusted := stopInPrintMode(w, harness.Args("--approve"))

		w.Provider.Queue(fake.Bash("echo trusted >> ran.txt"))
		expectResult(t, w.Valet("resume", trusted.Path), 0, "Declined a dialog")
		// Nobody agreed to an extension that came after this session's start.
		w.Provider.Queue(fake.Bash("echo before >> ran.txt"))
		expectResult(t, w.Valet("resume", before.Path), 0)
		expect(t, "the tools' work", w.ReadFile("ran.txt"), "before\n")
	})
}

func TestResumeNeedsNoInstalledExtension(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.CodexWebSocket)
		file := stopInPrintMode(w, harness.Bare())

		refusal := w.Valet("resume", "--last")
		expectResult(t, refusal, 1, "no record of its tools")
		_, suggested, _ := strings.Cut(refusal.Stderr, "For example: ")
		expectResult(t, w.Valet(append([]string{"resume", "--last"}, strings.Fields(suggested)...)...), 0)
		expectCleanResume(t, w, file)
	})
}

func TestResumeOnAnotherModelAndAFailure(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	file := stopInPrintMode(w)
	w.Provider.Queue(fake.HTTP(400, `{"error":{"message":"No such parameter"}}`))

	result := w.Valet("resume", file.Path, "--", "--model", harness.Pi.Model(harness.Codex))
	expectResult(t, result, 1, "the turn failed", "No such parameter")
	expect(t, "the output", result.Stdout, "")
	expect(t, "the provider", turns(w, 400)[0].Host, fake.CodexHost)
}

func TestResumeWaitsWithTheSessionClosed(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Codex)
	s := startWaiting(w)
	file := s.File()
	expectResult(t, w.Valet("resume", file.Path), 1, "open in another process")
	s.Close()
	expectText(t, "status", w.Valet("status").Stdout, "Waiting: 1 session", "closed; `pi-valet resume ", "100%")
	stored := w.ReadFile(file.Path)

	waiting := spawnValet(w, "resume", file.Path)
	awaitStderr(waiting, limitNotice)
	waiting.Await("the host to be closed", func() bool { return len(waiting.Children()) == 0 })
	status := gjson.Parse(w.Valet("status", "--json").Stdout)
	expect(t, "status", status.Get(`[waiting.#,waiting.0.watched,waiting.0.open,accounts.0.windows.0.exhausted]`).Raw, "[1,true,false,true]")
	expect(t, "the resume time", status.Get("waiting.0.resumeAt").Time().Unix(), status.Get("waiting.0.resetAt").Time().Unix()+1)
	waiting.Signal(os.Interrupt)
	expectResult(t, waiting.Wait(), 130)
	expect(t, "the session", w.ReadFile(file.Path), stored)

	waiting = spawnValet(w, "resume", file.Path)
	awaitStderr(waiting, limitNotice)
	s = w.Start(harness.Open(file))
	s.AwaitStatus("resumes")
	s.Prompt("/quota-resume cancel")
	expectResult(t, waiting.Wait(), 1, "ended in the session meanwhile: cancelled")
	expect(t, "answered turns", len(turns(w, 200)), 0)
}

// runningResume has finished one tool, and is in the middle of the model's next step.
func runningResume(w *harness.World) (*harness.Process, harness.SessionFile) {
	file := stopInPrintMode(w)
	w.Provider.Queue(fake.Bash("echo finished work"), fake.Text("Half a thought").StalledBy(fake.NewGate()))
	running := spawnValet(w, "resume", file.Path)
	running.Await("the second step", func() bool { return len(turns(w, 200)) == 2 })
	return running, file
}

func TestAPersonTakesOverFromResume(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		running, file := runningResume(w)
		// Stopped, the command cannot let go, so the person's input meets the hold.
		running.Pause()
		term := w.StartTerminal(harness.Open(file))
		term.AwaitScreen("taking over from pi-valet resume")
		term.Submit("What did you finish?")
		term.AwaitScreen("is handing this session over")
		term.AwaitScreen("What did you finish?")
		running.Continue()
		expectResult(t, running.Wait(), 1, "handed over")
		term.AwaitScreen("Took this session over")

		term.Press(harness.Enter)
		term.AwaitScreen(fake.DefaultText)
		last := turns(w, 200)[2]
		expectText(t, "the tool results sent", strings.Join(last.Texts(fake.ToolResult), ""), "finished work")
		expectText(t, "the user's words", strings.Join(last.Texts(fake.User), ""), task, "What did you finish?")
		w.Await("the reply to be stored", func() bool { return strings.Contains(w.ReadFile(file.Path), fake.DefaultText) })
		expect(t, "user messages", file.UserMessages(), 2)
		expect(t, "custom messages", file.CustomMessages(), 0)
	})
}

// An extension that is slow to load keeps the person's host between reading the file and taking its lease.
func TestAHostThatLoadedTheSessionBeforeResumeEndedReadsItAgain(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file, gate := stopInPrintMode(w), fake.NewGate()
		w.Provider.Queue(fake.Text("Finished alone.").HeldBy(gate))
		running := spawnValet(w, "resume", file.Path)
		running.Await("the retry", func() bool { return len(turns(w, 200)) == 1 })
		slow := w.WriteFile("slow.ts", `import { existsSync, writeFileSync } from "node:fs";
			export default async () => {
				writeFileSync("loading", "yes");
				while (!existsSync("go-on")) await new Promise((done) => setTimeout(done, 20));
			};`)
		term := w.SpawnTerminal(w.HostCommand(harness.Open(file), harness.Extension(slow)), 120, 50)
		w.Await("the host to be loading", func() bool { return w.ReadFile("loading") != "" })
		gate.Open()
		expectResult(t, running.Wait(), 0)
		w.WriteFile("go-on", "")

		term.AwaitScreen("Took this session over")
		term.AwaitScreen("Finished alone.")
	})
}

func TestResumeLeavesNoHostBehind(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		for name, signal := range map[string]os.Signal{"interrupted": os.Interrupt, "killed": os.Kill} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				running, file := runningResume(w)
				running.Signal(signal)
				running.Wait()
				w.Await("the session to be closed", func() bool { return !gjson.Get(w.Valet("ls", "--json").Stdout, "0.open").Bool() })
				expect(t, "tool results kept", len(file.Messages("toolResult")), 1)
			})
		}
	})
}
