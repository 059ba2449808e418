package recovery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

const limitText = "You have hit your ChatGPT usage limit (plus plan)."

// sim runs sessions against pretend hosts and providers, on a simulated clock.
type sim struct {
	now      time.Time
	config   config.Quota
	ledger   ledger.Ledger
	sessions []*simSession
	agenda   []appointment
	lastPID  int

	// blockedUntil is the truth, which turns and usage follow unless they are told to misbehave.
	blockedUntil  time.Time
	turns, usage  string
	usageRequests int
	// week is the weekly window of the usual login, if it has one.
	week simWeek
	// grownTo is the size of the context after an answered turn.
	grownTo int
	// others are the models that sessions do not start on, each with a quota of its own.
	others map[string]*simModel
	// chainError, if set, is what the models that a chain has left said.
	chainError string
	// hints makes a refusal state its reset.
	hints                 bool
	showAlerts, showAwake bool
	log                   []string
	// seen collects the wording and the transitions, if it is set.
	seen *seen
	// onRetry sees every Retry before the host does.
	onRetry func(*simSession, protocol.Retry)
	// onEffect sees every effect.
	onEffect func(*simSession, protocol.Effect)
	// onStep sees every step, and whether a wait stood before it.
	onStep func(event Event, stood bool, who *simSession, effects []protocol.Effect)
}

type appointment struct {
	at      time.Time
	session *simSession
	do      func()
}

type simSession struct {
	name         string
	machine      *Machine
	pid          int
	mode         Mode
	login        protocol.Identified
	host         string // "", busy, refuses, cannot-retry, cannot-switch, fails-to-switch, ignores-models or slow
	running      bool
	escapes      bool // from the host's own retries, at each failure
	conversation transcript.Conversation
	records      []transcript.Entry
	brief        string
	thinking     string
	wayBack      protocol.ReturnToModel
	hasNoToken   bool
	opensInARun  bool
	isAwake      bool
	// subagents is set in the parent of all the sessions that run as subagents.
	subagents *Subagents
	// hold is what the check makes of the turn.
	hold Hold
	// queued counts the prompts behind the turn, and startedPrompts those that have been started.
	queued, startedPrompts int
	// userActs counts what the user has done, for a slow host to tell that a retry is stale.
	userActs int
	// refusal is what the host adds to the next failure.
	refusal protocol.Settled
}

func newSim() *sim {
	zone, _ := time.LoadLocation("Europe/Berlin")
	return &sim{now: time.Date(2027, 3, 26, 12, 0, 0, 0, zone), config: config.DefaultQuota(), ledger: ledger.Ledger{}, others: otherSimModels()}
}

func (s *sim) say(who *simSession, format string, args ...any) {
	line := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n                     ")
	s.log = append(s.log, fmt.Sprintf("%s %-3s %s", s.now.Format("Jan 02 15:04:05"), who.name, line))
}

func (s *sim) session(name string) *simSession {
	if i := slices.IndexFunc(s.sessions, func(o *simSession) bool { return o.name == name }); i >= 0 {
		return s.sessions[i]
	}
	who := &simSession{name: name, mode: InHost, login: usualLogin(), thinking: "high"}
	s.sessions = append(s.sessions, who)
	return who
}

func (s *sim) start(who *simSession, forkedAt time.Time) {
	s.lastPID++
	who.pid, who.brief = s.lastPID, ""
	who.machine = New(Session{
		Member: ledger.Member{Session: who.name, Process: proc.Process{PID: who.pid}}, Mode: who.mode,
		CanRetry: who.host != "cannot-retry", CanSwitchModel: who.host != "cannot-switch", ResumeCommand: "pi-valet resume " + who.name, ForkedAt: forkedAt,
		FollowUpKey: "Alt+Enter",
	})
}

func (s *sim) kill(who *simSession) {
	who.machine, who.pid, who.running, who.wayBack = nil, 0, false, protocol.ReturnToModel{}
	s.agenda = slices.DeleteFunc(s.agenda, func(a appointment) bool { return a.session == who })
}

func (s *sim) open(who *simSession, forkedAt time.Time, shared bool) {
	s.step(who, Closed{})
	s.kill(who)
	s.start(who, forkedAt)
	if last, ok := record.Last[record.Fallback](who.records, record.FallbackType); ok && !last.Ended {
		s.step(who, OpenedOnFallback{Fallback: last, Selected: who.login.Model})
	}
	if f, ok := s.failure(who); ok {
		s.step(who, Failed{Failure: f, Reopened: true, Shared: shared, Busy: who.opensInARun})
	}
	if who.queued > 0 && !shared && !who.machine.InEpisode() {
		s.step(who, PromptsFound{})
	}
}

func (s *sim) failure(who *simSession) (Failure, bool) {
	f, ok := FailureOf(who.conversation, who.records, who.refusal, s.now.Location())
	f.Thinking = who.thinking
	f.Guards = &record.Guards{Provider: who.login.Model.Provider, Model: who.login.Model.ID}
	return f, ok
}

func (s *sim) add(who *simSession, m transcript.Message) {
	m.ID, m.Time, m.Provider, m.Model = fmt.Sprint("m", len(who.conversation)+1), s.now, who.login.Model.Provider, who.login.Model.ID
	who.conversation = append(who.conversation, m)
}

func (s *sim) fail(who *simSession, text string) {
	if who.machine == nil {
		s.start(who, time.Time{})
	}
	// What the run had is what the turn has had from now on.
	who.running, who.hold = false, Hold{CannotSave: who.hold.CannotSave}
	s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "error", Error: text})
	f, _ := s.failure(who)
	who.refusal = protocol.Settled{}
	s.step(who, Failed{Failure: f, Stopped: who.escapes})
}

func (s *sim) after(d time.Duration, who *simSession, do func()) {
	s.agenda = append(s.agenda, appointment{s.now.Add(d), who, do})
}

func (s *sim) step(who *simSession, event Event) {
	if who.machine == nil {
		return
	}
	s.ledger.Tidy(s.now, func(p proc.Process) bool {
		return slices.ContainsFunc(s.sessions, func(o *simSession) bool { return o.pid == p.PID })
	})
	stood := who.machine.stands()
	reply := ReplyOf(who.conversation, s.now.Location())
	reply.Guards = &record.Guards{Provider: who.login.Model.Provider, Model: who.login.Model.ID}
	effects := who.machine.Step(World{Now: s.now, Config: s.config, Ledger: s.ledger, Hold: who.hold, Queued: who.queued, Reply: reply}, event)
	s.seen.addTransitions(who.machine.Transitions())
	for _, effect := range effects {
		s.perform(who, effect)
	}
	if awake := who.machine != nil && who.machine.WantsAwake(); s.showAwake && awake != who.isAwake {
		who.isAwake = awake
		s.say(who, "awake: %t", awake)
	}
	s.followSubagents(who, event)
	if s.onStep != nil {
		s.onStep(event, stood, who, effects)
	}
}

func (s *sim) perform(who *simSession, effect protocol.Effect) {
	if s.onEffect != nil {
		s.onEffect(who, effect)
	}
	switch e := effect.(type) {
	case protocol.Alert:
		if s.showAlerts {
			s.say(who, "alert: %s", s.seen.brief(e.Code, e.Text))
		}
	case protocol.Notify:
		s.say(who, "%s: %s", e.Level, s.seen.brief(e.Code, e.Text))
	case protocol.Footer:
		// The countdown alone changes every minute, and so does the time of a frequent check.
		brief, _, _ := strings.Cut(strings.TrimPrefix(e.Text, "quota: "), " · ")
		if !e.Waiting {
			brief = ""
		}
		if s.seen.addWording("footer", e.Text); e.Key != "" {
			s.say(who, "%s footer: %q", e.Key, strings.TrimPrefix(e.Text, "quota: "))
		} else if brief != who.brief && !strings.HasPrefix(brief, "next check") && brief != "checking usage" {
			s.say(who, "footer: %q", brief)
			who.brief = brief
		}
	case protocol.Append:
		data, _ := json.Marshal(e.Data)
		who.records = append(who.records, transcript.Entry{CustomType: e.CustomType, Data: data})
		wait, isWait := e.Data.(record.Wait)
		if !isWait {
			return
		}
		reset := "unknown"
		if !wait.ResetAt.IsZero() {
			reset = wait.ResetAt.In(s.now.Location()).Format("Jan 02 15:04:05")
		}
		s.say(who, "saved: %s reset=%s attempts=%d ended=%q", wait.FailureID, reset, wait.Attempts, wait.Ended)
	case protocol.Identify:
		s.after(who.delay(), who, func() {
			if who.hasNoToken {
				s.step(who, protocol.Identified{Failed: true})
			} else {
				s.step(who, s.loginOf(who, e.Model))
			}
		})
	case protocol.FetchUsage:
		s.usageRequests++
		login := s.loginOf(who, e.Model)
		if other := s.otherModel(login); other != nil {
			s.say(who, "%s usage request", other.name)
			s.after(100*time.Millisecond, who, func() { s.step(who, protocol.UsageFetched{Replies: other.usageReplies(s.now)}) })
			return
		}
		s.say(who, "usage request")
		s.after(100*time.Millisecond, who, func() { s.step(who, protocol.UsageFetched{Replies: s.usageReplies()}) })
	case protocol.Retry:
		if s.onRetry != nil {
			s.onRetry(who, e)
		}
		if acts := who.userActs; who.delay() == 0 {
			s.retry(who, e)
		} else {
			// A host that waits sends a Ping now and then, so a request does not outlast a sleep either.
			staleAt := s.now.Add(time.Minute)
			s.after(who.delay(), who, func() { s.retryLate(who, e, who.userActs != acts || s.now.After(staleAt)) })
		}
	case protocol.DescribeModels:
		s.describeModels(who, e.Models)
	case protocol.SwitchModel:
		s.after(who.delay(), who, func() { s.switchModel(who, e.Using) })
	case protocol.ReturnToModel:
		who.wayBack = e
	case protocol.SetQueue:
		if who.queued > 0 {
			s.say(who, "queue: %s", e.State)
		}
		if e.State == protocol.QueueReturned || e.State == protocol.QueueReleased {
			who.queued = 0
		}
	case protocol.SaveQueue:
	case protocol.KeepOpen:
		if e.Failed && !e.On {
			s.say(who, "the script fails")
		}
	default:
		s.say(who, "UNEXPECTED %s", protocol.Method(e))
	}
}

func (s *sim) usageReplies() []protocol.UsageReply {
	window := func(percent int, reset time.Time) protocol.UsageReply {
		return protocol.UsageReply{Status: 200, Body: fmt.Sprintf(`{"rate_limit":{"allowed":%t,"primary_window":`+
			`{"used_percent":%d,"limit_window_seconds":18000,"reset_at":%d}}}`, percent < 100, percent, reset.Unix())}
	}
	truth := window(10, s.now.Add(5*time.Hour))
	if s.now.Before(s.blockedUntil) {
		truth = window(100, s.blockedUntil)
	}
	if percent, reset := s.week.at(s.now); s.week != (simWeek{}) {
		secondary := fmt.Sprintf(`"secondary_window":{"limit_window_seconds":604800,"used_percent":%d,"reset_at":%d},`, percent, reset.Unix())
		truth.Body = strings.Replace(truth.Body, `"primary_window"`, secondary+`"primary_window"`, 1)
	}
	switch s.usage {
	case "room":
		truth = window(10, s.now.Add(5*time.Hour))
	case "stuck":
		truth = window(100, s.blockedUntil)
	case "no-reset":
		truth = protocol.UsageReply{Status: 200, Body: fmt.Sprintf(`{"rate_limit":{"allowed":%t}}`, !s.now.Before(s.blockedUntil))}
	case "429":
		truth = protocol.UsageReply{Status: 429, Body: "{}"}
	case "html":
		truth = protocol.UsageReply{Status: 200}
	case "offline":
		truth = protocol.UsageReply{}
	case "hangs":
		truth = protocol.UsageReply{TimedOut: true}
	case "capped":
		truth = protocol.UsageReply{Status: 200, Body: `{"rate_limit":{"allowed":false},"spend_control":{"reached":true}}`}
	case "week-only", "week-unreadable":
		week := map[string]string{"week-only": "10", "week-unreadable": "null"}[s.usage]
		secondary := `"secondary_window":{"limit_window_seconds":604800,"used_percent":` + week + "}"
		if truth.Body = strings.Replace(truth.Body, `"primary_window"`, secondary+`,"primary_window"`, 1); s.usage == "week-only" {
			truth.Body = `{"rate_limit":{` + secondary + "}}"
		}
	case "two-accounts":
		return []protocol.UsageReply{window(100, s.blockedUntil.Add(72*time.Hour)), truth}
	}
	return []protocol.UsageReply{truth}
}

// delay is how long the host takes to answer.
func (who *simSession) delay() time.Duration {
	if who.host == "slow" {
		return 10 * time.Second
	}
	return 0
}

func (s *sim) retryLate(who *simSession, request protocol.Retry, isStale bool) {
	if isStale {
		s.step(who, protocol.Retried{Result: protocol.Stale})
	} else {
		s.retry(who, request)
	}
}

func (s *sim) retry(who *simSession, request protocol.Retry) {
	result := protocol.Accepted
	switch {
	case who.host == "busy" || who.running:
		result = protocol.Busy
	case request.Model != nil && *request.Model != who.login.Model:
		result = protocol.Moved
	case who.host == "refuses":
		result = protocol.Refused
	}
	if result == protocol.Accepted && request.NextPrompt {
		who.queued, who.startedPrompts = who.queued-1, who.startedPrompts+1
		s.add(who, transcript.Message{Role: transcript.User})
		s.say(who, "NEXT PROMPT, leaving %d", who.queued)
	} else if result != protocol.Busy {
		s.say(who, "RETRY %s: %s", request.FailureID, result)
	}
	s.after(0, who, func() { s.step(who, protocol.Retried{Result: result}) })
	if result != protocol.Accepted || s.turns == "never-start" {
		return
	}
	who.running = true
	s.after(0, who, func() { s.step(who, Started) })
	s.after(time.Second, who, func() { s.answerTurn(who) })
}

// refuse fails the session's next request unless its provider would answer, and reports whether it did.
func (s *sim) refuse(who *simSession) bool {
	s.returnIfDue(who)
	turns := s.turns
	if other := s.otherModel(who.login); other != nil {
		turns = other.turns
	}
	message := map[string]string{
		"network": "fetch failed", "throttled": "429 Too many requests", "400": "400 No such parameter", "500": "500 Internal Server Error",
		"throttled-for-a-minute": "429 Too many requests. Try again in 60s.",
		"no-credit":              "Your credit balance is too low to access the API.",
	}[turns]
	if message == "" && (turns == "refused" || s.now.Before(s.blockedUntilOf(who.login))) {
		message = s.limitError(who.login)
	}
	if who.hasNoToken {
		message = "No API key found"
	}
	if message != "" {
		s.fail(who, message)
	}
	return message != ""
}

func (s *sim) answerTurn(who *simSession) {
	switch {
	case s.turns == "silent", s.refuse(who):
	default:
		s.say(who, "first output")
		if s.otherModel(who.login) == nil && s.week != (simWeek{}) {
			s.week.used += 2
		}
		s.step(who, GaveOutput)
		s.after(10*time.Second, who, func() {
			s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "stop", Tokens: s.grownTo})
			s.step(who, CompletedMessage)
			if s.turns == "long-task" {
				s.blockedUntil = s.now.Add(5 * time.Hour)
				s.fail(who, limitText)
				return
			}
			who.running = false
			s.step(who, cmp.Or(map[string]Reason{"unfinished": Unfinished, "aborted": Aborted}[s.turns], Succeeded))
		})
	}
}

// run lets time pass, waking each machine exactly when it asked to be woken.
func (s *sim) run(d time.Duration) {
	for end := s.now.Add(d); ; {
		next, index := appointment{at: end.Add(time.Nanosecond)}, -1
		for i, a := range s.agenda {
			if a.at.Before(next.at) {
				next, index = a, i
			}
		}
		for _, who := range s.sessions {
			if who.machine != nil && !who.machine.WakeAt().IsZero() && who.machine.WakeAt().Before(next.at) {
				next, index = appointment{at: who.machine.WakeAt(), do: func() { s.step(who, Tick{}) }}, -1
			}
		}
		if next.do == nil {
			s.now = end
			return
		}
		if index >= 0 {
			s.agenda = slices.Delete(s.agenda, index, index+1)
		}
		s.now = clock.Latest(s.now, next.at.In(s.now.Location()))
		next.do()
	}
}
