package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// gatekeeper is a guard extension that is slow to start. It then lets a tool run only if the user agrees.
const gatekeeper = `export default (pi) => {
	let started = false;
	pi.on("session_start", async () => { started = await new Promise((done) => setTimeout(done, 1500, true)); });
	pi.on("tool_call", async (_, ctx) =>
		!started || (await ctx.ui.confirm("Let it run?", "A tool wants to.")) ? undefined : { block: true, reason: "The gatekeeper says no." });
};`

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

// With an extension's tool, OMP adds a write tool that reaches that tool alone.
func TestResumeKeepsOMPReadOnly(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	w.WriteFile("tool.ts", `export default (pi) => pi.registerTool({ name: "deploy", label: "Deploy", description: "Deploys",
		parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });`)
	file := stopInPrintMode(w, harness.Args("-e", "tool.ts", "--tools", "read"))
	w.Provider.Queue(fake.Write("written.txt", "text"))
	expectResult(t, w.Valet("resume", file.Path), 0)
	expect(t, "the file", w.ReadFile("written.txt"), "")
}

func TestResumeRefusesOMPsPlanMode(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	w.Provider.ExhaustFor(time.Hour)
	term := w.StartTerminal()
	term.Submit("/plan")
	term.AwaitScreen("Plan mode enabled")
	term.Submit(task)
	term.AwaitScreen(limitNotice)
	term.Close()
	expectResult(t, w.Valet("resume", "--last"), 1, "plan mode")
}

func TestResumeWithOMPsTrustedExtensions(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	file := stopInPrintMode(w, harness.Bare(),
		harness.Args("--trusted-extension", harness.Checkout()+"/extension/index.ts", "--trusted-extension", w.WriteFile("gate.ts", gatekeeper)))
	w.Provider.Queue(fake.Bash("true"))
	expectResult(t, w.Valet("resume", file.Path), 0, "Declined a dialog")
}

func TestGuardsWhenAPersonReopensAWait(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		w.Print(task, harness.Args("--tools", "read,grep", "--append-system-prompt", "Speak like a butler."))
		file := w.SessionFiles()[0]

		s := w.Start(harness.Open(file), harness.Args("--tools", "read"))
		expectText(t, "the notice", s.AwaitNotice("is held").Text, "--append-system-prompt", "pi-valet resume")
		s.Close()

		w.Provider.Recover()
		picker := w.SpawnTerminal(w.Command("pi-valet"), 120, 40)
		picker.AwaitScreen("ogin timeout")
		picker.Press(harness.Enter)
		picker.AwaitScreen(fake.DefaultText)
		retried := turns(w, 200)[0]
		expectText(t, "the system prompt", retried.System, "Speak like a butler.")
		expectAbsent(t, "the tools", strings.Join(toolsOf(retried), " "), "bash")
		picker.Press(harness.CtrlC + harness.CtrlC)
		picker.Close()
	})
}
