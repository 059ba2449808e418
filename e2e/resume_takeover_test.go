package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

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
		stored := w.ReadFile(file.Path)
		for _, prompt := range []string{"Meanwhile", "/quota-resume status"} {
			expectResult(t, w.Print(prompt, harness.Open(file)), 1, "the prompt was not sent")
		}
		expect(t, "the session after print mode", w.ReadFile(file.Path), stored)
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
// What it then appends hangs from the stopped turn.
func TestAHostThatLoadedTheSessionBeforeResumeEndedReadsItAgain(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file, gate := stopInPrintMode(w), fake.NewGate()
		w.Provider.Queue(fake.Text("Finished alone.").HeldBy(gate))
		running := spawnValet(w, "resume", file.Path)
		running.Await("the retry", func() bool { return len(turns(w, 200)) == 1 })
		slow := w.WriteFile("slow.ts", `import { existsSync, writeFileSync } from "node:fs";
			export default async (pi) => {
				pi.on("session_start", () => pi.appendEntry("slow-was-here", {}));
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
		term.Close()
		expect(t, "the state after closing", gjson.Get(w.Valet("ls", "--json").Stdout, "0.state").Str, "done")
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
