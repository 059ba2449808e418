package engine

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var kimi = protocol.UsableModel{ContextWindow: 1000, Login: protocol.Identified{
	Model: protocol.Model{Provider: "kimi-coding", ID: "k3"}, BaseURL: "https://api.kimi.com/coding", Host: "pi", Account: "kimi",
}}

func kimiAt(percent int) protocol.PlanChecked {
	body := fmt.Sprintf(`{"usage":{"limit":"100","used":"%d","resetTime":%q}}`, percent, time.Now().Add(time.Hour).Format(time.RFC3339))
	return protocol.PlanChecked{UsageFetched: protocol.UsageFetched{Model: kimi.Login.Model, Replies: []protocol.UsageReply{{Status: 200, Body: body}}}}
}

// choose answers the last list among some effects.
func (h *window) choose(w world, effects, label string) string {
	found := regexp.MustCompile(`Choose {"id":(\d+).*"(\d+)\. ` + regexp.QuoteMeta(label)).FindStringSubmatch(effects)
	if found == nil {
		w.Fatalf("no choice %q in:\n%s", label, effects)
	}
	id, _ := strconv.Atoi(found[1])
	number, _ := strconv.Atoi(found[2])
	return h.send(protocol.Chosen{ID: id, Index: number - 1})
}

func TestTheMenuAtALimit(t *testing.T) {
	opened := func(w world, other protocol.UsableModel) *window {
		h := w.waiting()
		h.OtherPlans = []protocol.UsableModel{other}
		expect(w, h.command("/valet"), "CheckPlan", "!Choose")
		return h
	}
	play(t, "a plan with room is offered, and its check is not taken for the wait's", func(w world) {
		h := opened(w, kimi)
		menu := h.send(kimiAt(30))
		expect(w, menu, "resumes at 12:02", `Kimi \(Pi\): weekly 30%`, `Go on with Kimi \(30% used\) this once, on k3`, "!Retry")
		expect(w, h.command("/valet"), "!CheckPlan", "30% used")
		expect(w, h.choose(w, menu, "Go on with"), "^$")
	})
	play(t, "one without is not", func(w world) {
		expect(w, opened(w, kimi).send(kimiAt(100)), "Stop waiting", "!on with")
	})
	play(t, "nor one whose context is too small", func(w world) {
		small := kimi
		small.Login.ContextTokens = 950
		expect(w, opened(w, small).send(kimiAt(30)), "too long for k3", "!on with")
	})
	play(t, "a slow check does not hold the menu up, or open a second", func(w world) {
		h := opened(w, kimi)
		expect(w, h.after(menuPatience), `Go on with Kimi \(usage unknown\)`)
		expect(w, h.send(kimiAt(30)), "!Choose")
	})
	play(t, "a menu that comes too late does not take the keys of what follows", func(w world) {
		h := opened(w, kimi)
		expect(w, h.command("/valet find")+h.after(menuPatience)+h.send(kimiAt(30)), `Footer {"key":"menu","text":""}`, "!Choose")
	})
	for name, c := range map[string]struct{ before, after, said string }{
		"always adds to the list": {`{"fallbackModels": ["a/b"]}`, `"a/b",\s*"kimi-coding/k3"`, "is saved"},
		"a wrong list is kept":    {`{"fallbackModels": ["a/b", "oops"]}`, `"a/b", "oops"]`, "Not saved, so this is for once.*must be"},
	} {
		play(t, name, func(w world) {
			settings := filepath.Join(w.Dir, "quota-auto-continue.json")
			h := opened(w, kimi)
			menu := h.send(kimiAt(30))
			sessiontest.Write(w, settings, c.before)
			expect(w, h.choose(w, menu, "Always"), c.said, "SwitchModel", "run on kimi-coding/k3")
			expect(w, sessiontest.Content(w, settings), c.after)
		})
	}
}

func TestTheMenuKeepsSayingWhatHasChangedOnceTheWaitIsOver(t *testing.T) {
	play(t, "more tools", func(w world) {
		h := w.waiting()
		h.send(protocol.GuardsChanged{Guards: protocol.Guards{Tools: append(hosttest.Tools(), "write")}, Cwd: h.Opened.Cwd, File: h.Opened.File})
		held := h.command("/valet")
		expect(w, held, "write", "Run it now all the same", "!Try again", "!ListPlans")
		h.choose(w, held, "Stop waiting")
		expect(w, h.command("/valet"), "would not run as it did.*?write", `"1. Find a session","2. Run it now all the same"`, "!Retry the", "!ListPlans")
	})
}

func TestAChoiceFromAMenuThatIsOutOfDateDoesNothing(t *testing.T) {
	grant := func(h *window, tools ...string) {
		h.send(protocol.GuardsChanged{Guards: protocol.Guards{Tools: append(hosttest.Tools(), tools...)}, Cwd: h.Opened.Cwd, File: h.Opened.File})
	}
	play(t, "the turn has become held, and then held for more", func(w world) {
		h := w.waiting()
		menu := h.command("/valet")
		grant(h, "write")
		menu = h.choose(w, menu, "Try again now")
		expect(w, menu, "nothing was done", "Run it now all the same", "!Retry")
		grant(h, "write", "edit")
		menu = h.choose(w, menu, "Run it now all the same")
		expect(w, menu, "nothing was done", "!Retry")
		expect(w, h.choose(w, menu, "Run it now all the same"), "Retry", "!nothing was done")
	})
	play(t, "a file that the wait has not yet read holds it", func(w world) {
		h := w.waiting()
		menu := h.command("/valet")
		sessiontest.Write(w, filepath.Join(w.Dir, "quota-auto-continue.json"), "{")
		expect(w, h.choose(w, menu, "Try again now"), "nothing was done", "!Retry")
	})
	play(t, "its wait is over, and it would now have more tools", func(w world) {
		h := w.waiting()
		h.command("/quota-resume cancel")
		menu := h.command("/valet")
		grant(h, "write")
		expect(w, h.choose(w, menu, "Retry the failed turn"), "nothing was done", "!Retry {")
	})
	play(t, "the passing of time is no change", func(w world) {
		h := w.waiting()
		menu := h.command("/valet")
		h.after(90 * time.Second)
		expect(w, h.choose(w, menu, "Try again now"), "Retry", "!nothing was done")
	})
}

func TestValetsOtherWords(t *testing.T) {
	started := func(w world, change func(*protocol.Opened)) *window {
		h := w.start()
		change(&h.Opened)
		h.open(w.newSession())
		return h
	}
	asIs := func(*protocol.Opened) {}
	play(t, "over RPC it prints its text", func(w world) {
		expect(w, started(w, func(o *protocol.Opened) { o.Mode = protocol.RPC }).command("/valet"), "Notify.*/session-name-status.*Wait: none", "!Choose")
	})
	play(t, "an unknown word, or no question, is an error", func(w world) {
		h := started(w, asIs)
		expect(w, h.command("/valet finder x"), `does not know ."finder.".*"level":"error"`, "!Lend")
		expect(w, h.command("/valet ask "), `"level":"error"`, "!SendPrompt")
		expect(w, h.command("/valet FIND\n-x  y"), `"--","[^"]+","-x  y"]`)
	})
	for tool, canRun := range map[string]bool{"powershell": true, "exec_command": true, "run-shell": true, "push": false, "executive_summary": false} {
		play(t, "a question for an agent with "+tool, func(w world) {
			said := started(w, func(o *protocol.Opened) { o.Guards.Tools = []string{"read", tool} }).command("/valet ask 100%s why?")
			expect(w, said, map[bool]string{true: `^SendPrompt {"text":"100%s why\?.*2027-03-10`, false: "^Notify.*cannot run commands"}[canRun])
		})
	}
	play(t, "a tool that is denied does not count", func(w world) {
		expect(w, started(w, func(o *protocol.Opened) { o.Guards.Rules = map[string]string{"bash": "deny"} }).command("/valet ask why?"), "cannot run commands")
	})
	play(t, "the picker's choice is read again before the host gets it", func(w world) {
		h, other := started(w, asIs), w.stoppedSession()
		picks := func(path string) string {
			picked, _ := json.Marshal(protocol.Picked{Path: path, Argument: other.ID})
			return h.send(protocol.TerminalReturned{Lent: true, Stderr: string(picked)})
		}
		expect(w, picks(other.Path+".gone.jsonl"), "cannot be read", "!SwitchSession")
		w.holdElsewhere(other, true)
		expect(w, picks(other.Path), "^SwitchSession", "!mayAbort")
		expect(w, h.choose(w, h.send(protocol.NotSwitched{Busy: true}), "Switch all the same"), `"mayAbort":true`)
		expect(w, h.send(protocol.NotSwitched{}), "was not opened here.* open ")
		expect(w, h.send(protocol.TerminalReturned{Lent: true, Failed: true, Stderr: "no tty"}), "picker has failed: no tty")
	})
	play(t, "a session that is not saved is not given up", func(w world) {
		h := w.start()
		h.open(hosttest.Session{ID: "unsaved"})
		picked, _ := json.Marshal(protocol.Picked{Path: w.stoppedSession().Path})
		expect(w, h.send(protocol.TerminalReturned{Lent: true, Stderr: string(picked)}), "not saved.* open ", "!SwitchSession")
	})
	play(t, "a session with other logins and settings is not switched to", func(w world) {
		picked, _ := json.Marshal(protocol.Picked{Path: w.stoppedSession().Path})
		w.Dir = filepath.Join(w.Dir, "..", "other")
		expect(w, started(w, asIs).send(protocol.TerminalReturned{Lent: true, Stderr: string(picked)}), "another profile", "!SwitchSession")
	})
}
