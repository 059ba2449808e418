package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
)

// answerTimeout is how long the host gets for a question. It may have to refresh a token first.
const answerTimeout = 45 * time.Second

type question int

const (
	nothing question = iota
	theLogin
	theUsage
)

// probe asks the host about the login and its usage, one question at a time.
type probe struct {
	asking  question
	askedAt time.Time

	login       protocol.Identified
	endpoint    quota.Endpoint
	hasEndpoint bool
	// loginFresh is set for the step that brought the login. Each check asks again, as the user may have changed accounts.
	loginFresh bool
	// tokenFailures counts the times in a row that the host had no token, which usually means no network.
	tokenFailures int
	identifyAfter time.Time

	statusWanted bool
	// checkWanted is when the user asked for a check.
	checkWanted time.Time
}

func (p probe) busy() bool { return p.asking != nothing || p.statusWanted || !p.checkWanted.IsZero() }

func (m *Machine) account() *ledger.Account { return m.Book.Account(m.probe.login.Account) }

func (m *Machine) put(q question, effect protocol.Effect) {
	m.probe.asking, m.probe.askedAt = q, m.Now
	m.emit(effect)
	m.wake(m.Now.Add(answerTimeout))
}

// freshLogin reports whether the login was learnt in this step. If not, it sees that the host is asked.
func (m *Machine) freshLogin() bool {
	p := &m.probe
	switch {
	case p.loginFresh:
		return true
	case p.asking != nothing:
		m.wake(p.askedAt.Add(answerTimeout))
	case m.Now.Before(p.identifyAfter):
		m.wake(p.identifyAfter)
	default:
		m.put(theLogin, protocol.Identify{})
	}
	return false
}

// expire counts a question that has gone unanswered as failed.
func (m *Machine) expire() {
	switch p := m.probe; {
	case m.Now.Before(p.askedAt.Add(answerTimeout)):
	case p.asking == theLogin:
		m.identified(protocol.Identified{Failed: true})
	case p.asking == theUsage:
		m.usageFetched(protocol.UsageFetched{})
	}
}

func (m *Machine) identified(login protocol.Identified) {
	p := &m.probe
	if p.asking != theLogin {
		return
	}
	p.asking = nothing
	if login.Failed {
		p.tokenFailures++
		p.identifyAfter = m.Now.Add(reconnectDelay(p.tokenFailures))
		return
	}
	m.modelIs(login.Model)
	if e := m.episode; e != nil && e.armed && login.Account != p.login.Account {
		// What was known of the other account says nothing of this one.
		m.account().Leave(m.session.Member)
		e.since = m.Now
	}
	p.login, p.loginFresh, p.tokenFailures = login, true, 0
	p.endpoint, p.hasEndpoint = quota.EndpointFor(login.Model.Provider, login.BaseURL)
	p.hasEndpoint = p.hasEndpoint && login.Subscription
	if e := m.episode; e != nil && e.phase == waiting {
		m.arm()
	}
}

// check has the usage fetched, unless another session is fetching it already.
func (m *Machine) check() {
	if m.account().Checker.Bars(m.session.Member, m.Now) {
		m.wake(m.Now.Add(queuePoll))
		return
	}
	if !m.freshLogin() || m.probe.asking != nothing {
		return
	}
	to := m.probe.endpoint
	m.account().Checker = ledger.Claim{Member: m.session.Member, Until: m.Now.Add(answerTimeout)}
	m.put(theUsage, protocol.FetchUsage{URL: to.URL, Headers: to.Headers, AccountHeader: to.AccountHeader, Keep: to.Keep})
}

func (m *Machine) usageFetched(fetched protocol.UsageFetched) {
	p := &m.probe
	if p.asking != theUsage {
		return
	}
	p.asking = nothing
	usages := make([]quota.Usage, len(fetched.Replies))
	problem, offline, readable := "the usage endpoint could not be reached", true, false
	timeouts := 0
	for i, reply := range fetched.Replies {
		if reply.TimedOut {
			problem, timeouts = "the usage endpoint did not answer in time", m.account().Timeouts+1
		}
		if reply.Status == 0 {
			continue
		}
		usage, err := quota.ParseUsage(p.endpoint.Plan, reply.Status, []byte(reply.Body), m.Now)
		if err != nil {
			problem, offline = err.Error(), false
			continue
		}
		usages[i], readable = usage, true
	}
	if readable {
		m.account().RecordUsage(p.askedAt, usages)
	} else {
		m.account().RecordFailure(p.askedAt, problem, offline)
		m.account().Timeouts = timeouts
	}
}

// serveCommands answers /quota-resume status and check, each once the host has told what it needs.
func (m *Machine) serveCommands() {
	p := &m.probe
	if !p.statusWanted && p.checkWanted.IsZero() {
		return
	}
	checked := p.hasEndpoint && !p.checkWanted.IsZero() && !m.account().CheckedAt.Before(p.checkWanted)
	switch {
	case checked || m.Now.Before(p.identifyAfter):
	case !m.freshLogin():
		return
	case p.hasEndpoint && !p.checkWanted.IsZero():
		m.check()
		return
	}
	p.statusWanted, p.checkWanted = false, time.Time{}
	m.emit(protocol.Info(m.report()))
}
