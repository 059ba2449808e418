// Package usage keeps an account's usage figures current, for every session that shares the account.
//
// The machine is pure. It asks the host one question at a time: which login is in use, and then what that
// login's usage endpoint says. The answers go into the shared ledger.
package usage

import (
	"errors"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// answerTimeout is how long the host gets for a question. It may have to refresh a token first.
	answerTimeout = 45 * time.Second
	// ledgerPoll is how often the ledger is read while another session's check is about to end.
	ledgerPoll = 200 * time.Millisecond
)

type question int

const (
	noQuestion question = iota
	loginQuestion
	usageQuestion
)

// Machine checks the usage of one session's login. Its owner calls Begin, then any other methods, then End.
type Machine struct {
	member ledger.Member
	// watched is the model whose login is asked about. It is nil for the selected one.
	watched *protocol.Model
	// routed stands in for that model if it is virtual.
	routed  protocol.Model
	asking  question
	askedAt time.Time

	login  protocol.Identified
	source plans.Source
	// loginFresh is set for the step that brought the login. Each check asks again, as the user may have changed accounts.
	loginFresh bool
	// tokenFailures counts the times in a row that the host had no token, which usually means no network.
	tokenFailures int
	// tokenProblem is the host's reason for the last of those, if it gave one.
	tokenProblem  string
	identifyAfter time.Time

	// These belong to the step in progress.
	now     time.Time
	ledger  ledger.Ledger
	effects []protocol.Effect
	wakeAt  time.Time
}

// New returns a machine that knows no login yet.
func New(member ledger.Member) *Machine { return &Machine{member: member} }

// Begin starts a step.
func (m *Machine) Begin(now time.Time, shared ledger.Ledger) {
	if back := m.now.Sub(now); back > 0 {
		clock.Rewind(back, &m.askedAt, &m.identifyAfter)
	}
	m.now, m.ledger, m.effects, m.wakeAt, m.loginFresh = now, shared, nil, time.Time{}, false
}

// End returns the step's questions for the host, and when the machine wants its next step.
func (m *Machine) End() (effects []protocol.Effect, wakeAt time.Time) { return m.effects, m.wakeAt }

// Forget drops the login, and any question that the host has not answered.
func (m *Machine) Forget() {
	*m = Machine{member: m.member, watched: m.watched, now: m.now, ledger: m.ledger}
}

// Watch has the questions from now on be about a model's login. The zero model stands for the selected one.
func (m *Machine) Watch(model protocol.Model) {
	m.watched = nil
	if model != (protocol.Model{}) {
		m.watched = &model
	}
}

// Route names the model to ask about from now on, should the watched one be virtual.
func (m *Machine) Route(model protocol.Model) { m.routed = model }

// Login is the last one that the host named. Its Account is the hash under which the ledger keeps it,
// which stays the same when a token is refreshed, once a response has named the new token's owner.
func (m *Machine) Login() protocol.Identified {
	login := m.login
	login.Account = m.ledger.Find(login.Account)
	return login
}

// Account is that login's part of the ledger.
func (m *Machine) Account() *ledger.Account { return m.ledger.Account(m.Login().Account) }

// CanCheck reports whether that login's usage can be asked for.
func (m *Machine) CanCheck() bool { return m.source.Check != nil }

// IsPayPerUse reports whether that login is an API key of a vendor whose keys have no usage windows.
func (m *Machine) IsPayPerUse() bool { return plans.IsPayPerUse(m.login) }

// Asking reports whether the host has a question to answer.
func (m *Machine) Asking() bool { return m.asking != noQuestion }

// LacksToken reports whether the host failed to produce a token when it was last asked.
func (m *Machine) LacksToken() bool { return m.tokenFailures > 0 }

// BackingOff reports whether the host is left alone for now, after such a failure.
func (m *Machine) BackingOff() bool { return m.now.Before(m.identifyAfter) }

// StopBackingOff has the next question asked at once.
func (m *Machine) StopBackingOff() { m.identifyAfter = time.Time{} }

// ReconnectDelay is the pause after the nth failure in a row to reach the provider.
func ReconnectDelay(n int) time.Duration { return clock.Backoff(15*time.Second, time.Minute, n) }

func (m *Machine) wake(at time.Time) { m.wakeAt = clock.Earliest(m.wakeAt, at) }

func (m *Machine) ask(q question, effect protocol.Effect) {
	m.asking, m.askedAt, m.effects = q, m.now, append(m.effects, effect)
	m.wake(m.now.Add(answerTimeout))
}

// FreshLogin reports whether the login was learnt in this step. If not, it sees that the host is asked.
func (m *Machine) FreshLogin() bool {
	switch {
	case m.loginFresh:
		return true
	case m.Asking():
		m.wake(m.askedAt.Add(answerTimeout))
	case m.BackingOff():
		m.wake(m.identifyAfter)
	default:
		m.ask(loginQuestion, protocol.Identify{Model: m.watched, Routed: m.routed})
	}
	return false
}

// Expire counts a question that has gone unanswered for too long as failed.
func (m *Machine) Expire() {
	if !m.now.Before(m.askedAt.Add(answerTimeout)) {
		m.Identified(protocol.Identified{Failed: true, Reason: "the host did not answer in time"})
		m.Fetched(protocol.UsageFetched{})
	}
}

// Identified takes the host's answer about the login, and reports whether it was expected and names one.
func (m *Machine) Identified(login protocol.Identified) bool {
	if m.asking != loginQuestion {
		return false
	}
	m.asking = noQuestion
	if m.CanCheck() && m.Account().Checker.Member == m.member {
		m.Account().Checker = ledger.Claim{}
	}
	if login.Failed {
		m.tokenFailures, m.tokenProblem = m.tokenFailures+1, reasonIn(login.Reason)
		m.identifyAfter = m.now.Add(ReconnectDelay(m.tokenFailures))
		return false
	}
	before := m.login
	m.login, m.source, m.loginFresh, m.tokenFailures = login, plans.SourceFor(login), true, 0
	if m.source.Plan != "" {
		m.ledger.Link(login.Account, login.Alias).Describe(m.source.Plan, login.Host, login.Temporary)
	}
	// The earlier login's queue may have moved to another hash since the session joined it.
	if left := m.ledger[m.ledger.Find(before.Account)]; left != nil && left != m.Account() && before.Physical().Provider == login.Physical().Provider {
		left.Dequeue(m.member)
	}
	return true
}

// Check has the usage fetched, unless another session is fetching it already.
func (m *Machine) Check() {
	if m.Account().Checker.Blocks(m.member, m.now) {
		m.wake(m.now.Add(ledgerPoll))
		return
	}
	if m.FreshLogin() && !m.Asking() && m.CanCheck() {
		m.ask(usageQuestion, *m.source.Check)
	}
	// The claim covers the question about the login too, for which each closed session would start a host.
	if m.Asking() && m.CanCheck() {
		m.Account().Checker = ledger.Claim{Member: m.member, Until: m.askedAt.Add(answerTimeout)}
	}
}

// Fetched enters the replies to a check in the ledger.
func (m *Machine) Fetched(fetched protocol.UsageFetched) {
	if m.asking != usageQuestion {
		return
	}
	m.asking = noQuestion
	replies := fetched.Replies
	if len(replies) == 0 {
		replies = []protocol.UsageReply{{}}
	}
	if len(replies) == 1 && replies[0].Owner != "" {
		m.ledger.Link(m.login.Account, replies[0].Owner).Describe(m.source.Plan, m.login.Host, false)
	}
	a := m.Account()
	answers := make([]ledger.Answer, len(replies))
	problem, offline, readable, timeouts := "", true, false, 0
	for i, reply := range replies {
		answers[i] = m.read(reply)
		readable = readable || len(answers[i].Windows) > 0
		// A host's report does not say why it has nothing, so that counts as an answer.
		answered := reply.Status != 0 || m.source.Check.Request == nil
		if answered || offline {
			problem, offline = answers[i].Error, !answered
		}
		if reply.TimedOut {
			timeouts = a.Timeouts + 1
		}
	}
	if readable {
		a.RecordAnswers(m.askedAt, answers)
		return
	}
	a.RecordFailure(m.askedAt, problem, offline)
	if a.Timeouts = timeouts; len(answers) > 1 {
		a.RecordFigures(answers)
	}
}

func (m *Machine) read(reply protocol.UsageReply) ledger.Answer {
	answer := ledger.Answer{Login: reply.Login, At: m.askedAt}
	var err error
	switch fromHost := m.source.Check.Request == nil; {
	case reply.TimedOut:
		err = errors.New("the usage endpoint did not answer in time")
	case reply.Status == 0 && fromHost:
		err = errors.New("OMP got no usage report for this login" + reasonIn(reply.Reason))
	case reply.Status == 0:
		err = errors.New("the usage endpoint could not be reached" + reasonIn(reply.Reason))
	case fromHost:
		answer.Usage, err = plans.ParseReport(m.source.Plan, []byte(reply.Body), m.now)
		// OMP falls back on its last good report, which says nothing of what has happened since.
		if at := time.UnixMilli(int64(reply.FetchedAt)); err == nil && at.Before(m.askedAt.Add(-time.Second)) {
			answer.At, err = at, errors.New("OMP has only an earlier usage report")
		}
	default:
		answer.Usage, err = plans.ParseUsage(m.source.Plan, reply.Status, []byte(reply.Body), m.now)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	return answer
}

// reasonIn puts a host's error message in brackets, fit to be stored and shown.
func reasonIn(message string) string {
	const longest = 160
	if message == "" {
		return ""
	}
	return " (" + text.Cut(text.Line(redact.Secrets(message)), longest) + ")"
}

func (m *Machine) tokenAdvice() string {
	return "no fresh token" + m.tokenProblem + ": check the network, or log in again"
}

// Report describes the login's usage, line by line.
func (m *Machine) Report() []string {
	switch {
	case m.LacksToken():
		return []string{"The host has " + m.tokenAdvice() + "."}
	case m.IsPayPerUse():
		return []string{"This login is an API key. At its vendor, usage can be checked only for a Codex or Claude subscription."}
	case m.source.Plan == "":
		return []string{"pi-valet knows no way to check this provider's usage on this host."}
	}
	logins := labelled(loginsOf(m.ledger, m.Login().Account))
	if m.CanCheck() && !slices.ContainsFunc(logins, func(l Login) bool { return len(l.Readings) > 0 || l.Error != "" }) {
		// Nobody has asked yet.
		logins = nil
	}
	return Lines(logins, m.now)
}
