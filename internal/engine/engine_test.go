package engine

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestTheConnection(t *testing.T) {
	play(t, "another version is told ours, and refused", func(w world) {
		h := w.connect()
		expect(w, h.send(protocol.Hello{Version: "0.0.1"}), `Welcome {"version":"`+protocol.Version)
		<-h.done
		expect(w, h.err, `the extension is version "0.0.1"`)
	})
	play(t, "a session before the greeting is refused", func(w world) {
		h := w.connect()
		h.open(w.newSession())
		<-h.done
		expect(w, h.err, "out of order")
	})
	play(t, "an unknown event ends it", func(w world) {
		expect(w, Serve(strings.NewReader(`{"method":"Future"}`+"\n"), &strings.Builder{}), `unknown event "Future"`)
	})
	play(t, "an idle session is asked nothing", func(w world) {
		h := w.start()
		h.BlockedUntil = time.Time{}
		h.open(w.newSession())
		expect(w, h.prompt(hosttest.Answers)+h.after(24*time.Hour)+h.quit(), "^run on openai-codex/gpt$")
		must(w, h.err)
	})
}

func TestLeases(t *testing.T) {
	play(t, "the lease follows the open session", func(w world) {
		h, first, second := w.start(), w.newSession(), w.newSession()
		held := func() []int { return []int{w.holders(first), w.holders(second)} }
		h.open(first)
		expect(w, held(), `\[1 0]`)
		// The host may still write on its way out.
		h.send(protocol.Closed{})
		expect(w, held(), `\[1 0]`)
		h.open(second)
		expect(w, held(), `\[0 1]`)
		h.quit()
		expect(w, held(), `\[0 0]`)
	})
	play(t, "a second window leaves the wait to the first", func(w world) {
		h, s := w.start(), w.stoppedSession()
		w.holdElsewhere(s, false)
		expect(w, h.open(s), "already open in another process")
		expect(w, h.command("/quota-resume cancel"), "Cancel it there", "!Append")
		expect(w, h.after(time.Hour), "^$")
		expect(w, h.command("/quota-resume now"), "Append", "Retry", "run on")
	})
}

func TestWhatTheHostLacks(t *testing.T) {
	lacking := func(w world, missing ...protocol.Missing) (*window, string) {
		w.configureNaming(`{}`)
		h := w.start()
		h.Opened.Missing = missing
		return h, h.open(w.newSession())
	}
	play(t, "one warning names the version and every call", func(w world) {
		h, said := lacking(w, protocol.Missing{Call: "retry", Ability: protocol.RetryTurns}, protocol.Missing{Call: "setStatus", Ability: protocol.ShowStatus})
		expect(w, said, "Pi 9.9 lacks retry, setStatus, so stopped turns do not resume, and notices.* doctor", "!(?s)lacks.*lacks")
		expect(w, h.open(w.newSession()), "!lacks")
		expect(w, h.prompt(hosttest.Answers)+h.after(time.Hour), "cannot retry a turn", "!Retry ")
	})
	play(t, "without the login nothing waits", func(w world) {
		h, _ := lacking(w, protocol.Missing{Call: "getApiKey", Ability: protocol.ReadLogin})
		expect(w, h.prompt(hosttest.Answers)+h.after(time.Hour), "!Identify|Retry ")
		expect(w, h.command("/quota-resume"), "does not say which login")
		expect(w, h.command("/valet"), "does not say which login")
	})
	play(t, "without the session the host gets its titler back", func(w world) {
		_, said := lacking(w, protocol.Missing{Call: "getEntries", Ability: protocol.ReadSession})
		expect(w, said, "pi-valet is off", `HostTitler {"on":true}`)
	})
	play(t, "a fault is told once for each place, without secrets", func(w world) {
		h := w.start()
		fault := protocol.Fault{Where: "agent_end", Message: "bad token sk-ant-oat01-" + strings.Repeat("aB3x", 12)}
		expect(w, h.send(fault), `an error in Pi 9.9.*agent_end: bad token`, "!aB3x")
		expect(w, h.send(fault, protocol.Fault{Where: "Footer", Harmless: true}), "^$")
		expect(w, h.send(protocol.Fault{Where: "Retry", Message: "no"}), "Retry: no")
	})
}

func TestLeavingRecoveryToOthers(t *testing.T) {
	play(t, "to an extension that we replace", func(w world) {
		h := w.start()
		h.Opened.Others = []protocol.OtherCommand{{Name: protocol.CommandQuota}, {Name: protocol.CommandRefresh}}
		expect(w, h.open(w.stoppedSession()), "pi-session-namer is loaded too", "pi-quota-auto-continue is loaded too")
		expect(w, h.command("/quota-resume now")+h.after(time.Hour), "left to pi-quota-auto-continue", "!Retry")
	})
	play(t, "to a newer release", func(w world) {
		h, s := w.start(), w.newSession()
		wait := s.Stop()
		wait.V++
		s.AddRecord(record.WaitType, wait)
		expect(w, h.open(s)+h.after(time.Hour), "A newer pi-valet", "!Retry|Append")
	})
}

func TestNaming(t *testing.T) {
	named := func(w world, settings string) *window {
		w.configureNaming(settings)
		h := w.start()
		h.Title, h.BlockedUntil = "Fix｜Login form｜Done", time.Time{}
		h.open(w.newSession())
		return h
	}
	play(t, "a run is named, and the user's name stays", func(w world) {
		h := named(w, `{}`)
		expect(w, h.prompt(hosttest.Answers), "Complete .*login form", "SetName .*Login form")
		expect(w, h.command("/valet"), "Login form", "Wait: none")
		h.send(protocol.Renamed{SessionName: protocol.SessionName{Name: "Mine"}}, protocol.Compacted{})
		expect(w, h.prompt(hosttest.Answers)+h.after(time.Hour), "!Complete|SetName")
		expect(w, h.command("/session-name-status"), "Mine")
	})
	play(t, "a slow run is named before it settles", func(w world) {
		h := named(w, `{}`)
		expect(w, h.prompt(hosttest.KeepsRunning)+h.after(time.Minute), "SetName .*Login form")
	})
	play(t, "an exhausted model is asked for no title until the turn has resumed", func(w world) {
		h := named(w, `{}`)
		h.BlockedUntil = time.Now().Add(time.Minute)
		expect(w, h.prompt(hosttest.Answers)+h.after(50*time.Second), "!Complete ")
		expect(w, h.after(time.Minute), "Retry ", "Complete ", "SetName .*Login form")
	})
	play(t, "settings that do not parse send no text", func(w world) {
		h := named(w, `{}`)
		w.configureNaming(`{"model": "local" x}`)
		expect(w, h.prompt(hosttest.Answers)+h.after(time.Hour), "session-namer.json", "!Complete ")
	})
	play(t, "print mode names nothing and creates no settings", func(w world) {
		settings := filepath.Join(w.Dir, "session-namer.json")
		must(w, os.Remove(settings))
		h := w.start("-p")
		h.Opened.Mode, h.BlockedUntil = "print", time.Time{}
		expect(w, h.open(w.newSession())+h.prompt(hosttest.Answers), "!Complete|SetName")
		_, err := os.Stat(settings)
		expect(w, os.IsNotExist(err), "true")
	})
}

func TestLiveUsage(t *testing.T) {
	seen := func(h *window, percent int) protocol.UsageSeen {
		return protocol.UsageSeen{Login: h.Login(), Headers: map[string]string{
			"x-codex-primary-used-percent": strconv.Itoa(percent), "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-after-seconds": "3600",
		}}
	}
	play(t, "the footer and the warning come with ordinary responses", func(w world) {
		h := w.start()
		h.open(w.newSession())
		expect(w, h.command("/valet"), "No usage is known yet")
		expect(w, h.send(seen(h, 50)), "^$")
		expect(w, h.send(seen(h, 80)), `Footer {"key":"usage".*80%`, "!Notify")
		expect(w, h.send(seen(h, 92)), "Notify .*92%")
		expect(w, h.send(seen(h, 95)), "Footer .*95%", "!Notify")
		expect(w, h.command("/valet"), "Codex.*95%", "!FetchUsage")
		expect(w, h.send(protocol.ModelChanged{Using: protocol.Using{Model: hosttest.Spare}}), `Footer {"key":"usage","text":""}`)
	})
}

func TestNotifications(t *testing.T) {
	play(t, "the stop and the end of the resumed turn each give one", func(w world) {
		told := filepath.Join(w.TempDir(), "told")
		w.Configure(`{"notifyCommand": [` + sessiontest.Quoted(self) + `, "append", ` + sessiontest.Quoted(told) + `]}`)
		h := w.start()
		h.Opened.Name = "Login; $(exit)"
		h.open(w.newSession())
		expect(w, h.prompt(hosttest.Answers)+h.after(3*time.Minute), `Alert .*Usage limit reached.*\\u001b]9;`, "Retry ", "Alert .*has finished")
		expect(w, sessiontest.Content(w, told), `^Usage limit reached.*\(Login; \$\(exit\)\)\nThe resumed turn has finished.*\n$`)
	})
	play(t, "notify off keeps the terminal quiet, and a command that fails is told of once", func(w world) {
		w.Configure(`{"notify": false, "notifyCommand": [` + sessiontest.Quoted(self) + `, "fail"]}`)
		h := w.start()
		h.open(w.newSession())
		expect(w, h.prompt(hosttest.Answers)+h.after(3*time.Minute), "notifyCommand failed", "!Alert", "!(?s)notifyCommand failed.*notifyCommand failed")
	})
}
