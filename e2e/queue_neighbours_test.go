package e2e

import (
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestASecondWindowDoesNotRunTheQueueAgain(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		first := stopWithQueue(w)
		second := w.Start(harness.Open(first.File()))
		second.AwaitNotice("already open in another process")
		recoverEarly(w, first)
		first.AwaitReply("Did " + openPR)
		second.Prompt("/quota-resume now")
		second.AwaitNotice("carried on in another process")
		second.Prompt("/quota-resume status")
		second.AwaitNotice("Quota recovery is on")
		expectEachRanOnce(t, w, first.File())
	})
}

func TestTheQueueOutlastsTheWindowThatSavedIt(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		first := stopWithQueue(w)
		file := first.File()
		second := w.Start(harness.Open(file))
		second.AwaitNotice("already open in another process")
		first.Close()
		second.Prompt("/quota-resume now")
		second.AwaitStatus("2 queued")
		second.Close()
		w.Provider.Recover()
		expectResult(t, w.Valet("resume", file.Path), 0, "That includes 2 queued prompts")
		expectEachRanOnce(t, w, file)
	})
}

func TestPromptsWithTheSameWordsAreToldApart(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := startWaiting(w)
		for _, prompt := range []string{"continue", "continue", openPR} {
			followUp(s, prompt)
		}
		s.AwaitStatus("3 queued")
		file := s.File()
		w.Provider.Queue(fake.Text("Fixed."), fake.Hang())
		recoverEarly(w, s)
		w.Await("the first prompt", func() bool { return file.UserMessages() == 2 })
		s.Kill()
		expect(t, "the editor", awaitEditorText(w.Start(harness.Open(file))), "continue\n\n"+openPR)
	})
}

func TestReturnedPromptsOutlastAResumeOfTheirTurn(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := stopWithQueue(w)
		file := s.File()
		s.Prompt("/quota-resume cancel")
		awaitEditorText(s)
		s.Close()
		w.Provider.Recover()
		expectResult(t, w.Valet("resume", file.Path), 0)
		expect(t, "the prompts that ran", ordersRun(w), migrate)
		expectText(t, "what needs the user", statusPart(w, "Needs you"), writeDocs, openPR)
		expect(t, "the editor", awaitEditorText(w.Start(harness.Open(file))), writeDocs+"\n\n"+openPR)
	})
}

func TestAPromptThatIsQueuedBehindANewMessageRuns(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s, queued := stopWithQueue(w), fake.NewGate()
		w.Provider.Recover()
		w.Provider.Queue(fake.Text("Rolled back.").HeldBy(queued))
		s.Prompt("roll it back")
		w.Await("its request", func() bool { return len(turns(w, 200)) == 1 })
		followUp(s, "use small batches")
		queued.Open()
		s.AwaitReply("Did use small batches")
		expect(t, "the editor", awaitEditorText(s), writeDocs+"\n\n"+openPR)
		expect(t, "the prompts that ran", ordersRun(w), "roll it back, use small batches")
	})
}

func TestAnAbortDuringTheWaitLeavesTheQueueAlone(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := stopWithQueue(w)
		s.Call("abort", nil)
		recoverEarly(w, s)
		s.AwaitReply("Did " + openPR)
		expectEachRanOnce(t, w, s.File())
	})
}

func TestClearingOMPsConversationEndsTheWait(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	s := stopWithQueue(w)
	file := s.File()
	s.Close()
	terminal := w.StartTerminal(harness.Open(file))
	terminal.AwaitScreen("· 2 queued")
	terminal.Submit("/clear")
	terminal.AwaitScreen(openPR)
	awaitWaitEnded(w, file, "moved in the tree")
}

func TestPromptsThatAreQueuedWhileASubagentWaitsAreSaved(t *testing.T) {
	t.Parallel()
	d := newPackageDelegation(t, harness.Pi, subagentPackage{name: tintinweb}, "one")
	w, s := d.w, d.start(time.Hour)
	s.AwaitNotice("hit a usage limit")
	followUp(s, openPR)
	file := s.File()
	w.Await("the queue to be saved", func() bool { return len(file.Customs("pi-valet-queue")) > 0 })
	expect(t, "what needs the user meanwhile", statusPart(w, "Needs you"), "")
	s.Close()
	expectText(t, "what needs the user", statusPart(w, "Needs you"), openPR)
	expect(t, "the editor", awaitEditorText(w.Start(harness.Bare(), harness.Open(file))), openPR)
}
