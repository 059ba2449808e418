package e2e

// No later OMP runs in these stories. Its changes are grafted onto 18.3.4 or imitated, as its source reads.

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestBothJobsRunAsInstalled(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		w.QuotaConfig(quickQuota)
		installed := w.Valet("install")
		expectResult(t, installed, 0)
		expectText(t, "install", installed.Stdout, host.Version()+" loads it, and has all")
		// Only its bundle can serve Pi now.
		w.WriteFile(filepath.Join(w.AgentDir, "extensions", "pi-valet", "extension", "hosts", "pi.ts"), "throw new Error()")

		w.Provider.ExhaustFor(w.ShortLimit())
		s := w.Start(harness.Bare())
		s.Prompt(task)
		s.AwaitReply(fake.DefaultText)
		s.AwaitName(fake.DefaultTitle)
		expectCleanResume(t, w, s.File())
		expect(t, "warnings of missing calls", len(s.Notices(" lacks ")), 0)
	})
}

// OMP cuts a load error at a fixed width, so a long path hides its cause. A trusted extension's error comes whole.
func TestTheStandInRefusesAPackageOfPis(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.StandIn, harness.Claude)
	extension := w.WriteFile(strings.Repeat("long-", 40)+"name.ts", `import "@earendil-works/pi-tui"; export default () => {};`)
	result := w.Print(task, harness.Bare(), harness.Args("--trusted-extension", extension))
	expectText(t, "OMP's error output", result.Stderr, "imports @earendil-works/pi-tui, which omp no longer provides")
}

func TestInstallFailsIfAHostRefusesTheExtension(t *testing.T) {
	t.Parallel()
	for _, login := range []string{"with a login", "without one"} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			w := harness.NewWorld(t, harness.StandIn, harness.Claude)
			if login == "without one" {
				orFail(t, os.Remove(filepath.Join(w.AgentDir, "agent.db")))
			}
			// As it starts, the host comes upon an import that it refuses.
			file := filepath.Join(w.AgentDir, "extensions", "pi-valet", "extension", "log.ts")
			beforeEachStart(t, w, fmt.Sprintf(`[ "$1" = --version ] || echo 'import type {} from "@earendil-works/pi-tui";' >> %q`, file))
			result := w.Valet("install")
			expectResult(t, result, 1, "OMP 18.3.4 did not load it", "imports @earendil-works/pi-tui")
			expect(t, "it promised to load", strings.Contains(result.Stdout, "loads when"), false)
		})
	}
}

func TestResumeGivesNoToolsWithoutTheFlagThatTurnsExtensionsOff(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.StandIn, harness.Claude)
	file := stopInPrintMode(w)
	w.WriteFile(file.Path, regexp.MustCompile(`"tools":\[[^]]*]`).ReplaceAllString(w.ReadFile(file.Path), `"tools":[]`))
	expectResult(t, w.Valet("resume", file.Path), 0)
	expectResult(t, w.Valet("resume", stopInPrintMode(w).Path, "--", "--no-tools"), 0)
	// The provider takes a request with no tools for something else than a turn.
	expect(t, "answered turns with tools", len(turns(w, 200)), 0)
}

// movingToACopy has a host go on in a copy of its session, with no event, as a second writer does from 18.4.9.
// The trigger is code that registers the handler which does so.
func movingToACopy(w *harness.World, trigger string) harness.Option {
	return harness.Extension(w.WriteFile("moves.ts", `const handler = async (_, ctx) => void (await ctx.sessionManager.fork());
		export default (pi) => `+trigger))
}

func TestATurnThatASecondWriterTookToACopyDoesNotRunAgain(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	first := startWaiting(w)
	original := first.File()
	second := w.Start(harness.Open(original), movingToACopy(w, `pi.on("before_agent_start", handler)`))
	w.Provider.Recover()
	second.Ask("Go on")
	moved := second.File()
	w.Await("the copy to count as open", func() bool { return listed(w, moved).Get("open").Bool() })

	first.Prompt("/quota-resume check")
	first.AwaitNotice("taken up in a copy of this session, " + idOf(moved))
	awaitWaitEnded(w, original, "went on in a copy")
	first.Close()
	expect(t, "the original counts as open", listed(w, original).Get("open").Bool(), false)
	expectResult(t, w.Valet("resume", original.Path), 1, "taken up in a copy")
	expect(t, "answered turns", len(turns(w, 200)), 1)
}

func TestAWaitMovesWithItsSessionToACopy(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	s := startWaiting(w, movingToACopy(w, `pi.registerCommand("copy-now", { handler })`))
	original := s.File()
	s.Prompt("/copy-now")
	w.Await("the copy", func() bool { return s.File().Path != original.Path })
	quotaStatus(s)
	moved := s.File()
	w.Await("the wait under the new id", func() bool { return strings.Contains(statusPart(w, "Will resume"), idOf(moved)[:8]) })
	expectResult(t, w.Valet("resume", original.Path), 1, "taken up in a copy")

	recoverEarly(w, s)
	s.AwaitReply(fake.DefaultText)
	awaitWaitEnded(w, moved, "succeeded")
	expectCleanResume(t, w, moved)
}

func TestRewindingIntoANewSessionEndsTheWait(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.StandIn, harness.Claude)
	s := startWaiting(w)
	original := s.File()
	s.Call("branch", harness.Fields{"entryId": original.Messages("user")[0].Get("id").Str})
	s.AwaitNotice("moved away from the stopped turn")
	awaitWaitEnded(w, original, "moved in the tree")
}

// inAWorker runs our part for a worker thread beside a made-up subagent that has failed. No host runs there.
const inAWorker = `import { watchWorkers } from %q;
const failed = { id: "f", parentId: null, message: { role: "assistant", stopReason: "error", errorMessage: "Usage limit reached." } };
watchWorkers((_, ended) => ended({}, { sessionManager: { getLeafId: () => "f", getEntry: () => failed } }));`

func TestASubagentThatCannotWaitInAWorkerIsReported(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	worker := w.WriteFile("worker.ts", fmt.Sprintf(inAWorker, filepath.Join(harness.Checkout(), "extension", "hosts", "omp-workers.ts")))
	starter := fmt.Sprintf(`export default (pi) => pi.registerCommand("work", { handler: async () => void new Worker(%q) });`, worker)
	s := w.Start(harness.Extension(w.WriteFile("starter.ts", starter)))
	s.Prompt("/work")
	s.AwaitNotice("task.workerThreads 0")
}
