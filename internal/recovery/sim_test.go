package recovery

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

const limitText = "You have hit your ChatGPT usage limit (plus plan)."

// sim runs sessions of one account against a pretend host and provider, on a simulated clock.
type sim struct {
	now      time.Time
	config   config.Quota
	book     ledger.Book
	sessions []*simSession
	agenda   []appointment
	lastPID  int

	// blockedUntil is the truth, which turns and usage follow unless they are told to misbehave.
	blockedUntil  time.Time
	turns, usage  string
	usageRequests int
	// grownTo is the size of the context after an answered turn.
	grownTo int
	log     []string
	// onRetry sees every Retry before the host does.
	onRetry func(*simSession, protocol.Retry)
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
	setting      Setting
	login        protocol.Identified
	host         string // "", busy, refuses or cannot-retry
	running      bool
	escapes      bool // from the host's own retries, at each failure
	conversation transcript.Conversation
	records      []transcript.Entry
	brief        string
}

func newSim() *sim {
	zone, _ := time.LoadLocation("Europe/Berlin")
	return &sim{now: time.Date(2027, 3, 26, 12, 0, 0, 0, zone), config: config.DefaultQuota(), book: ledger.Book{}}
}

func (s *sim) say(who *simSession, format string, args ...any) {
	line := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n                     ")
	s.log = append(s.log, fmt.Sprintf("%s %-3s %s", s.now.Format("Jan 02 15:04:05"), who.name, line))
}

func (s *sim) session(name string) *simSession {
	if i := slices.IndexFunc(s.sessions, func(o *simSession) bool { return o.name == name }); i >= 0 {
		return s.sessions[i]
	}
	who := &simSession{name: name, login: protocol.Identified{
		Model: protocol.Model{Provider: "openai-codex", ID: "gpt"}, BaseURL: "https://chatgpt.com/backend-api", Subscription: true, Account: "one",
	}}
	s.sessions = append(s.sessions, who)
	return who
}

func (s *sim) start(who *simSession, forkedAt time.Time) {
	s.lastPID++
	who.pid, who.brief = s.lastPID, ""
	who.machine = New(Session{
		Member: ledger.Member{Session: who.name, PID: who.pid}, Setting: who.setting, CanRetry: who.host != "cannot-retry", ForkedAt: forkedAt,
	})
}

func (s *sim) kill(who *simSession) {
	who.machine, who.pid, who.running = nil, 0, false
	s.agenda = slices.DeleteFunc(s.agenda, func(a appointment) bool { return a.session == who })
}

func (s *sim) open(who *simSession, forkedAt time.Time, shared bool) {
	s.step(who, Closed{})
	s.kill(who)
	s.start(who, forkedAt)
	if f, ok := s.failure(who); ok {
		s.step(who, Failed{Failure: f, Reopened: true, Shared: shared})
	}
}

func (s *sim) failure(who *simSession) (Failure, bool) {
	f, ok := FailureOf(who.conversation, who.records, protocol.Settled{}, s.now.Location())
	f.Guards = &saved.Guards{Provider: who.login.Model.Provider, Model: who.login.Model.ID}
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
	who.running = false
	s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "error", Error: text})
	f, _ := s.failure(who)
	s.step(who, Failed{Failure: f, Stopped: who.escapes})
}

func (s *sim) after(d time.Duration, who *simSession, do func()) {
	s.agenda = append(s.agenda, appointment{s.now.Add(d), who, do})
}

func (s *sim) step(who *simSession, event any) {
	if who.machine == nil {
		return
	}
	s.book.Tidy(s.now, func(pid int) bool {
		return slices.ContainsFunc(s.sessions, func(o *simSession) bool { return o.pid == pid })
	})
	for _, effect := range who.machine.Step(World{Now: s.now, Config: s.config, Book: s.book}, event) {
		s.perform(who, effect)
	}
}

func (s *sim) perform(who *simSession, effect protocol.Effect) {
	switch e := effect.(type) {
	case protocol.Notify:
		s.say(who, "%s: %s", e.Level, e.Text)
	case protocol.Footer:
		// The countdown alone changes every minute, and so does the time of a frequent check.
		if brief := e.Brief; brief != who.brief && !strings.HasPrefix(brief, "quota: next check") && brief != "quota: checking usage" {
			s.say(who, "footer: %q", e.Text)
			who.brief = brief
		}
	case protocol.Append:
		wait := e.Data.(saved.Wait)
		data, _ := json.Marshal(wait)
		who.records = append(who.records, transcript.Entry{CustomType: e.CustomType, Data: data})
		reset := "unknown"
		if !wait.ResetAt.IsZero() {
			reset = wait.ResetAt.In(s.now.Location()).Format("Jan 02 15:04:05")
		}
		s.say(who, "saved: %s reset=%s attempts=%d ended=%q", wait.FailureID, reset, wait.Attempts, wait.Ended)
	case protocol.Identify:
		s.after(0, who, func() { s.step(who, who.login) })
	case protocol.FetchUsage:
		s.usageRequests++
		s.say(who, "usage request")
		s.after(100*time.Millisecond, who, func() { s.step(who, protocol.UsageFetched{Replies: s.usageReplies()}) })
	case protocol.Retry:
		if s.onRetry != nil {
			s.onRetry(who, e)
		}
		s.retry(who, e)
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
	case "two-accounts":
		return []protocol.UsageReply{window(100, s.blockedUntil.Add(72*time.Hour)), truth}
	}
	return []protocol.UsageReply{truth}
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
	if result != protocol.Busy {
		s.say(who, "RETRY %s: %s", request.FailureID, result)
	}
	s.after(0, who, func() { s.step(who, protocol.Retried{Result: result}) })
	if result != protocol.Accepted || s.turns == "never-start" {
		return
	}
	who.running = true
	s.after(0, who, func() { s.step(who, protocol.Started{}) })
	s.after(time.Second, who, func() { s.answerTurn(who) })
}

func (s *sim) answerTurn(who *simSession) {
	switch {
	case s.turns == "silent":
	case s.turns == "network":
		s.fail(who, "fetch failed")
	case s.turns == "throttled":
		s.fail(who, "429 Too many requests")
	case s.turns == "400":
		s.fail(who, "400 No such parameter")
	case s.turns == "500":
		s.fail(who, "500 Internal Server Error")
	case s.turns == "refused" || s.now.Before(s.blockedUntil):
		s.fail(who, limitText)
	default:
		s.say(who, "first output")
		s.step(who, protocol.Output{})
		s.after(10*time.Second, who, func() {
			s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "stop", Tokens: s.grownTo})
			s.step(who, Progressed{})
			if s.turns == "long-task" {
				s.blockedUntil = s.now.Add(5 * time.Hour)
				s.fail(who, limitText)
				return
			}
			who.running = false
			s.step(who, Succeeded)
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
		s.now = latest(s.now, next.at.In(s.now.Location()))
		next.do()
	}
}
