package waitlist

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var noon = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

func TestWhoWaitsAndUntilWhen(t *testing.T) {
	sessiontest.NewHome(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "quota-auto-continue.json"), []byte(`{"resetSlackSeconds": 60, "quietHours": "23:00-07:00"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	stopped := func(id string, failedAgo, resetIn time.Duration, wait record.Wait) index.Session {
		return index.Session{ID: id, AgentDir: dir, State: index.Quota, FailedAt: noon.Add(-failedAgo), ResetAt: noon.Add(resetIn), Wait: &wait}
	}
	sessions := []index.Session{
		stopped("night", time.Hour, 12*time.Hour, record.Wait{SessionID: "night"}),
		stopped("held", 2*time.Hour, time.Hour, record.Wait{SessionID: "held"}),
		stopped("closed", 3*time.Hour, time.Hour, record.Wait{SessionID: "closed"}),
		stopped("cancelled", time.Hour, time.Hour, record.Wait{SessionID: "cancelled", Ended: "cancelled"}),
		stopped("fork", time.Hour, time.Hour, record.Wait{SessionID: "closed"}),
		stopped("stale", 80*time.Hour, -73*time.Hour, record.Wait{SessionID: "stale"}),
	}
	sessiontest.Must(t, Entry{Session: "held", Process: proc.Of(os.Getpid(), ""), Outlook: recovery.Outlook{Stage: recovery.WillResume, ResumeAt: noon.Add(2 * time.Hour)}}.Save())

	got := ""
	for _, w := range Load(sessions, noon).Waiting() {
		got += fmt.Sprintln(w.ID, w.ResumeAt.Format("15:04"), w.Watched)
	}
	if want := "closed 13:01 false\nheld 14:00 true\nnight 07:00 false\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
