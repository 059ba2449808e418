package recovery

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

func TestFallbackKeepsItsPromises(t *testing.T) {
	lines := []string{
		"wait 1s", "until-a-retry", "until-a-retry", "wait 30s", "wait 4m", "wait 16m", "jump 3h", "jump -1h", "errors-state-resets",
		"blocked-for 0s", "blocked-for 10m", "blocked-for 2h", "blocked-for 2h", "usage real", "usage real", "usage 429", "usage room",
		"model claude blocked-for 0s", "model claude blocked-for 5m", "model claude blocked-for 3h", "model qwen blocked-for 1h",
		"model claude turns real", "model claude turns refused", "model claude turns 500", "model key turns 400", "model key turns real",
		"A works 2m", "A works 2m", "A works 2m", "A works 0s", "A fails-through claude", "A selects gpt", "A selects claude", "A selects small",
		"A cancel", "A check", "A status", "A now", "A opens", "A is-resumed", "A host idle", "A host busy", "A host fails-to-switch",
		"A host slow", "A host slow", "until-a-switch", "until-a-switch", "A token expired", "A token valid", "A token valid", "A differs in-permissions", "A differs not",
	}
	switches := 0
	rapid.Check(t, func(t *rapid.T) {
		s := newSim()
		who := s.session("A")
		s.config.FallbackModels = rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"anthropic/claude", "openai/key", "alibaba/qwen"}), 0, 3, rapid.ID).Draw(t, "list")
		s.config.RetryIfResetUnknown = rapid.Bool().Draw(t, "blind")
		s.blockedUntil = s.now.Add(2 * time.Hour)
		s.open(who, time.Time{}, false)
		check := func(holds bool, promise string) {
			if !holds {
				t.Fatalf("%s, with the list %v:\n%s", promise, s.config.FallbackModels, strings.Join(s.log, "\n"))
			}
		}
		// own is the user's model, and chain has those that their host has fallen back on since they chose it.
		own, chain, inARow := who.login.Model, []protocol.Model{}, 0
		allowed := func(model protocol.Model) bool {
			return model == own || slices.Contains(chain, model) || slices.Contains(s.config.FallbackModels, model.String())
		}
		s.onEffect = func(_ *simSession, effect protocol.Effect) {
			switch e := effect.(type) {
			case protocol.Retry:
				check(allowed(who.login.Model), "a retry on a model that the user has not allowed")
				check(e.Model == nil || who.hold == Hold{}, "a retry has passed a failed check")
			case protocol.SwitchModel:
				switches++
				inARow++
				check(allowed(e.Model), "a switch to a model that the user has not allowed")
				check(!who.running, "a switch in the middle of a run")
				// While nothing changes, each other model is worth one move to it and one back.
				check(inARow <= 1+2*(len(s.config.FallbackModels)+len(chain)), "endless switching")
			case protocol.ReturnToModel:
				check(e.At == nil || e.Model == own, "a way back to another model than the user's")
			default:
			}
		}
		selected := own
		s.onStep = func(event Event, stood bool, _ *simSession, effects []protocol.Effect) {
			check(!stood || who.machine.InEpisode() || event == Closed{} || isToldOrRecorded(effects), "a wait has ended with no line and no record")
			if switched, ok := event.(protocol.ModelSwitched); ok && switched.Model != own && who.host != "fails-to-switch" {
				way := who.machine.WayBack()
				check(way != nil && way.Own.Model == own, "a switch has left no way back")
				check(switched.Model == selected || isToldOrRecorded(effects), "a switch was not told of")
			}
			selected = who.login.Model
			check(!who.machine.Waiting() || !who.machine.WakeAt().IsZero(), "a wait has no timer")
		}
		play := func(line string) {
			s.say(who, "> %s", line)
			inARow = 0
			check(s.play(line) == nil, "the line cannot be played")
		}
		play("A works 0s")
		play("wait 2s")
		for range rapid.IntRange(10, 40).Draw(t, "steps") {
			line := rapid.SampledFrom(lines).Draw(t, "line")
			switch action, argument, _ := strings.Cut(strings.TrimPrefix(line, "A "), " "); {
			case who.running && strings.HasPrefix(line, "A ") && action != "cancel" && action != "status":
				continue
			case action == "selects" && who.login.Model.ID == argument, action == "fails-through" && (who.login.Model != own || own.ID == argument):
				continue
			case action == "selects":
				own, chain = s.loginNamed(argument).Model, nil
			case action == "fails-through":
				play("A types")
				chain = append(chain, s.loginNamed(argument).Model)
			}
			play(line)
			if who.host == "fails-to-switch" && who.login.Model != own && !who.machine.wayBack.active() {
				// They were told that the way back has failed, so what is selected counts as theirs.
				own, chain = who.login.Model, append(chain, own)
			}
		}

		s.others = otherSimModels()
		for _, line := range []string{"A host idle", "A token valid", "A differs not", "usage real", "blocked-for 0s", "jump 6h", "wait 12m"} {
			play(line)
		}
		check(!who.machine.InEpisode(), "every model has quota, and the turn still waits")
	})
	if switches < 20 {
		t.Errorf("only %d switches were seen, too few to show anything", switches)
	}
}
