package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// addPlanKeys logs the host in to the plans beyond Codex and Claude.
func addPlanKeys(w *harness.World) {
	keys := map[string]string{"ZAI_API_KEY": fake.ZAIHost, "OPENCODE_API_KEY": fake.OpenCodeHost}
	if w.Host.IsOMP() {
		keys["MINIMAX_CODE_API_KEY"] = fake.MiniMaxHost
		w.SignIn(w.Host, "kimi-code", fake.PlanKey(fake.KimiHost), fake.AccountID)
	} else {
		keys["MINIMAX_API_KEY"], keys["KIMI_API_KEY"] = fake.MiniMaxHost, fake.KimiHost
	}
	for name, host := range keys {
		w.Env[name] = fake.PlanKey(host)
	}
}

// shownUsage runs a command that prints accounts, and gives each one's windows or error by its label.
func shownUsage(w *harness.World, args ...string) map[string]string {
	shown := map[string]string{}
	for _, account := range gjson.Get(w.Valet(append(args, "--json")...).Stdout, "accounts").Array() {
		var windows []string
		for _, window := range account.Get("windows").Array() {
			windows = append(windows, fmt.Sprint(window.Get("label"), " ", window.Get("percent")))
		}
		slices.Sort(windows)
		shown[account.Get("label").Str] = strings.Join(windows, ", ") + account.Get("error").Str
	}
	return shown
}

func expectUsage(t *testing.T, what string, got, want map[string]string) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

const usualFigures = "5-hour 12, weekly 34"

func TestUsageAsksEveryLogin(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Codex)
		addPlanKeys(w)
		w.Provider.OverrideUsageAt(fake.ZAIHost, fake.HTTP(http.StatusUnauthorized, `{"message":"no"}`))
		name, refusal := "Pi", "the usage endpoint refused the login (HTTP 401)"
		if host.IsOMP() {
			name, refusal = "OMP", "OMP got no usage report for this login"
		}
		label := func(plan string) string { return plan + " (" + name + ")" }
		want := map[string]string{
			label("Codex"): usualFigures, label("Claude"): usualFigures, label("Kimi"): usualFigures, label("MiniMax"): usualFigures,
			label("OpenCode Go"): "5-hour 12, monthly 20, weekly 34", label("Z.AI"): refusal,
		}
		expectUsage(t, "usage", shownUsage(w, "usage"), want)
		expect(t, "model requests", len(w.Provider.Requests(fake.Turn, fake.Title)), 0)
		for _, r := range ourUsageRequests(w) {
			if host.IsOMP() && r.Host != fake.CodexHost {
				t.Errorf("we asked %s ourselves, although OMP has a report for it", r.Host)
			}
			if r.Host == fake.ZAIHost {
				expect(t, "Z.AI's key", r.Header.Get("Authorization"), fake.PlanKey(fake.ZAIHost))
			}
			if r.Host == fake.OpenCodeHost && r.Header.Get("x-opencode-session") == "" {
				t.Error("OpenCode was asked without a session")
			}
		}

		requests := len(w.Provider.Requests())
		delete(want, label("Z.AI"))
		expectUsage(t, "usage --cached", shownUsage(w, "usage", "--cached"), want)
		expectUsage(t, "status", shownUsage(w, "status"), want)
		expect(t, "requests for cached figures", len(w.Provider.Requests()), requests)

		// OMP's own cache is seconds old, and must not stand in for an answer.
		w.Provider.SetUsed(97)
		short := w.Valet("usage", "--plan", "claude", "--need", "10")
		expectText(t, "the bars", short.Stdout, label("Claude"), " 97%  resets ")
		expect(t, "the exit code with 3% left", short.Code, 1)
	})
}

func TestUsageShowsEachOfOMPsLoginsAndWakesItsWaiter(t *testing.T) {
	onHosts(t, []harness.Host{harness.OMP, harness.OldOMP}, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.LogInToSecondAccount()
		w.SignIn(host, "anthropic", fake.SecondClaudeToken, fake.SecondAccountID)
		w.Provider.ExhaustSecondUntil(time.Now().Add(2 * time.Hour))
		s := startWaiting(w)
		refused := len(w.Provider.Requests(fake.Turn))

		w.Provider.Recover()
		shown := shownUsage(w, "usage")
		for _, plan := range []string{"Claude", "Codex"} {
			got := []string{shown[plan+" (OMP) 1"], shown[plan+" (OMP) 2"]}
			slices.Sort(got)
			expect(t, plan+"'s logins", strings.Join(got, "; "), "5-hour 100, weekly 34; "+usualFigures)
		}
		// OMP 18.2.3 can stay on the exhausted login, so all that counts there is that the turn is sent again.
		w.Await("the retry", func() bool { return len(w.Provider.Requests(fake.Turn)) > refused })
		if host != harness.OldOMP {
			s.AwaitReply(fake.DefaultText)
		}
	})
}

// onKimi plays a story on each current host, signed in to Kimi. The option selects Kimi's model.
func onKimi(t *testing.T, story func(*testing.T, *harness.World, harness.Option)) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		model := map[harness.Host]string{harness.Pi: "kimi-coding/k3", harness.OMP: "kimi-code/kimi-for-coding"}[host]
		// Pi has the token of this sign-in only in a header.
		provider, _, _ := strings.Cut(model, "/")
		w.SignIn(host, provider, fake.PlanKey(fake.KimiHost), fake.AccountID)
		story(t, w, harness.Args("--model", model))
	})
}

func TestAPlanWhoseErrorStatesNoResetResumes(t *testing.T) {
	onKimi(t, func(t *testing.T, w *harness.World, model harness.Option) {
		w.Provider.ExhaustFor(time.Hour)
		s := w.Start(model)
		s.Prompt(task)
		expectText(t, "the notice", s.AwaitNotice(limitNotice).Text, "5-hour", w.Provider.ResetAt().Add(time.Second).UTC().Format("15:04"))

		w.Provider.Recover()
		expect(t, "the exit code of usage", w.Valet("usage").Code, 0)
		s.AwaitReply(fake.DefaultText)
		expect(t, "user messages", s.File().UserMessages(), 1)
	})
}

func TestLiveFigures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		host        harness.Host
		plan        harness.Plan
		name, model string
		window      string
	}{
		{harness.Pi, harness.CodexWebSocket, "Codex", "", "5-hour"},
		{harness.Pi, harness.Codex, "Codex", "", "5-hour"},
		{harness.Pi, harness.Claude, "Copilot", "github-copilot/claude-haiku-4.5", "session"},
		{harness.OldPi, harness.Claude, "Claude", "", "5-hour"},
		{harness.OMP, harness.Claude, "Claude", "", "5-hour"},
	} {
		t.Run(fmt.Sprint(c.host, "/", c.name, "/", c.plan), func(t *testing.T) {
			t.Parallel()
			w := quickWorld(t, c.host, c.plan)
			var options []harness.Option
			if c.model != "" {
				options = []harness.Option{harness.Args("--model", c.model), harness.Env("COPILOT_GITHUB_TOKEN=" + fake.PlanKey(fake.CopilotHost))}
			}
			s := w.Start(options...)
			use := func(percent int) {
				w.Provider.SetUsed(percent)
				s.Ask(task)
				line := fmt.Sprintf("%s %s %d%%\n", c.name, c.window, percent)
				w.Await(line, func() bool { return w.Valet("usage", "--line").Stdout == line })
			}
			use(74)
			use(80)
			expectText(t, "the first status", s.AwaitStatus(c.name+" "), c.window+" 80% · resets ")
			use(91)
			use(97)
			s.AwaitStatus(c.window + " 97%")
			if c.host.IsOMP() {
				// OMP keeps a status from one session to the next.
				s.Call("new_session", nil)
			}
			use(40)
			w.Await("the footer to clear", func() bool { return s.Footer() == "" })

			notices := s.Notices("limit is used")
			if len(notices) != 1 || !strings.Contains(notices[0].Text, "91%") {
				t.Errorf("got the notices %v, want one, at 91%%", notices)
			}
			expect(t, "usage requests", len(ourUsageRequests(w)), 0)
			expect(t, "a WebSocket was used", turns(w, 200)[0].WebSocket, c.plan == harness.CodexWebSocket)
		})
	}
}

func TestAClaudeAccountOutlivesItsToken(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	s := startWaiting(w)
	account := gjson.Get(w.Valet("status", "--json").Stdout, "accounts.#.account").Raw

	// The waiter still knows the account by its old token when the answer comes under the new one.
	w.SignIn(harness.Pi, "anthropic", fake.RefreshedClaudeToken, fake.AccountID)
	w.Provider.Recover()
	expect(t, "the account after a refresh", gjson.Get(w.Valet("usage", "--json").Stdout, "accounts.#.account").Raw, account)
	s.AwaitReply(fake.DefaultText)

	// A wait that begins under the new token is on the same account.
	w.Provider.ExhaustFor(time.Hour)
	s.Prompt(task)
	s.AwaitNotice(limitNotice)
	recoverEarly(w, s)
	s.AwaitReply(fake.DefaultText)

	w.SignIn(harness.Pi, "anthropic", fake.SecondClaudeToken, fake.SecondAccountID)
	s.Ask(task)
	w.Await("status to show both accounts", func() bool { return len(shownUsage(w, "status")) == 2 })
}

func TestUsageWithNoLogin(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	w.AddHost(harness.OMP)
	stores, _ := filepath.Glob(filepath.Join(w.Home, ".omp/agent/agent.db*"))
	for _, store := range append(stores, filepath.Join(w.AgentDir, "auth.json")) {
		expect(t, "removing the logins", os.Remove(store), nil)
	}
	result := w.Valet("usage")
	expect(t, "the output", result.Stdout+result.Stderr, "No host is logged in to a plan that tells its usage.\n")
	expect(t, "the exit code", result.Code, 0)
}

func TestAWorkspacesCapIsExplained(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.CodexWebSocket)
	w.Provider.HideReset(true, true)
	w.Provider.OverrideUsage(fake.HTTP(http.StatusOK, `{"rate_limit":{"allowed":false},"rate_limit_reached_type":{"type":"workspace_member_credits_depleted"}}`))
	w.Provider.ExhaustFor(time.Hour)
	s := w.Start()
	s.Prompt(task)
	s.AwaitNotice("workspace's credits are used up")
	expectText(t, "status", w.Valet("status").Stdout, "Needs you", "blocked  the workspace's credits are used up")
}

func TestAWaitGoesOnWhenItsTokenIsRefreshed(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	s := startWaiting(w)
	w.SignIn(harness.Pi, "anthropic", fake.RefreshedClaudeToken, fake.AccountID)
	recoverEarly(w, s)
	s.AwaitReply(fake.DefaultText)

	expect(t, "accounts", len(shownUsage(w, "status")), 1)
	if checks := len(ourUsageRequests(w)); checks > 3 {
		t.Errorf("%d checks, want the first, the one asked for, and at most one when the token's owner is learnt", checks)
	}
}

func TestAFigureFromBeforeALimitIsNotEnough(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Print("Hello")
		expectResult(t, w.Valet("usage", "--cached", "--need", "50"), 0)
		w.Provider.ExhaustFor(time.Hour)
		w.Print(task)
		expectResult(t, w.Valet("usage", "--cached", "--need", "50"), 1)

		w.Provider.Recover()
		w.Print("Hello again")
		expectResult(t, w.Valet("usage", "--cached", "--need", "50"), 0)
	})
}
