package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestSwitchingToAnotherSessionSaysThatTheWaitIsLeft(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.Queue(fake.Text("Twelve zebras."))
		w.Print("Count the zebras")
		w.Provider.ExhaustFor(time.Hour)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen("quota: resumes")
		term.Submit("/resume")
		term.AwaitScreen("Count the zebras")
		term.Press("zebras")
		term.AwaitScreen("> zebras")
		term.Press(harness.Enter)
		term.AwaitScreen("Twelve zebras.")
		term.AwaitScreen(closedNotice)
	})
}

func TestACloneKeepsItsOriginalOutOfTheBackground(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		notifyingConfig(w, `"resumeWhenClosed": true,`)
		w.Provider.ExhaustFor(time.Hour)
		term := w.StartTerminal()
		term.Submit(task)
		term.AwaitScreen("quota: resumes")
		original := w.SessionFiles()[0]
		if host.IsOMP() {
			term.Submit("/fork")
		} else {
			term.Submit("/clone")
		}
		term.AwaitScreen("kept out of the background")
		expect(t, "what will resume", statusPart(w, "Will resume"), "")
		expectText(t, "what needs the user", statusPart(w, "Needs you"), "pi-valet resume "+idOf(original))
	})
}

func TestQuittingBeforeARetryHasOutputLeavesTheWait(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		notifyingConfig(w, `"resumeWhenClosed": true,`)
		w.Provider.Queue(fake.Exhaust(w.ShortLimit()), fake.Hang())
		term := hostInShell(t, w)
		term.Submit(task)
		term.Await("the retry to be sent", func() bool { return len(w.Provider.Requests(fake.Turn)) > len(turns(w, 429)) })
		term.Submit("/quit")
		term.AwaitScreen("the host has quit")
		expectText(t, "the screen", term.Screen(), "will be finished in the background")
		awaitNotified(w, "The resumed turn has finished")
		expect(t, "user messages", w.SessionFiles()[0].UserMessages(), 1)
		var log string
		w.Await("the waiter's entry", func() bool { log = statusJSON(w).Get("ended.0.log").Str; return log != "" })
		awaitWaiterGone(t, w, log)
	})
}

func TestASessionThatOMPHasMovedIsHeld(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	notifyingConfig(w, `"resumeWhenClosed": true,`)
	other := filepath.Dir(w.WriteFile("other/notes.txt", ""))
	w.Provider.ExhaustFor(time.Hour)
	term := hostInShell(t, w)
	term.Submit(task)
	term.AwaitScreen("quota: resumes")
	term.Submit("/move " + other)
	// The first Enter only takes the completion.
	term.AwaitScreen(other + "/")
	term.Press(harness.Enter)
	term.AwaitScreen("Moved to")
	term.Submit("/quit")
	file := w.SessionFiles()[0]
	w.Await("the session to need its user", func() bool { return strings.Contains(statusPart(w, "Needs you"), "it would run in") })

	w.Provider.Recover()
	expectResult(t, w.Valet("resume", "--anyway", idOf(file)), 0)
}

func TestOpeningTakesBackAWaitThatWasOnceCancelled(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		file := stopInPrintMode(w)
		w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
		expectResult(t, w.Valet("cancel", idOf(file)), 0)
		expectResult(t, w.Valet("resume", "--background", idOf(file)), 0)
		log := awaitBackgroundWaiter(w, file)

		s := w.Start(harness.Open(file))
		awaitWaiterGone(t, w, log)
		expectAgreement(t, w, s)
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)
		expectCleanResume(t, w, file)
	})
}
