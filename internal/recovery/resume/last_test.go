package resume

import (
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func TestLastTakesTheCallersOwnSession(t *testing.T) {
	now := time.Now()
	// A session ran from and until so many seconds ago. It is finished unless it names the processes that started it.
	session := func(id string, from, until time.Duration, startedBy string) index.Session {
		s := index.Session{ID: id, Path: id, CreatedAt: now.Add(-from * time.Second), UpdatedAt: now.Add(-until * time.Second), State: transcript.Done}
		if startedBy != "" {
			s.State, s.FailedAt, s.Wait = index.Quota, s.UpdatedAt, &record.Wait{StartedBy: strings.Fields(startedBy)}
		}
		return s
	}
	open := session("open", 9, 0, "job make")
	open.Open = true
	for name, c := range map[string]struct {
		sessions []index.Session
		want     string
	}{
		"none":                          {nil, "no closed session"},
		"an open one is passed over":    {[]index.Session{open, session("mine", 9, 1, "job make")}, "^mine$"},
		"a newer job's is passed over":  {[]index.Session{session("theirs", 9, 1, "other make"), session("mine", 9, 2, "job make")}, "^mine$"},
		"so is a finished job's":        {[]index.Session{session("theirs", 9, 1, ""), session("mine", 9, 2, "job make")}, "^mine$"},
		"through a wrapper":             {[]index.Session{session("theirs", 9, 1, "env other make"), session("mine", 9, 2, "env2 job make")}, "^mine$"},
		"the newer of two in a row":     {[]index.Session{session("second", 5, 1, "job make"), session("first", 9, 6, "job make")}, "^second$"},
		"two of one parent":             {[]index.Session{session("a", 9, 1, "job make"), session("b", 9, 2, "job make")}, "(?s)cannot be told.*a .*b "},
		"two of strangers":              {[]index.Session{session("a", 9, 1, "x"), session("b", 9, 2, "y")}, "cannot be told"},
		"a stranger's beside a success": {[]index.Session{session("theirs", 9, 1, "other make"), session("mine", 9, 2, "")}, "cannot be told"},
		"a later one has finished":      {[]index.Session{session("later", 5, 1, ""), session("mine", 9, 6, "job make")}, "later, did not stop on a quota"},
		"the only one has finished":     {[]index.Session{session("mine", 5, 1, "")}, "did not stop on a quota: its state is done"},
		"it stopped long ago":           {[]index.Session{session("mine", 999, 900, "job make")}, "15m ago.* resume mine"},
		"typed in another terminal":     {[]index.Session{session("mine", 9, 1, "x")}, "^mine$"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Last(c.sessions, []string{"self", "job", "make"}, now)
			if err != nil {
				s.ID = err.Error()
			}
			expect(t, s.ID, c.want)
		})
	}
}

func TestLastGivesASubagentsTurnOnlyToATool(t *testing.T) {
	now := time.Now()
	stopped := func(id string, ago time.Duration, wait record.Wait) index.Session {
		at := now.Add(-ago * time.Second)
		return index.Session{ID: id, Path: id, CreatedAt: at, UpdatedAt: at, FailedAt: at, State: index.Quota, Wait: &wait}
	}
	sessions := []index.Session{
		stopped("strangers", 1, record.Wait{Subagent: true, StartedBy: []string{"other"}}),
		stopped("tools", 2, record.Wait{Subagent: true, StartedBy: []string{"host"}}),
		stopped("persons", 3, record.Wait{StartedBy: []string{"host"}}),
	}
	for name, c := range map[string]struct {
		startedBy, piSession string
		sessions             []index.Session
		want                 string
	}{
		"a script":                     {"", "", sessions, "^persons$"},
		"a `!` command":                {"person", "inherited", sessions, "^persons$"},
		"a script, with only a tool's": {"", "", sessions[:2], "no closed session of yours"},
		"Pi's tool":                    {"", "id", sessions, "^tools$"},
		"OMP's tool":                   {"agent", "", sessions, "^tools$"},
		"a tool of another agent":      {"agent", "", sessions[:1], "no closed session of yours"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PI_VALET_STARTED_BY", c.startedBy)
			t.Setenv("PI_SESSION_ID", c.piSession)
			s, err := Last(c.sessions, []string{"self", "host"}, now)
			if err != nil {
				s.ID = err.Error()
			}
			expect(t, s.ID, c.want)
		})
	}
}
