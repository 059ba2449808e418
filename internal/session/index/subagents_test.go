package index

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

const parentStem = "2026-03-04T05-00-00-000Z_parent"

func mark(sessionID string) string {
	return `"type":"custom","customType":"pi-valet-subagent","data":{"v":1,"sessionId":"` + sessionID + `"}`
}

// withParent is a session whose first entries, as many as copied says, are older than its header.
func withParent(parent string, copied int, entries ...string) string {
	file := strings.Replace(File("s", entries...), `"cwd"`, `"parentSession":`+Quoted(parent)+`,"cwd"`, 1)
	return strings.Replace(file, "T05:06:07Z", "T04:00:00Z", copied)
}

func TestWhoseSessionAFileIs(t *testing.T) {
	const (
		beside   = PiStore + "s.jsonl"
		piFolder = PiStore + parentStem + "/"
		newFile  = "2026-03-04T05-01-00-000Z_s.jsonl"
	)
	task, herdr := User("Migrate the table"), User("<!-- pi-herdr-task:7 -->\nMigrate the table")
	for name, c := range map[string]struct {
		path, content string
		subagent      bool
	}{
		"a plain session":                    {beside, File("s", task), false},
		"marked":                             {beside, File("s", mark("s"), task), true},
		"a fork of a marked one":             {beside, withParent("/p.jsonl", 2, mark("p"), task), false},
		"a tool's fork of a marked one":      {beside, withParent("/p.jsonl", 2, mark("p"), task, mark("s"), task), true},
		"named by type":                      {beside, withParent("/p.jsonl", 0, Named("Explore#1a2b3c4d"), task), true},
		"and renamed since":                  {beside, withParent("/p.jsonl", 0, Named("Explore#1a2b3c4d"), task, Named("Tables")), true},
		"named by run, in a fork":            {beside, withParent("/p.jsonl", 1, task, Named("subagent-scout-1a2b3c4d-2"), task), true},
		"a fork of a named one":              {beside, withParent("/p.jsonl", 2, Named("Explore#1a2b3c4d"), task, task), false},
		"such a name with no parent":         {beside, File("s", Named("Explore#1a2b3c4d"), task), false},
		"such a name after a request":        {beside, withParent("/p.jsonl", 0, task, Named("Explore#1a2b3c4d")), false},
		"a fork named after a commit":        {beside, withParent("/p.jsonl", 1, task, Named("Revert #1a2b3c4d"), task), false},
		"a fork named after its topic":       {beside, withParent("/p.jsonl", 1, task, Named("subagent-limits-2"), task), false},
		"a handoff":                          {beside, withParent("/p.jsonl", 0, task), false},
		"Herdr's task":                       {beside, File("s", herdr), true},
		"a fork of Herdr's":                  {beside, withParent("/p.jsonl", 1, herdr, task), false},
		"Herdr's task, pasted later":         {beside, File("s", task, herdr), false},
		"under a parent that is gone":        {piFolder + "1a2b/run-0/session.jsonl", File("s", task), true},
		"a fork under its parent":            {piFolder + "forks/1a2b/" + newFile, withParent("/p.jsonl", 1, task), true},
		"the user's fork of a nested one":    {piFolder + "1a2b/" + newFile, withParent("HERE/session.jsonl", 1, task), false},
		"OMP's task":                         {OMPStore + parentStem + "/Task.jsonl", withParent("parent", 0, task), true},
		"a task's task":                      {OMPStore + parentStem + "/Task/Inner.jsonl", File("s", task), true},
		"the user's fork of OMP's task":      {OMPStore + parentStem + "/" + newFile, withParent("task", 1, task), false},
		"outside the stores, under a parent": {"runs/" + parentStem + "/1a2b/session.jsonl", File("s", task), true},
		"outside, in a folder with a date":   {"runs/2026-03-04T05-00-00/s.jsonl", File("s", task), false},
		"outside, beside a file of data":     {"data/s.jsonl", File("s", task), false},
	} {
		t.Run(name, func(t *testing.T) {
			NewHome(t)
			Write(t, "data.jsonl", `{"row":1}`+"\n")
			path, err := filepath.Abs(c.path)
			Must(t, err)
			Write(t, path, strings.Replace(c.content, "HERE", filepath.ToSlash(filepath.Dir(path)), 1))
			Must(t, Remember(path))
			resolved, err := Resolve(path)
			Must(t, err)
			for _, found := range [][]Session{{resolved}, List(Unexpected(t)), ListIn(SubagentFolders, Unexpected(t))} {
				if len(found) != 1 || found[0].Subagent != c.subagent {
					t.Errorf("got %+v", found)
				}
			}
		})
	}
}

func TestASubagentsFileIsKnownAsItGrows(t *testing.T) {
	for _, whole := range []string{
		File("s", mark("s"), User("a"), Reply("b")),
		withParent("/p.jsonl", 1, User("a"), Named("Explore#1a2b3c4d"), User("b"), Named("Other")),
	} {
		NewHome(t)
		var soFar string
		for line := range strings.Lines(whole) {
			soFar += line
			Write(t, PiStore+"s.jsonl", soFar)
			want := strings.Contains(soFar, "pi-valet-subagent") || strings.Contains(soFar, "Explore#")
			if got := List(Unexpected(t))[0].Subagent; got != want {
				t.Errorf("got %t for\n%s", got, soFar)
			}
		}
	}
}

func TestSubagentsFoldersAreReadOnlyWhenAskedFor(t *testing.T) {
	NewHome(t)
	Write(t, OMPStore+"a.jsonl", File("0a"))
	Write(t, OMPStore+"a/Task.jsonl", File("0b1"))
	Write(t, OMPStore+"a/Other.jsonl", File("0b2"))
	Write(t, OMPStore+"a/output/events.jsonl", `{"level":"info"}`+"\n")
	for _, flat := range []string{"", OMPStore} {
		t.Setenv("PI_CODING_AGENT_SESSION_DIR", flat)
		if got := ids(ListIn(SubagentFolders, Unexpected(t))); got != "0a 0b2 0b1" {
			t.Errorf("with their folders: got %s", got)
		}
		if got := ids(List(Unexpected(t))); got != "0a" {
			t.Errorf("without: got %s", got)
		}
	}
	Must(t, os.Unsetenv("PI_CODING_AGENT_SESSION_DIR"))
	if s, err := Resolve("0b1"); err != nil || !s.Subagent || s.Host != "omp" {
		t.Errorf("by its id: got %+v, %v", s, err)
	}
	if s, err := Resolve("0"); err != nil || s.ID != "0a" {
		t.Errorf("the start of the user's id too: got %+v, %v", s, err)
	}
	if _, err := Resolve("0b"); err == nil || !strings.Contains(err.Error(), "fits 2 sessions") {
		t.Errorf("the start of two ids: got %v", err)
	}
}

func TestASubagentsTurnDoesNotWait(t *testing.T) {
	NewHome(t)
	stopped := func(id, first string, toolsTurn bool) {
		saved := strings.Replace(wait(id, 3), `"v":1`, fmt.Sprintf(`"v":1,"subagent":%t`, toolsTurn), 1)
		Write(t, PiStore+id+".jsonl", File(id, first, User("a"), FailedReply(limitError), saved))
	}
	stopped("users", Named("Mine"), false)
	stopped("carried-on-by-a-tool", Named("Mine"), true)
	stopped("subagents", mark("subagents"), false)
	sessions := List(Unexpected(t))
	if got := ids(Filter{States: []string{"quota"}}.Apply(sessions)); got != "carried-on-by-a-tool users" {
		t.Errorf("listed %s", got)
	}
	if got := ids(slices.DeleteFunc(sessions, func(s Session) bool { return !s.Waiting(LongAgo.Add(time.Hour)) })); got != "users" {
		t.Errorf("waiting: %s", got)
	}
}
