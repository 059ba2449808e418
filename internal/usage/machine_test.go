package usage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

var noon = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

func claudeLogin(host, account string) protocol.Identified {
	return protocol.Identified{
		Model: protocol.Model{Provider: "anthropic", ID: "claude-opus"}, BaseURL: "https://api.anthropic.com",
		Host: host, Subscription: true, HostReports: host == "omp", Account: account,
	}
}

func claudeReply(short, long int) protocol.UsageReply {
	return protocol.UsageReply{Status: 200, Body: fmt.Sprintf(`{"five_hour":{"utilization":%d},"seven_day":{"utilization":%d}}`, short, long)}
}

func ompReport(login string, short int, at time.Time) protocol.UsageReply {
	return protocol.UsageReply{Login: login, Status: 200, Body: `{"raw":` + claudeReply(short, 1).Body + "}", FetchedAt: float64(at.UnixMilli())}
}

// check plays a whole check at a time.
func check(shared ledger.Ledger, login protocol.Identified, at time.Time, replies ...protocol.UsageReply) *Machine {
	m := New(ledger.Member{Session: "s"})
	m.Begin(at, shared)
	m.FreshLogin()
	m.Identified(login)
	m.Check()
	m.Fetched(protocol.UsageFetched{Replies: replies})
	return m
}

func expect[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func labels(logins []Login) string {
	var all []string
	for _, l := range logins {
		all = append(all, l.Label)
	}
	return strings.Join(all, "; ")
}

func TestAnOldReportGoesByItsOwnAge(t *testing.T) {
	earlier := noon.Add(-4 * time.Minute)
	a := check(ledger.Ledger{}, claudeLogin("omp", "both"), noon, ompReport("one", 100, noon), ompReport("two", 5, earlier)).Account()
	expect(t, "the age of what a wait would go by", a.UsageAt.Equal(earlier), true)
	expect(t, "the error, which lets a wait fall back on the stated reset", a.Error, "OMP has only an earlier usage report")
}

func TestALoginThatFailsIsNamedBesideTheOthers(t *testing.T) {
	m := check(ledger.Ledger{}, claudeLogin("omp", "both"), noon, ompReport("one", 100, noon), protocol.UsageReply{Login: "two"})
	report := m.Report()
	expect(t, "the first heading", report[0], "Claude (OMP) 1, just now:")
	expect(t, "the second", report[len(report)-2], "Claude (OMP) 2:")
	expect(t, "the last line", report[len(report)-1], "Usage is unknown: OMP got no usage report for this login.")
	expect(t, "the verdict", m.Account().Verdict("claude-opus").State, plans.Unknown)
}

func TestAHostsErrorIsStoredWithoutSecrets(t *testing.T) {
	const key = "sk-ant-" + "oat01-abcdefghijklmnopqrstuvwxyz012345"
	a := check(ledger.Ledger{}, claudeLogin("pi", "a"), noon, protocol.UsageReply{Reason: "bad\n\x1b[2J" + key}).Account()
	if !a.Offline || !strings.Contains(a.Error, "could not be reached (bad") || strings.Contains(a.Error, key) || strings.ContainsAny(a.Error, "\n\x1b") {
		t.Errorf("got %+v", a)
	}
}

func TestAnAccountOutlivesItsTokens(t *testing.T) {
	shared := ledger.Ledger{}
	named := func(owner string, short int) protocol.UsageReply {
		reply := claudeReply(short, 1)
		reply.Owner = owner
		return reply
	}
	waiter := check(shared, claudeLogin("pi", "first"), noon, named("mine", 100))
	waiter.Account().Enqueue(ledger.Waiter{Member: waiter.member})
	for i := range 40 {
		m := check(shared, claudeLogin("pi", fmt.Sprint("token", i)), noon.Add(time.Duration(i+1)*time.Hour), named("mine", i))
		expect(t, "the account that a wait would join", m.Login().Account, "first")
	}
	expect(t, "accounts", len(shared), 1)
	expect(t, "what the waiter sees", waiter.Account().Verdict("claude-opus").State, plans.Available)
	expect(t, "waiters", len(waiter.Account().Waiters), 1)

	check(shared, claudeLogin("pi", "other"), noon, named("theirs", 7))
	expect(t, "logins", labels(ByLabel(Known(shared, noon.Add(41*time.Hour)))), "Claude (Pi) 1; Claude (Pi) 2")
}

func TestAChangeOfLoginLeavesTheOldQueue(t *testing.T) {
	shared := ledger.Ledger{"kept": {Aliases: []string{"token"}}}
	m := check(shared, claudeLogin("pi", "token"), noon, claudeReply(100, 1))
	m.Account().Enqueue(ledger.Waiter{Member: m.member})
	m.Begin(noon, shared)
	m.FreshLogin()
	m.Identified(claudeLogin("pi", "other"))
	expect(t, "waiters on the old account", len(shared["kept"].Waiters), 0)
}

func TestASurveyAsksSideBySide(t *testing.T) {
	kimi, zai := protocol.Model{Provider: "kimi-coding", ID: "k"}, protocol.Model{Provider: "zai", ID: "g"}
	claude, key := claudeLogin("pi", "a"), protocol.Identified{Model: protocol.Model{Provider: "openai"}, Account: "key"}
	shared := ledger.Ledger{}
	var listed []protocol.UsableModel
	for _, model := range []protocol.Model{kimi, zai, claude.Model, key.Model} {
		listed = append(listed, protocol.UsableModel{Login: protocol.Identified{Host: "pi", Model: model}})
	}
	s := NewSurvey(ledger.Member{}, listed, "", noon)
	step := func(event protocol.Event, at time.Time) int {
		effects, _ := s.Step(event, shared, at)
		return len(effects)
	}
	expect(t, "questions before any answer", step(nil, noon), 4)
	expect(t, "checks of an API key", step(key, noon), 0)
	expect(t, "checks of a subscription", step(claude, noon), 1)
	step(protocol.Identified{Model: kimi, Failed: true, Reason: "refresh refused"}, noon)
	step(protocol.UsageFetched{Model: claude.Model, Replies: []protocol.UsageReply{claudeReply(5, 6)}}, noon)
	expect(t, "done while one is silent", s.Done(), false)
	step(nil, noon.Add(answerTimeout))
	expect(t, "done", s.Done(), true)

	logins := ByLabel(LoginsIn(shared, s.Results, noon))
	expect(t, "logins", labels(logins), "Claude (Pi); Kimi (Pi); Z.AI (Pi)")
	for i, reason := range []string{"", "(refresh refused)", "did not answer in time"} {
		if got := logins[i].Error; !strings.Contains(got, reason) || (got == "") != (reason == "") {
			t.Errorf("%s failed with %q, want %q", logins[i].Label, got, reason)
		}
	}
}

func TestOnlyOneSessionAsksItsHostForADueCheck(t *testing.T) {
	shared, login := ledger.Ledger{}, claudeLogin("pi", "one")
	first, second := check(shared, login, noon, claudeReply(100, 1)), check(shared, login, noon, claudeReply(100, 1))
	second.member.Session = "other"
	questions := func(m *Machine) int {
		m.Begin(noon.Add(time.Hour), shared)
		m.Check()
		effects, _ := m.End()
		return len(effects)
	}
	expect(t, "the first session's questions", questions(first), 1)
	expect(t, "the second session's questions", questions(second), 0)
	first.Identified(protocol.Identified{Failed: true})
	expect(t, "its questions once the first has got no token", questions(second), 1)
}
