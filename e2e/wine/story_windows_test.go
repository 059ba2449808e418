// Package wine has the one story that runs on Windows. `make test-windows` plays it under Wine.
package wine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestBothJobsOnWindows(t *testing.T) {
	w := harness.NewWorld(t, harness.Pi, harness.Claude)
	valet := func(program string, args ...string) string {
		t.Helper()
		result := w.Spawn(w.Command(program, harness.Args(args...))).Wait()
		if result.Code != 0 {
			t.Fatalf("pi-valet %s: %+v", args, result)
		}
		return result.Stdout
	}
	const installed = "pi-valet.exe"
	valet(filepath.Join(harness.Checkout(), "bin", installed), "install", "--bin-dir", w.Bin)

	notified := filepath.Join(w.Project, "notified.txt")
	notifier := w.WriteFile("notify.cmd", `@echo %1 >>"`+notified+`"`+"\r\n")
	awaitNotified := func(text string, times int) {
		t.Helper()
		w.Await("a notification with "+text, func() bool { return strings.Count(w.ReadFile(notified), text) >= times })
	}
	w.QuotaConfig(fmt.Sprintf(`{"minResumeDelaySeconds": 5, "resetSlackSeconds": 1, "resumeWhenClosed": true, "notifyCommand": [%q]}`, notifier))

	// The model gives the session a name that cmd.exe would run.
	w.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text(`Fix｜Login"&mkdir ran&"x`) })
	s := w.Start(harness.Bare())
	s.Ask("Fix the login timeout")
	s.AwaitName(`"&mkdir ran&"`)

	// A turn stops on the limit, and resumes.
	w.Provider.ExhaustFor(w.ShortLimit())
	w.Provider.Queue(fake.Text("Resumed in the host"))
	s.Prompt("Now test it")
	s.AwaitNotice("Usage limit reached")
	s.AwaitReply("Resumed in the host")
	awaitNotified("has finished", 1)
	if _, err := os.Stat(filepath.Join(w.Project, "ran")); err == nil || !strings.Contains(w.ReadFile(notified), "mkdir ran") {
		t.Errorf("the name did not arrive as text: %s", w.ReadFile(notified))
	}

	// The next one is finished after Pi has quit.
	w.Provider.ExhaustFor(time.Hour)
	w.Provider.Queue(fake.Text("Resumed in the background"))
	s.Prompt("Now document it")
	awaitNotified("Usage limit reached", 2)
	file := s.File()
	s.Close()
	var log string
	w.Await("a background waiter", func() bool {
		log = gjson.Get(valet(installed, "status", "--json"), "waiting.0.log").Str
		return log != "" && strings.Contains(w.ReadFile(log), "Resuming ")
	})
	w.Provider.Recover()
	valet(installed, "usage")
	awaitNotified("has finished", 2)
	w.Await("the reply", func() bool { return strings.Contains(w.ReadFile(file.Path), "Resumed in the background") })
	if got := file.UserMessages(); got != 3 {
		t.Errorf("the session has %d user messages, want 3", got)
	}
	w.Await("the waiter to let go", func() bool { return gjson.Get(valet(installed, "ls", "--json"), "0.open").Raw == "false" })
}
