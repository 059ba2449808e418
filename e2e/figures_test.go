package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func claudeError(status int, message string) fake.Reply {
	body := fmt.Sprintf(`{"type":"error","error":{"type":"invalid_request_error","message":%q}}`, message)
	return fake.HTTP(status, body).WithHeader("x-should-retry", "false")
}

func TestAnErrorAboutMoneyIsCheckedAgainstUsage(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		refusal := claudeError(400, "This request would exceed your account's monthly spend limit.")
		w.Provider.Queue(refusal)
		s := w.Start()
		s.Prompt(task)
		s.AwaitNotice("Waiting will not cure this failure: the account's spend cap")

		gate := fake.NewGate()
		w.Provider.Queue(refusal.HeldBy(gate))
		s.Prompt("Try again")
		w.AwaitRequests(fake.Turn, 2)
		w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
		gate.Open()
		expectText(t, "the notice", s.AwaitNotice(limitNotice).Text, "5-hour", w.Provider.ResetAt().Add(time.Second).UTC().Format("15:04"))
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)
		expect(t, "lines about waiting in vain", len(s.Notices("will not cure")), 1)
	})
}

func TestAScriptsErrorAboutMoneyLeavesAWaitToResume(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w, gate := quickWorld(t, host, harness.Claude), fake.NewGate()
		w.Provider.Queue(claudeError(400, "You are out of extra usage.").HeldBy(gate))
		script := w.Spawn(w.HostCommand(harness.Args("-p", task)))
		w.AwaitRequests(fake.Turn, 1)
		w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
		gate.Open()
		expectResult(t, script.Wait(), 1, limitNotice, "pi-valet resume")
		w.Provider.Recover()
		expectResult(t, w.Valet("resume", "--last"), 0)
	})
}

func TestAShortStatedResetIsWaitedFor(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.AnswerTurns(func(fake.Request) fake.Reply {
			return claudeError(400, "Reached the message rate limit. Your limit will reset in 8 minutes.")
		})
		s := w.Start()
		s.Prompt(task)
		expectText(t, "the notice", s.AwaitNotice(limitNotice).Text, "(in 8m), going by the error's reset hint")
	})
}

func TestKimisMonthIsWaitedFor(t *testing.T) {
	onKimi(t, func(t *testing.T, w *harness.World, model harness.Option) {
		month := func(ratio float64) {
			reset := time.Now().Add(240 * time.Hour).UTC().Format(time.RFC3339)
			w.Provider.OverrideUsageAt(fake.KimiHost, fake.HTTP(200, fmt.Sprintf(`{"usages":{"limit_month_total":{"used_ratio":%g,"reset_time":%q}}}`, ratio, reset)))
		}
		month(1)
		s := startWaiting(w, model)
		expectText(t, "the notice", s.Notices(limitNotice)[0].Text, "(monthly)")
		month(0.01)
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)
	})
}

func withVirtualModel(w *harness.World) harness.Option {
	router := w.WriteFile("router.ts", `export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
		route: (_, ctx) => ({ model: ctx.modelRegistry.find("anthropic", "claude-sonnet-4-6"), thinkingLevel: "off" }) });`)
	return harness.Args("-e", router, "--model", "router/auto")
}

func TestAVirtualModelWaitsOnTheModelThatFailed(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	virtual := withVirtualModel(w)
	s := startWaiting(w, virtual)
	expectText(t, "the notice", s.Notices(limitNotice)[0].Text, "(5-hour)")
	s = s.Reopen(virtual)
	s.AwaitNotice("It resumes by itself")
	recoverEarly(w, s)
	s.AwaitNotice("the quota is back")
	s.AwaitReply(fake.DefaultText)
	expectCleanResume(t, w, s.File())
	expect(t, "the selected model", s.State().Get("model.id").Str, "auto")
	s.Close()

	expectResult(t, w.Valet("resume", stopInPrintMode(w, virtual).Path), 0, "the quota is back")
}

func TestAFallbackReturnsToAVirtualModel(t *testing.T) {
	t.Parallel()
	w := fallbackWorld(t, harness.Pi)
	w.Provider.Queue(fake.Exhaust(time.Hour), fake.Bash("echo ran > ran; until [ -e go-on ]; do sleep 0.1; done"))
	s := w.Start(withVirtualModel(w))
	s.Prompt(task)
	s.Await("the tool", func() bool { return w.ReadFile("ran") != "" })
	w.Provider.Recover()
	returns := func() int { return strings.Count(w.Log(), `"ReturnToModel"`) }
	before := returns()
	expect(t, "the exit code of usage", w.Valet("usage").Code, 0)
	s.Await("the earlier time of return", func() bool { return returns() > before })
	w.WriteFile("go-on", "")
	s.AwaitReply(fake.DefaultText)
	expect(t, "who answered", vendorsThatAnswered(w), "codex claude")
	expect(t, "the selected model", s.State().Get("model.id").Str, "auto")
}
