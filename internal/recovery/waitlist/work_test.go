package waitlist

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestTheWorkOfAWaitLiesBetweenItsFirstAndLastSteps(t *testing.T) {
	call := func(id, tool, path string) string {
		return fmt.Sprintf(`{"type":"toolCall","id":%q,"name":%q,"arguments":{"path":%s}}`, id, tool, sessiontest.Quoted(path))
	}
	calls := func(blocks string) string {
		return `"type":"message","message":{"role":"assistant","stopReason":"toolUse","content":[` + blocks + `]}`
	}
	result := func(id string, failed bool) string {
		return fmt.Sprintf(`"type":"message","message":{"role":"toolResult","toolCallId":%q,"isError":%t}`, id, failed)
	}
	dir := t.TempDir()
	session := index.Session{Path: filepath.Join(dir, "a.jsonl"), Cwd: dir}
	sessiontest.Write(t, session.Path, sessiontest.File("a",
		sessiontest.User("Port the tests"), calls(call("1", "write", "before.go")), result("1", false), sessiontest.FailedReply("limit"),
		calls(call("2", "edit", "refused.go")+","+call("3", "edit", filepath.Join(dir, "a.go"))+","+call("4", "read", "read.go")),
		result("4", false), result("3", false), result("2", true),
		calls(call("5", "write", "./a.go")+","+call("6", "write", "b.go")), result("5", false), result("6", false),
		sessiontest.Reply("3 tests\nstill fail."), sessiontest.User("Go on"), calls(call("7", "write", "later.go")), result("7", false), sessiontest.Reply("Later."),
	))
	over := recovery.Outlook{Stage: recovery.Over, FailureID: "4", EndedAt: sessiontest.LongAgo.Add(-time.Hour)}
	for name, c := range map[string]struct {
		entry Entry
		want  string
	}{
		"finished":                  {Entry{Outlook: over, FirstStepID: "4", LastStepID: "12"}, "{3 tests still fail. [a.go b.go]}"},
		"ended on a tool call":      {Entry{Outlook: over, FirstStepID: "4", LastStepID: "5"}, "{ [a.go]}"},
		"never resumed":             {Entry{Outlook: over, FirstStepID: "4", LastStepID: "4"}, "{ []}"},
		"with no steps on the list": {Entry{Outlook: over}, "{3 tests still fail. [a.go b.go]}"},
		"waiting again":             {Entry{Outlook: recovery.Outlook{Stage: recovery.WillResume, FailureID: "16"}, FirstStepID: "4"}, "{Later. [a.go b.go later.go]}"},
		"on another branch":         {Entry{Outlook: over, FirstStepID: "99", LastStepID: "100"}, "{ []}"},
	} {
		if got := fmt.Sprint(Row{Session: session, Listed: c.entry}.Work()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
