package engine

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// backgroundWaiters returns the arguments of each one that was started. The fake clock stands still until they have ended.
func (w world) backgroundWaiters() (args []string) {
	time.Sleep(2 * time.Second)
	state, _ := appdir.StatePath()
	logs, _ := filepath.Glob(filepath.Join(state, "logs", "*.log"))
	for _, log := range logs {
		args = append(args, sessiontest.Content(w, log))
	}
	return args
}

func TestClosingAWaitingSession(t *testing.T) {
	play(t, "leaving it names the command that finishes it", func(w world) {
		h := w.waiting()
		left := h.Session
		h.send(protocol.Closed{})
		expect(w, h.open(w.newSession())+h.after(time.Hour), "will not resume while its session is closed.* resume --background "+left.ID, "!Retry ")
		expect(w, left.LastWait().Ended, "^$")
		expect(w, append(listed(), w.backgroundWaiters()...), "^left 12:02:00$")
	})
	play(t, "the host knows beforehand what to print if it quits, and that command finds a session outside the stores", func(w world) {
		h, s := w.start(), hosttest.NewSession(w, w.TempDir())
		h.open(s)
		expect(w, h.prompt(hosttest.Answers), "ExitNotice .* resume --background "+s.ID)
		found, err := index.Resolve(s.ID)
		must(w, err)
		expect(w, os.SameFile(stat(w, found.Path), stat(w, s.Path)), "true")
	})
	play(t, "a reload says nothing, and the wait goes on", func(w world) {
		h := w.waiting()
		expect(w, h.send(protocol.Closed{})+h.open(h.Session), "!Notify")
		expect(w, h.after(3*time.Minute), "Retry ")
	})
	play(t, "no command is promised that would refuse", func(w world) {
		w.Configure(`{"resumeWhenClosed": true}`)
		h := w.start()
		h.Opened.Guards.Planning = true
		h.open(w.newSession())
		expect(w, h.prompt(hosttest.Answers), "ExitNotice .*would refuse: .*plan mode")
		expect(w, h.command("/quota-resume background"), "cannot be finished in the background")
		h.quit()
		expect(w, w.backgroundWaiters(), "^$")
	})
	play(t, "nor is one for a wait that only the user can end", func(w world) {
		w.Configure(`{"resumeWhenClosed": true, "quietHours": "at night"}`)
		expect(w, w.waiting().quit(), "will not resume while its session is closed.*would refuse", "!in the background")
		expect(w, w.backgroundWaiters(), "^$")
	})
	play(t, "resumeWhenClosed starts a waiter when the host quits", func(w world) {
		w.Configure(`{"resumeWhenClosed": true}`)
		h := w.waiting()
		expect(w, h.quit(), "finished in the background")
		expect(w, w.backgroundWaiters(), `^resume --detached-log \S+ .*`+h.Session.ID+`.jsonl --$`)
	})
	play(t, "a retry that the user has aborted is not run in the background", func(w world) {
		w.Configure(`{"resumeWhenClosed": true}`)
		h := w.waiting()
		h.Retry = hosttest.IsAborted
		expect(w, h.after(3*time.Minute), "Retry ")
		expect(w, h.quit(), "!in the background")
		expect(w, w.backgroundWaiters(), "^$")
	})
	play(t, "no waiter is promised while another window has the session", func(w world) {
		w.Configure(`{"resumeWhenClosed": true}`)
		h := w.waiting()
		w.holdElsewhere(h.Session, false)
		expect(w, h.open(w.newSession()), "Notify .*open in another process", "!in the background")
		expect(w, w.backgroundWaiters(), "^$")
	})
	play(t, "a fork waits on a record of its own, as `resume` writes it", func(w world) {
		h, s := w.start(), w.stoppedSession()
		h.Opened.Forked, h.Opened.CreatedAt = true, time.Now().Add(time.Second)
		expect(w, h.open(s)+h.after(3*time.Minute), "Retry ")
	})
	play(t, "a fork from before the failure is just another session", func(w world) {
		w.Configure(`{"resumeWhenClosed": true}`)
		h := w.waiting()
		h.Opened.Forked, h.Opened.CreatedAt = true, time.Now().Add(-time.Hour)
		expect(w, h.open(w.newSession())+h.after(2*time.Second), "Notify .*finished in the background")
		expect(w, w.backgroundWaiters(), "^resume ")
	})
	play(t, "the background command survives a reload", func(w world) {
		h := w.waiting()
		left := h.Session
		expect(w, h.command("/quota-resume background"), "tools running unattended", "ExitNotice .*in the background")
		h.open(left)
		expect(w, w.backgroundWaiters(), "^$")
		h.open(w.newSession())
		expect(w, w.backgroundWaiters(), left.ID)
	})
	play(t, "the background command is for one wait", func(w world) {
		h := w.waiting()
		h.command("/quota-resume background")
		expect(w, h.prompt(hosttest.Answers)+h.quit(), "will not resume while its session is closed")
		expect(w, w.backgroundWaiters(), "^$")
	})
}

func stat(w world, path string) os.FileInfo {
	info, err := os.Stat(path)
	must(w, err)
	return info
}

func TestTakingOverFromResume(t *testing.T) {
	opened := func(w world, missing ...protocol.Missing) (h *window, letGo func()) {
		h, s := w.start(), w.stoppedSession()
		h.Opened.Missing = missing
		letGo = w.holdElsewhere(s, true)
		expect(w, h.open(s), `BlockInput {"text":"[^"]`, "taking over")
		return h, letGo
	}
	play(t, "input is held until the command has let go and the host has reloaded", func(w world) {
		h, letGo := opened(w)
		expect(w, h.command("/quota-resume now")+h.after(time.Second), "Send that again", "!Retry|Reload|Append")
		h.Session.AddReply(hosttest.Codex, "stop", hosttest.Answer)
		letGo()
		expect(w, h.after(time.Second), "^Reload .*Took this session over.*$")
		expect(w, h.open(h.Session)+h.after(time.Hour), "!BlockInput|Reload|Retry")
	})
	play(t, "a command that does not let go holds input for 30 s, and causes one reload", func(w world) {
		h, _ := opened(w)
		expect(w, h.after(29*time.Second), "^$")
		expect(w, h.after(2*time.Second), "Reload .*has not let go")
		expect(w, h.open(h.Session)+h.after(time.Hour), "!BlockInput|Reload|Retry")
	})
	play(t, "a host that does not reload gets its input back", func(w world) {
		h, letGo := opened(w)
		letGo()
		expect(w, h.after(16*time.Second), "Reload", `BlockInput {"text":""}`, "Open it again before you type")
		expect(w, h.after(time.Hour), "^$")
	})
	play(t, "so does one that cannot", func(w world) {
		h, letGo := opened(w, protocol.Missing{Call: "switchSession", Ability: protocol.ReloadSession})
		letGo()
		expect(w, h.after(time.Second), `BlockInput {"text":""}`, "Open it again before you type", "!Reload")
	})
	play(t, "a host that has missed work reloads once", func(w world) {
		h := w.start()
		h.Opened.Behind = true
		expect(w, h.open(w.newSession())+h.after(time.Second), "BlockInput", "Reload")
		expect(w, h.open(h.Session)+h.after(time.Minute), "!BlockInput|Reload")
	})
	play(t, "print mode is refused, and leaves the command alone", func(w world) {
		h, s := w.start("-p"), w.stoppedSession()
		h.Opened.Mode = "print"
		w.holdElsewhere(s, true)
		expect(w, h.open(s), "BlockInput .*the prompt was not sent")
		expect(w, w.holders(s), "^1$")
	})
}
