package engine

import (
	"os"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// parent starts a host that is in the middle of a tool call.
func (w world) parent() *window {
	h := w.start()
	h.BlockedUntil = time.Time{}
	h.open(w.newSession())
	h.prompt(hosttest.KeepsRunning)
	return h
}

// subagent starts one that hits the limit at once. It runs inside the parent's host unless that has another process id.
func (w world) subagent(parent *window, parentPID int) (*window, string) {
	h := w.start()
	h.Opened.Mode, h.Opened.Parent = "json", &protocol.Parent{SessionID: parent.Session.ID, PID: parentPID}
	h.open(hosttest.Session{ID: w.newSession().ID})
	return h, h.prompt(hosttest.Answers)
}

func TestSubagents(t *testing.T) {
	const held, letGo = `KeepOpen {"on":true}`, `KeepOpen {"on":false}`
	play(t, "the parent shows their waits until they have resumed", func(w world) {
		parent := w.parent()
		first, said := w.subagent(parent, os.Getpid())
		expect(w, said, held, "!Alert")
		expect(w, parent.after(3*time.Second), "A subagent has hit a usage limit, and resumes at 12:02", "Alert", `"key":"subagents".*1 subagent waiting`, "ExitNotice .*is cut off")
		second, _ := w.subagent(parent, os.Getpid())
		expect(w, parent.after(3*time.Second), "2 subagents waiting", "!Notify")
		expect(w, parent.command("/quota-resume status")+parent.command("/valet"), "2 subagents have hit", "2 subagents have hit")
		// One hands in its result with a tool call.
		second.Retry = hosttest.StopsAtTool
		second.after(0)
		expect(w, parent.after(3*time.Minute), `Footer {"key":"subagents","text":""}`, `ExitNotice {"text":""}`, "!Notify")
		for _, child := range []*window{first, second} {
			expect(w, child.after(0), "run on", `"ended":"succeeded"`, letGo)
			child.quit()
		}
		expect(w, w.holders(parent.Session), "^1$")
	})
	play(t, "the parent's cancel ends them", func(w world) {
		parent := w.parent()
		child, _ := w.subagent(parent, os.Getpid())
		parent.after(3 * time.Second)
		expect(w, parent.command("/quota-resume cancel"), "subagents' waits are cancelled", "!No turn")
		expect(w, child.after(5*time.Second), letGo, "!Retry ")
		expect(w, parent.after(0), `Footer {"key":"subagents","text":""}`)
	})
	play(t, "so does Escape", func(w world) {
		parent := w.parent()
		child, _ := w.subagent(parent, os.Getpid())
		parent.Settle(hosttest.IsAborted)
		expect(w, child.after(3*time.Second), letGo, "!Retry ")
	})
	play(t, "so does the parent's death", func(w world) {
		process, kill := w.otherProcess()
		parent := w.parent()
		child, said := w.subagent(parent, process.PID)
		expect(w, said, held)
		parent.quit()
		kill()
		expect(w, child.after(3*time.Minute), letGo, "!Retry ")
		expect(w, listed(), "^over interrupted")
	})
	play(t, "a reset beyond holdHours fails the child, and the user is told once", func(w world) {
		w.Configure(`{"holdHours": 0.01}`)
		parent := w.parent()
		_, said := w.subagent(parent, os.Getpid())
		expect(w, said, letGo)
		expect(w, parent.after(10*time.Second), "Notify .*holdHours", "!(?s)Notify.*Notify")
	})
	play(t, "holdHours 0 holds nothing", func(w world) {
		w.Configure(`{"holdHours": 0}`)
		child, said := w.subagent(w.parent(), os.Getpid())
		expect(w, said+child.after(3*time.Minute), "!KeepOpen|Retry ")
	})
	play(t, "one that outlasts its parent's run is still shown", func(w world) {
		parent := w.parent()
		parent.Settle(hosttest.Answers)
		parent.after(0)
		w.subagent(parent, os.Getpid())
		expect(w, parent.send(protocol.Ping{}), "1 subagent waiting")
	})
}
