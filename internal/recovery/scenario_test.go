package recovery

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// TestScenarios plays the stories in testdata. Each starts afresh on Friday 26 March 2027 at noon in Berlin,
// two days before the clocks go forward. Regenerate them with -rewrite, and review the difference.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s := newSim()
			for line := range strings.Lines(d.Input) {
				if err := s.play(strings.TrimSpace(line)); err != nil {
					d.Fatalf(t, "%q: %v", line, err)
				}
			}
			return s.summary(d.HasArg("only-retries"))
		})
	})
}

func (s *sim) play(line string) (err error) {
	verb, rest, _ := strings.Cut(line, " ")
	duration, badDuration := time.ParseDuration(rest)
	switch verb {
	case "config":
		return json.Unmarshal([]byte(rest), &s.config)
	case "usage":
		s.usage = rest
	case "turns":
		s.turns = rest
	case "context-grows-to":
		s.grownTo, err = strconv.Atoi(rest)
	case "blocked-for":
		s.blockedUntil, err = s.now.Add(duration), badDuration
	case "wait":
		s.run(duration)
		err = badDuration
	case "until-a-retry":
		for range 60 {
			if !slices.ContainsFunc(s.sessions, func(who *simSession) bool { return who.running }) {
				s.run(time.Second / 2)
			}
		}
	case "jump":
		// A sleeping laptop, or a clock that is set. The engine's timer then fires within a minute.
		s.now, err = s.now.Add(duration), badDuration
		for _, who := range s.sessions {
			s.step(who, Tick{})
		}
	case "twenty-fail-every":
		for i := range 20 {
			s.fail(s.session(fmt.Sprintf("S%02d", i+1)), limitText)
			s.run(duration)
		}
	default:
		action, argument, _ := strings.Cut(rest, " ")
		err = s.act(s.session(verb), action, argument)
	}
	s.run(0)
	return err
}

func (s *sim) act(who *simSession, action, argument string) error {
	simple := map[string]any{"status": Status{}, "check": Check{}, "navigates": Navigated, "is-superseded": Superseded{}}
	switch action {
	case "fails":
		if argument == "" {
			argument = limitText
		}
		s.fail(who, argument)
	case "has-context":
		s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "toolUse", Tokens: 184_000})
	case "types":
		s.step(who, NewInput)
		s.add(who, transcript.Message{Role: transcript.User})
	case "now", "cancel":
		var last *Failure
		if f, ok := s.failure(who); ok {
			last = &f
		}
		s.step(who, map[string]any{"now": Now{last}, "cancel": Cancel{last}}[action])
	case "escapes":
		who.escapes = true
	case "compacts":
		s.add(who, transcript.Message{Role: transcript.Summary})
		s.step(who, protocol.Compacted{})
	case "login":
		return json.Unmarshal([]byte(argument), &who.login)
	case "selects":
		who.login.Model.ID = argument
		s.step(who, protocol.ModelChanged{Using: protocol.Using{Model: who.login.Model}})
	case "host":
		who.host = argument
	case "prints":
		who.setting = InPrintMode
	case "closes":
		s.step(who, Closed{})
		s.kill(who)
	case "is-killed":
		s.kill(who)
	case "opens", "opens-second":
		who.setting = InHost
		s.open(who, time.Time{}, action == "opens-second")
	case "forks":
		original := s.session(argument)
		who.conversation, who.records = slices.Clone(original.conversation), slices.Clone(original.records)
		s.open(who, s.now, false)
	default:
		if simple[action] == nil {
			return fmt.Errorf("unknown action %q", action)
		}
		s.step(who, simple[action])
	}
	return nil
}

// summary is the log, with long runs of usage requests folded, and what is left pending.
func (s *sim) summary(onlyRetries bool) string {
	var out []string
	log := slices.DeleteFunc(s.log, func(line string) bool {
		return onlyRetries && !strings.Contains(line, "RETRY") && !strings.HasSuffix(line, "first output")
	})
	for i := 0; i < len(log); {
		run := i
		for run < len(log) && strings.HasSuffix(log[run], "usage request") {
			run++
		}
		if run-i > 8 {
			out = append(out, log[i], log[i+1], fmt.Sprintf("(%d more usage requests)", run-i-3), log[run-1])
			i = run
			continue
		}
		out = append(out, log[i])
		i++
	}
	timers := 0
	for _, who := range s.sessions {
		if who.machine != nil && !who.machine.WakeAt().IsZero() {
			timers++
		}
	}
	return strings.Join(append(out, fmt.Sprintf("usage requests: %d; timers left: %d", s.usageRequests, timers)), "\n")
}

func TestADayOfExhaustionCostsAtMost49Requests(t *testing.T) {
	for failures, usages := range map[string][]string{
		"A fails": {"real", "no-reset", "429", "html"}, "twenty-fail-every 0s": {"real"},
		"twenty-fail-every 50ms": {"no-reset"}, "twenty-fail-every 7m": {"real", "429"},
	} {
		for _, usage := range usages {
			s := newSim()
			end := s.now.Add(24 * time.Hour)
			for _, line := range []string{"blocked-for 168h", "usage " + usage, failures} {
				if err := s.play(line); err != nil {
					t.Fatal(err)
				}
			}
			s.run(end.Sub(s.now))
			if s.usageRequests < 40 || s.usageRequests > 49 {
				t.Errorf("%s, usage %s: %d requests in a day, want 40 to 49", failures, usage, s.usageRequests)
			}
		}
	}
}
