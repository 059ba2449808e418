package waitlist

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestTheListKeepsOnlyWhatIsStillTrue(t *testing.T) {
	sessiontest.NewHome(t)
	alive, now := proc.Of(os.Getpid(), ""), time.Now()
	// Another process had our id before us.
	dead := alive
	dead.Started = "earlier"
	over := func(ago time.Duration) recovery.Outlook {
		return recovery.Outlook{Stage: recovery.Over, Ended: recovery.Succeeded, EndedAt: now.Add(-ago)}
	}
	for _, e := range []Entry{
		{Session: "waits", Process: alive, Outlook: recovery.Outlook{Stage: recovery.WillResume}},
		{Session: "closed", Process: dead, Outlook: recovery.Outlook{Stage: recovery.WillResume}},
		{Session: "killed", Process: dead, Outlook: recovery.Outlook{Stage: recovery.Running}},
		{Session: "today", Process: dead, Outlook: over(23 * time.Hour)},
		{Session: "yesterday", Process: alive, Outlook: over(25 * time.Hour)},
		{Session: "withdrawn", Process: alive, Outlook: over(0)},
		{Session: "withdrawn", Process: alive},
	} {
		sessiontest.Must(t, e.Save())
	}
	path, _ := Entry{}.path()
	sessiontest.Write(t, path, `{"v":2,"session":"newer","stage":"over"}`)
	sessiontest.Write(t, filepath.Join(filepath.Dir(path), "damaged.json"), `{"v":1,`)

	got := ""
	for _, e := range Read(now.Add(time.Minute)) {
		got += fmt.Sprintf("%s %s %s;", e.Session, e.Stage, e.Ended)
	}
	if want := "today over succeeded;killed over interrupted;waits waiting ;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 5 {
		t.Errorf("%d files are left, want the three listed and the two that cannot be read", len(files))
	}
}

func TestACancelRequestEndsOneWaitOnce(t *testing.T) {
	sessiontest.NewHome(t)
	wait := Entry{Session: "s", Outlook: recovery.Outlook{Stage: recovery.WillResume, FailureID: "first"}}
	later := wait
	later.FailureID = "second"
	sessiontest.Must(t, wait.Save())
	sessiontest.Must(t, wait.RequestCancel())
	if got := fmt.Sprint(later.TakeCancelRequest(), wait.TakeCancelRequest(), wait.TakeCancelRequest()); got != "false true false" {
		t.Errorf("got %s", got)
	}
}
