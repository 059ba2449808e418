package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const (
	task        = "Fix the login timeout in auth.go"
	limitNotice = "Usage limit reached"
	quickQuota  = `{"minResumeDelaySeconds": 5, "resetSlackSeconds": 1}`
)

// quickWorld has the shortest delays that a user can set, and names without a model.
func quickWorld(t *testing.T, host harness.Host, plan harness.Plan) *harness.World {
	t.Helper()
	w := harness.NewWorld(t, host, plan)
	w.QuotaConfig(quickQuota)
	w.NamingConfig(`{"model": "local"}`)
	return w
}

// onHosts plays a story on each host, in parallel.
func onHosts(t *testing.T, hosts []harness.Host, story func(*testing.T, harness.Host)) {
	t.Parallel()
	for _, host := range hosts {
		t.Run(string(host), func(t *testing.T) {
			t.Parallel()
			story(t, host)
		})
	}
}

func onEveryPlan(t *testing.T, story func(*testing.T, *harness.World)) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		for _, plan := range harness.Subscriptions() {
			t.Run(string(plan), func(t *testing.T) {
				t.Parallel()
				story(t, quickWorld(t, host, plan))
			})
		}
	})
}

var currentHosts = []harness.Host{harness.Pi, harness.OMP}

// startWaiting starts a session whose turn is stopped for an hour.
func startWaiting(w *harness.World, options ...harness.Option) *harness.Session {
	w.Provider.ExhaustFor(time.Hour)
	s := w.Start(options...)
	s.Prompt(task)
	s.AwaitNotice(limitNotice)
	return s
}

// recoverEarly gives the quota back, and has the session look.
func recoverEarly(w *harness.World, s *harness.Session) {
	w.Provider.Recover()
	s.Prompt("/quota-resume check")
}

func turns(w *harness.World, status int) []fake.Request {
	return slices.DeleteFunc(w.Provider.Requests(fake.Turn), func(r fake.Request) bool { return r.Status != status })
}

// ourUsageRequests leaves out those that OMP makes for itself.
func ourUsageRequests(w *harness.World) []fake.Request {
	return slices.DeleteFunc(w.Provider.Requests(fake.Usage), func(r fake.Request) bool {
		return !strings.HasPrefix(r.Header.Get("User-Agent"), "pi-valet/")
	})
}

func expect[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectText(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}

// expectCleanResume checks that the last turn was the refused one again, and that no message was added for it.
func expectCleanResume(t *testing.T, w *harness.World, file harness.SessionFile) {
	t.Helper()
	refused, answered := turns(w, 429), turns(w, 200)
	if len(refused) == 0 || len(answered) == 0 {
		t.Fatalf("%d turns were refused and %d answered, want some of each", len(refused), len(answered))
	}
	failed, retried := refused[len(refused)-1], answered[len(answered)-1]
	if !slices.Equal(failed.Conversation, retried.Conversation) {
		t.Errorf("the retry sent\n%v\nbut the failed request had\n%v", retried.Conversation, failed.Conversation)
	}
	expect(t, "user messages", file.UserMessages(), 1)
	expect(t, "custom messages", file.CustomMessages(), 0)
}

func awaitWaitEnded(w *harness.World, file harness.SessionFile, reason string) {
	w.Await("the wait to end with "+reason, func() bool {
		waits := file.Customs("pi-valet-wait")
		return len(waits) > 0 && waits[len(waits)-1].Get("data.ended").Str == reason
	})
}
