package recovery

import (
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// TestMain sets the seed before the flags are read, so that -rapid.seed can overrule it.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	// The simulation makes much garbage and keeps little.
	debug.SetGCPercent(800)
	m.Run()
}

func TestRetriesKeepTheirPromises(t *testing.T) {
	everywhere := []string{
		"wait 1s", "until-a-retry", "until-a-retry", "wait 30s", "wait 4m", "wait 16m", "jump 3h", "jump -1h", "blocked-for 0s", "blocked-for 3m",
		"usage real", "usage room", "usage 429", "usage offline", "usage stuck",
		"turns real", "turns refused", "turns network", "turns long-task",
	}
	actions := []string{
		"fails", "fails", "fails " + limitText + " Try again in ~5 min.", "types", "cancel", "check", "status", "navigates",
		"opens", "is-killed", "host busy", "host idle", "host idle", "host slow", "token expired", "token valid", "token valid", "now",
		"differs in-place", "differs on-disk", "differs not", "differs not", "differs not",
	}
	retries := 0
	rapid.Check(t, func(t *rapid.T) {
		s := newSim()
		s.config.MaxResumesPerEpisode = rapid.IntRange(1, 3).Draw(t, "limit")
		// calledOff holds the length of the conversation when a session's wait was ended by its user.
		calledOff := map[*simSession]int{}
		// episodeStart is where the latest failure that no retry caused stands.
		episodeStart := map[*simSession]int{}
		s.onStep = func(event Event, stood bool, who *simSession, effects []protocol.Effect) {
			if stood && !who.machine.InEpisode() && !isToldOrRecorded(effects) && event != (Closed{}) {
				t.Fatalf("a wait of %s has ended with no line and no record:\n%s", who.name, strings.Join(s.log, "\n"))
			}
		}
		s.onRetry = func(who *simSession, request protocol.Retry) {
			if request.Model == nil {
				// The user's own retry starts the count anew, even of a turn that they had called off.
				episodeStart[who], calledOff[who] = len(who.conversation), 0
				return
			}
			retries++
			story := strings.Join(s.log, "\n")
			if who.hold != (Hold{}) {
				t.Fatalf("a retry in %s has passed a failed check:\n%s", who.name, story)
			}
			if who.running {
				t.Fatalf("two retries at once in %s:\n%s", who.name, story)
			}
			if who.conversation.State() != transcript.Failed || calledOff[who] > episodeStart[who] {
				t.Fatalf("a retry in %s after success, new input or a cancel:\n%s", who.name, story)
			}
			if n := refusalsInARow(who.conversation[episodeStart[who]:]); n >= s.config.MaxResumesPerEpisode {
				t.Fatalf("a retry in %s after %d refusals:\n%s", who.name, n, story)
			}
		}
		for range rapid.IntRange(20, 80).Draw(t, "steps") {
			line := rapid.SampledFrom(everywhere).Draw(t, "line")
			if rapid.Bool().Draw(t, "in a session") {
				who, action := s.session(rapid.SampledFrom([]string{"A", "B"}).Draw(t, "who")), rapid.SampledFrom(actions).Draw(t, "action")
				switch {
				case who.running && action != "cancel" && action != "is-killed":
					continue
				case strings.HasPrefix(action, "fails"):
					s.step(who, NewInput)
					s.add(who, transcript.Message{Role: transcript.User})
					episodeStart[who] = len(who.conversation)
				// A move leaves the pretend conversation as it is, so only its record keeps a reopening from waiting.
				case who.machine != nil && who.machine.episode != nil && (action == "cancel" || (action == "navigates" && who.machine.episode.onRecord())):
					calledOff[who] = len(who.conversation)
				}
				line = fmt.Sprint(who.name, " ", action)
			}
			s.log = append(s.log, "> "+line)
			if err := s.play(line); err != nil {
				t.Fatal(err)
			}
		}
	})
	if retries < 100 {
		t.Errorf("only %d retries were seen, too few to show anything", retries)
	}
}

func isToldOrRecorded(effects []protocol.Effect) bool {
	return slices.ContainsFunc(effects, func(effect protocol.Effect) bool {
		entry, _ := effect.(protocol.Append)
		wait, _ := entry.Data.(record.Wait)
		return wait.Ended != "" || protocol.Method(effect) == "Notify"
	})
}

// refusalsInARow does not count the first, which starts the wait or answers the user's own retry.
func refusalsInARow(c transcript.Conversation) int {
	n := -1
	for _, m := range c {
		if m.Stop == "stop" {
			// The failure that follows progress starts the count; it is no refusal.
			n = -1
		} else if m.Error == limitText {
			n++
		}
	}
	return n
}
