package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestSixProcessesShareOneAccount(t *testing.T) {
	t.Parallel()
	for _, plan := range harness.Subscriptions() {
		t.Run(string(plan), func(t *testing.T) {
			t.Parallel()
			w := quickWorld(t, harness.Pi, plan)
			hosts := []harness.Host{harness.Pi, harness.OMP, harness.Pi, harness.Pi, harness.OMP, harness.Pi}
			w.AddHost(harness.OMP)
			w.WriteFile(filepath.Join(w.Home, ".omp/agent/quota-auto-continue.json"), quickQuota)
			w.Provider.ExhaustFor(time.Hour)
			var sessions []*harness.Session
			for i, host := range hosts {
				w.Host = host
				s := w.Start()
				s.Prompt(fmt.Sprint("Task number ", i))
				s.AwaitNotice(limitNotice)
				sessions = append(sessions, s)
			}
			expect(t, "usage requests for six failures", len(ourUsageRequests(w)), 1)

			sessions[0].Kill()
			recoverEarly(w, sessions[5])
			for _, s := range sessions[1:] {
				s.AwaitReply(fake.DefaultText)
			}
			retries := turns(w, 200)
			expect(t, "retries", len(retries), 5)
			expect(t, "usage requests in all", len(ourUsageRequests(w)), 2)
			for i, retry := range retries {
				expectText(t, "the retry in this place", strings.Join(retry.Texts(fake.User), " "), fmt.Sprint("Task number ", i+1))
				if i > 0 && retry.Time.Sub(retries[i-1].Time) < 3*time.Second {
					t.Errorf("retry %d came %v after the one before", i, retry.Time.Sub(retries[i-1].Time))
				}
			}
		})
	}
}

func TestALoginToAnotherAccountIsUsedAtTheNextCheck(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.CodexWebSocket)
		s := startWaiting(w)
		w.LogInToSecondAccount()
		s.Prompt("/quota-resume check")
		s.AwaitReply(fake.DefaultText)

		expect(t, "the account of the retry", turns(w, 200)[0].Header.Get("ChatGPT-Account-Id"), fake.SecondAccountID)
		expectCleanResume(t, w, s.File())
	})
}

func TestOMPResumesAtTheEarliestResetOfItsAccounts(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.CodexWebSocket)
	w.LogInToSecondAccount()
	s := w.Start()
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	w.Provider.ExhaustSecondUntil(time.Now().Add(20 * time.Second))
	s.Prompt(task)
	if notice := s.AwaitNotice(limitNotice).Text; !regexp.MustCompile(`\(in \d+s\)`).MatchString(notice) {
		t.Errorf("the notice does not give the second account's reset: %s", notice)
	}
	s.AwaitReply(fake.DefaultText)

	expect(t, "the account of the retry", turns(w, 200)[0].Header.Get("ChatGPT-Account-Id"), fake.SecondAccountID)
	expectCleanResume(t, w, s.File())
}
