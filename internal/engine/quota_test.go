package engine

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func listed() (stages []string) {
	for _, entry := range waitlist.Read(time.Now()) {
		stages = append(stages, string(entry.Stage)+" "+string(entry.Ended)+entry.ResumeAt.Local().Format("15:04:05"))
	}
	return stages
}

func TestAWait(t *testing.T) {
	play(t, "the footer, the commands and the list agree until the turn has finished", func(w world) {
		h := w.start()
		h.Retry = hosttest.KeepsRunning
		h.open(w.newSession())
		expect(w, h.prompt(hosttest.Answers), "Append", "FetchUsage", "resumes at 12:02", `Footer {"text":"quota: resumes 12:02`)
		expect(w, h.command("/quota-resume status"), "resumes at 12:02")
		expect(w, h.command("/valet"), "Wait: the stopped turn resumes at 12:02", "100%")
		expect(w, listed(), "^waiting 12:02:05$")
		expect(w, h.after(2*time.Minute), "in 59s", "in 58s", "in 5s", "!Retry")
		expect(w, h.after(time.Minute), "Retry ", "run on", `Footer {"text":""}`, "!(?s)Retry .*Retry ")
		expect(w, h.command("/valet"), "running again")
		expect(w, listed(), "^running")
		h.Settle(hosttest.Answers)
		h.after(0)
		expect(w, h.Session.LastWait().Ended, "^succeeded$")
		expect(w, listed(), "^over succeeded")
		expect(w, h.after(24*time.Hour), "^$")
	})
	for turn, ended := range map[hosttest.Turn]string{hosttest.StopsAtTool: "unfinished", hosttest.IsAborted: "aborted", hosttest.Fails: "another error"} {
		play(t, "a retry that "+string(turn)+" is no success", func(w world) {
			h := w.start()
			h.Retry, h.BlockedUntil = turn, time.Time{}
			expect(w, h.open(w.stoppedSession()), "resumes by itself, tools included.*cancel")
			expect(w, h.after(time.Hour), "Retry ", `Notify .*resumed turn.*"warning"`, "!(?s)Retry .*Retry ")
			expect(w, h.Session.LastWait().Ended, "^"+ended+"$")
		})
	}
	for said, event := range map[string]protocol.Event{
		"Your message has ended": protocol.Input{}, "moved away": protocol.Navigated{}, "carried on in another process": protocol.WentOnElsewhere{},
		"model has changed": protocol.ModelChanged{Using: protocol.Using{Model: hosttest.Spare}},
	} {
		play(t, "it ends with one line on "+protocol.Method(event), func(w world) {
			h := w.waiting()
			effects := h.send(event) + h.after(time.Hour)
			expect(w, effects, said, "!(?s)Notify.*Notify", "!Retry ")
			expect(w, effects, `Footer {"text":""}`, `ExitNotice {"text":""}`)
			expect(w, listed(), "^over")
		})
	}
	play(t, "another session's fresh check wakes it", func(w world) {
		h, other := w.waiting(), w.start()
		h.after(30 * time.Second)
		h.BlockedUntil, other.BlockedUntil = time.Time{}, time.Time{}
		other.open(w.newSession())
		other.command("/quota-resume check")
		expect(w, h.after(3*time.Second), "Retry ", "!FetchUsage")
	})
	play(t, "a cancellation from the shell is written by the host", func(w world) {
		h := w.waiting()
		must(w, waitlist.Read(time.Now())[0].RequestCancel())
		expect(w, h.after(3*time.Second), `Append .*"ended":"cancelled"`, "is cancelled")
		expect(w, h.after(time.Hour), "^$")
	})
	play(t, "settings that break during the wait hold it until they are mended", func(w world) {
		h := w.waiting()
		w.Configure(`{"quietHours": "11:00-13:00" x}`)
		expect(w, h.after(3*time.Minute), "Notify .*quota-auto-continue.json", "held until the settings are mended", "!Retry ")
		expect(w, h.command("/valet"), "Wait: The turn will not resume by itself")
		w.Configure(`{}`)
		expect(w, h.after(time.Minute), "Retry ")
	})
	play(t, "work on another branch is shown and not run again", func(w world) {
		h := w.start()
		h.Opened.NewerWork = true
		expect(w, h.open(w.stoppedSession())+h.after(time.Hour), "ShowNewestWork", "!Retry ")
	})
	play(t, "a fallback model carries the turn on, and the way back survives reopening", func(w world) {
		w.Configure(`{"fallbackModels": ["spare/model"], "fallbackAfterMinutes": 1}`)
		h := w.waiting()
		expect(w, h.after(30*time.Second), "Append .*"+record.FallbackType, "SwitchModel", "run on spare/model")
		h.quit()
		again := w.start()
		again.Opened.Model = hosttest.Spare
		expect(w, again.open(h.Session), `ReturnToModel .*"id":"gpt"},"thinking":"high","at"`, `Footer {"key":"model","text":"quota: on model`)
		expect(w, again.send(protocol.ModelSwitched{Using: protocol.Using{Model: hosttest.Codex}}), "Back on openai-codex/gpt")
	})
}

func TestQuotaCommands(t *testing.T) {
	play(t, "with no wait", func(w world) {
		h := w.start()
		h.open(w.newSession())
		for typed, answer := range map[string]string{
			"": "No turn is waiting", " STATUS ": "No turn is waiting", "check": "100%", "now": "nothing to retry", "cancel": "No turn is waiting",
			"background": "No turn of a saved session", "soon": "Usage: /quota-resume", "interval": "Usage: /quota-resume",
			"interval often": "a number of minutes", "interval 61": "Not saved", "interval NaN": "Not saved",
		} {
			expect(w, h.command("/quota-resume "+typed), answer)
		}
	})
	play(t, "the settings are saved", func(w world) {
		h := w.waiting()
		settings := func() string { return sessiontest.Content(w, filepath.Join(w.Dir, "quota-auto-continue.json")) }
		expect(w, h.command("/quota-resume interval 0"), "Periodic usage checks are off")
		expect(w, h.command("/quota-resume interval 0.5")+h.after(35*time.Second), "every 0.5 min", "FetchUsage")
		expect(w, h.command("/quota-resume off")+h.after(time.Hour), `"ended":"turned off"`, "off, in every session", "!Retry ")
		expect(w, settings(), `"pollMinutes": 0.5`)
		expect(w, settings(), `"enabled": false`)
		expect(w, h.command("/valet"), "recovery is off")
		expect(w, h.command("/quota-resume on"), "recovery is on")
		expect(w, h.command("/valet"), "the last turn failed", "Retry the failed turn")
	})
	play(t, "check finds an early recovery", func(w world) {
		h := w.waiting()
		h.after(30 * time.Second)
		h.BlockedUntil = time.Time{}
		expect(w, h.command("/quota-resume check"), "FetchUsage", "Retry ")
	})
	play(t, "cancel lasts, and now still retries", func(w world) {
		h := w.waiting()
		expect(w, h.command("/quota-resume cancel"), "is cancelled")
		h.quit()
		again := w.start()
		expect(w, again.open(h.Session)+again.after(time.Hour), "!Retry |Notify")
		expect(w, again.command("/quota-resume now"), "Retry ", "run on")
	})
}

func TestRunsWithNoTerminal(t *testing.T) {
	printing := func(w world, args ...string) *window {
		h := w.start(args...)
		h.Opened.Mode = "print"
		h.open(w.newSession())
		return h
	}
	play(t, "print mode saves the wait and names the command", func(w world) {
		h := printing(w, "-p")
		expect(w, h.prompt(hosttest.Answers)+h.after(time.Hour), `\[quota-auto-continue] Usage limit.* resume `+h.Session.ID, "!KeepOpen|Retry |ExitNotice")
		expect(w, len(h.Session.LastWait().StartedBy), "^[1-9]")
	})
	play(t, "a script is kept open until its turn has finished", func(w world) {
		h := printing(w, "--"+protocol.WaitFlag, "-p", "task")
		expect(w, h.prompt(hosttest.Answers), `KeepOpen {"on":true}`, `!"on":false`)
		expect(w, h.Session.LastWait().Guards, "!"+protocol.WaitFlag)
		expect(w, h.after(3*time.Minute), "run on", `"ended":"succeeded"`, `KeepOpen {"on":false}`)
	})
	play(t, "a script is let go when nothing can be waited for", func(w world) {
		h := printing(w, "--"+protocol.WaitFlag, "-p", "task")
		h.BlockedUntil = time.Time{}
		expect(w, h.prompt(hosttest.Fails), "!KeepOpen")
	})
}
