package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestAWaitOutlastsARetryWithNoToken(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		w.ExpireClaudeLoginAt(time.Now().Add(-time.Hour))
		w.Provider.SetOffline(true)
		s := w.Start(harness.Open(file))
		s.AwaitStatus("cannot reach the provider")
		s.Prompt("/quota-resume now")
		s.AwaitNotice("the wait goes on")
		expect(t, "the wait", statusJSON(w).Get("waiting.0.watched").Bool(), true)

		w.Provider.SetOffline(false)
		s.AwaitReply(fake.DefaultText)
		expect(t, "user messages", file.UserMessages(), 1)
	})
}

func TestACancelThatCrossesAFallbackSwitchLeavesTheWayBack(t *testing.T) {
	t.Parallel()
	w := fallbackWorld(t, harness.Pi)
	slow := w.WriteFile("slow.ts", `import fs from "node:fs";
		export default (pi) => pi.on("model_select", async () => {
			fs.writeFileSync("switching", "yes");
			while (!fs.existsSync("go-on")) await new Promise((done) => setTimeout(done, 50));
		});`)
	s := startWaiting(w, harness.Extension(slow))
	s.Await("the switch", func() bool { return w.ReadFile("switching") != "" })
	s.Prompt("/quota-resume cancel")
	s.AwaitNotice("The wait is cancelled")
	w.WriteFile("go-on", "")

	s.AwaitNotice("It returns to " + harness.Pi.Model(harness.Claude))
	s.AwaitStatus("until claude-sonnet-4-6 is back")
	expect(t, "answered turns", len(turns(w, 200)), 0)
}

func TestCancelIsOnRecordThoughTheWaiterIsSuspended(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	file := stopCounting(t, w, ".", "apples")
	waiter := spawnValet(w, "resume", file.Path)
	awaitStderr(waiter, "The turn resumes")
	waiter.Pause()
	cancel := spawnValet(w, "cancel", file.Path)
	time.Sleep(time.Second)
	waiter.Kill()

	expectResult(t, cancel.Wait(), 0)
	waits := file.Customs("pi-valet-wait")
	expect(t, "the record", waits[len(waits)-1].Get("data.ended").Str, "cancelled")
}

func TestCancelKeepsAStartingHostFromRunningTheTurn(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		beforeEachStart(t, w, `case "$*" in *.jsonl*) echo yes > starting; sleep 12;; esac`)
		waiter := spawnValet(w, "resume", file.Path)
		waiter.Await("the host to start", func() bool { return w.ReadFile("starting") != "" })

		result := w.Valet("cancel", file.Path)
		expectResult(t, result, 0)
		expectAbsent(t, "what cancel says", result.Stderr, "running")
		expectResult(t, waiter.Wait(), 1, "cancelled")
		expect(t, "answered turns", len(turns(w, 200)), 0)
		awaitWaitEnded(w, file, "cancelled")
	})
}

func TestUninstallEndsBackgroundWaiters(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	expectResult(t, w.Valet("install"), 0)
	file := stopCounting(t, w, ".", "apples", harness.Bare())
	expectResult(t, w.Valet("resume", "--all", "--background"), 0)
	log := awaitBackgroundWaiter(w, file)

	result := w.Valet("uninstall")
	expectResult(t, result, 0)
	expectText(t, "the output", result.Stdout, "left stopped", "Count the apples")
	awaitWaiterGone(t, w, log)
}

func TestAWaitThatAnotherModelHasEndedNeedsTheUser(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		provider, id, _ := strings.Cut(host.Model(harness.Codex), "/")
		s.Call("set_model", harness.Fields{"provider": provider, "modelId": id})
		s.AwaitNotice("The model has changed")
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "/quota-resume now")
	})
}

func TestAScriptWhoseTurnIsNotFinishedFails(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		script := spawnScript(w, waitFlag, "--mode", "json")
		awaitStderr(script, "The turn resumes")
		expectResult(t, w.Valet("cancel", "--all"), 0)
		expectResult(t, script.Wait(), 1)
		if host.IsOMP() {
			return
		}

		stop := w.WriteFile("stop.ts", `export default (pi) => pi.registerTool({ name: "stop", label: "Stop", description: "Ends the turn",
			parameters: { type: "object", properties: {} }, execute: async () => ({ content: [], terminate: true }) });`)
		w.Provider.Recover()
		w.Provider.Queue(fake.Exhaust(w.ShortLimit()), fake.Call("stop", map[string]any{}))
		expectResult(t, spawnScript(w, waitFlag, "-e", stop).Wait(), 1, "may be unfinished")
	})
}

func TestResumeInTheBackgroundNeedsItsHost(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	stopInPrintMode(w)
	orFail(t, os.Remove(filepath.Join(w.Bin, "pi")))
	expectResult(t, w.Valet("resume", "--all", "--background"), 1, "cannot find pi")
}
