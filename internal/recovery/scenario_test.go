package recovery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// TestScenarios plays the stories in testdata/scenarios. Each starts afresh on Friday 26 March 2027 at noon in Berlin,
// two days before the clocks go forward. Regenerate them with -rewrite, and review the difference.
// A story's arguments choose what is shown: "alerts" and "awake" add those, "brief" leaves out records and usage requests,
// and "only-retries" all but retries. A notice is shown as its codes, times and models; its words are in testdata/wording.
func TestScenarios(t *testing.T) {
	t.Parallel()
	all, files := newSeen(), 0
	datadriven.Walk(t, "testdata/scenarios", func(t *testing.T, path string) {
		files++
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s := newSim()
			s.showAlerts, s.showAwake, s.seen = d.HasArg("alerts"), d.HasArg("awake"), all
			for line := range strings.Lines(d.Input) {
				if err := s.play(strings.TrimSpace(line)); err != nil {
					d.Fatalf(t, "%q: %v", line, err)
				}
			}
			if d.HasArg("brief") {
				s.log = slices.DeleteFunc(s.log, func(line string) bool {
					return strings.Contains(line, " saved: ") || strings.HasSuffix(line, "usage request")
				})
			}
			return s.summary(d.HasArg("only-retries"))
		})
	})
	if every, _ := os.ReadDir("testdata/scenarios"); files == len(every) && !t.Failed() {
		all.compareWording(t)
		all.compareDiagram(t)
	}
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
	case "chain-says":
		s.chainError = rest
	case "errors-state-resets":
		s.hints = true
	case "settings-unusable":
		s.config.Unusable = rest
	case "model":
		err = s.changeModel(strings.Fields(rest))
	case "context-grows-to":
		s.grownTo, err = strconv.Atoi(rest)
	case "week-used":
		s.week, err = weekUsed(rest, s.now)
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
	case "until-a-switch":
		for range 60 {
			if !slices.ContainsFunc(s.sessions, func(who *simSession) bool { return who.machine != nil && who.machine.wayBack.unanswered > 0 }) {
				s.run(time.Second)
			}
		}
	case "jump":
		// A sleeping laptop, or a clock that is set. The engine's timer then fires within a minute.
		s.now, err = s.now.Add(duration), badDuration
		for _, who := range s.sessions {
			s.step(who, Tick{})
		}
	case "a-person-takes-over":
		s.takeOver(s.session("H"), strings.Fields(rest))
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

func (s *sim) act(who *simSession, action, argument string) (err error) {
	who.userActs++
	simple := map[string]Event{"status": Status{}, "check": Status{Check: true}, "navigates": Navigated, "is-superseded": WentOnElsewhere}
	switch action {
	case "fails":
		s.fail(who, cmp.Or(argument, s.limitError(who.login)))
	case "fails-through":
		s.failThroughChain(who, strings.Fields(argument))
	case "is-told-resets-at":
		who.refusal.ResetsAt, err = strconv.ParseFloat(argument, 64)
	case "works":
		var d time.Duration
		d, err = time.ParseDuration(argument)
		s.work(who, d)
	case "has-blank-reply":
		s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "aborted", Blank: true})
	case "uses":
		who.login = s.loginNamed(argument)
	case "outlook":
		o := who.machine.Outlook()
		s.say(who, "outlook: stage=%q ended=%q needs-user=%t", o.Stage, o.Ended, o.Ended.NeedsUser())
	case "runs-as":
		who.mode = map[string]Mode{"script": InScript, "subagent": InSubagent}[argument]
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
		s.step(who, map[string]Event{"now": Now{Failure: last}, "cancel": Cancel{Failure: last, SubagentsWait: who.subagents != nil}}[action])
	case "goes-on-with":
		order := GoOnWith{Model: s.loginNamed(argument).Model, Selected: who.login.Model}
		if f, ok := s.failure(who); ok {
			order.Failure = &f
		}
		s.step(who, order)
	case "queues":
		who.queued, err = strconv.Atoi(argument)
		s.step(who, Tick{})
	case "token":
		who.hasNoToken = argument == "expired"
	case "differs":
		who.hold = map[string]Hold{
			"in-place": {Place: "git has main checked out, not feature"}, "in-permissions": {Permissions: "it would have more tools (bash)"},
			"on-disk": {CannotSave: "the disk is full"},
		}[argument]
	case "fails-to-save":
		who.running = false
		s.agenda = slices.DeleteFunc(s.agenda, func(a appointment) bool { return a.session == who })
		s.step(who, protocol.SaveFailed{Cause: "no space left"})
	case "delegates":
		s.delegate(who)
	case "starts-a-run":
		who.running = true
		s.step(who, Started)
		s.after(time.Second, who, func() { s.answerTurn(who) })
	case "backgrounds":
		s.step(who, Background{Wait: who.machine.WaitToLeave()})
	case "leaves":
		s.leave(who, argument)
	case "escapes":
		who.escapes = true
	case "compacts":
		s.add(who, transcript.Message{Role: transcript.Summary})
		s.step(who, protocol.Compacted{})
	case "login":
		return json.Unmarshal([]byte(argument), &who.login)
	case "selects":
		if s.others[argument] != nil || s.otherModel(who.login) != nil {
			who.login = s.loginNamed(argument)
		} else {
			who.login.Model.ID = argument
		}
		change := ModelChanged{Model: who.login.Model}
		if f, ok := s.failure(who); ok {
			change.Failure = &f
		}
		s.step(who, change)
	case "host":
		who.host = argument
	case "prints":
		who.mode = InPrintMode
	case "closes":
		s.step(who, Closed{})
		s.kill(who)
	case "is-killed":
		s.kill(who)
	case "opens", "opens-second", "opens-in-a-run":
		who.mode, who.opensInARun = InHost, action == "opens-in-a-run"
		s.open(who, time.Time{}, action == "opens-second")
	case "is-resumed":
		who.mode = InCommand
		s.open(who, time.Time{}, false)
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
	return err
}

// leave closes a session, for another that may be "for-a-fork", or while it is "open-elsewhere".
func (s *sim) leave(who *simSession, how string) {
	if left := who.machine.WaitToLeave(); left != nil {
		left.OpenElsewhere = how == "open-elsewhere"
		if left.LeaveFor(protocol.Opened{Forked: how == "for-a-fork", CreatedAt: s.now}) {
			s.say(who, "BACKGROUND WAITER")
		}
		s.perform(who, left.Notice("pi-valet status"))
	}
	s.step(who, Closed{})
	s.kill(who)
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
	t.Parallel()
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
