package status

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/saved"
)

var noon = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

func TestWhoWaitsAndUntilWhen(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "quota-auto-continue.json"), []byte(`{"resetSlackSeconds": 60, "quietHours": "23:00-07:00"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	stopped := func(id string, failedAgo, resetIn time.Duration, wait saved.Wait) catalog.Session {
		return catalog.Session{ID: id, AgentDir: dir, State: catalog.Quota, FailedAt: noon.Add(-failedAgo), ResetAt: noon.Add(resetIn), Wait: &wait}
	}
	sessions := []catalog.Session{
		stopped("night", time.Hour, 12*time.Hour, saved.Wait{SessionID: "night"}),
		stopped("held", 2*time.Hour, time.Hour, saved.Wait{SessionID: "held"}),
		stopped("closed", 3*time.Hour, time.Hour, saved.Wait{SessionID: "closed"}),
		stopped("cancelled", time.Hour, time.Hour, saved.Wait{SessionID: "cancelled", Ended: "cancelled"}),
		stopped("fork", time.Hour, time.Hour, saved.Wait{SessionID: "closed"}),
		stopped("stale", 80*time.Hour, -73*time.Hour, saved.Wait{SessionID: "stale"}),
	}
	book := ledger.Book{"a": {Waiters: []ledger.Waiter{{Member: ledger.Member{Session: "held"}, NotBefore: noon.Add(2 * time.Hour)}}}}

	got := ""
	for _, w := range Waiting(sessions, book, noon) {
		got += fmt.Sprintln(w.ID, w.ResumeAt.Format("15:04"), w.Watched)
	}
	if want := "closed 13:01 false\nheld 14:00 true\nnight 07:00 false\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEarlierClaudeTokensAreNotShownAsAccounts(t *testing.T) {
	checked := func(plan quota.Plan, hoursAgo time.Duration, waiters ...ledger.Waiter) *ledger.Account {
		return &ledger.Account{Usages: []quota.Usage{{Plan: plan}}, UsageAt: noon.Add(-hoursAgo * time.Hour), Waiters: waiters}
	}
	got := ""
	for _, a := range Accounts(ledger.Book{
		"new": checked(quota.Claude, 1), "old": checked(quota.Claude, 9), "awaited": checked(quota.Claude, 2, ledger.Waiter{}),
		"work": checked(quota.Codex, 3), "home": checked(quota.Codex, 4), "unchecked": {},
	}) {
		got += a.Hash + " "
	}
	if want := "new awaited work home "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
