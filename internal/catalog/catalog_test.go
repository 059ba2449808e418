package catalog

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

func TestStateAndReset(t *testing.T) {
	stated, known := longAgo.Add(2*time.Hour), time.Date(2026, time.March, 5, 0, 0, 0, 0, time.UTC)
	limited := session("s", user("go"), failure(limitError))
	for name, c := range map[string]struct {
		file    string
		state   transcript.State
		resetAt time.Time
		waiting bool
	}{
		"empty":           {header("s"), transcript.Unanswered, time.Time{}, false},
		"another failure": {session("s", user("go"), failure("Connection error.")), transcript.Failed, time.Time{}, false},
		"limit":           {limited, Quota, stated, false},
		"saved wait":      {limited + entry(3, 2, wait("s", 2)), Quota, known, true},
		"fork":            {limited + entry(3, 2, wait("parent", 2)), Quota, known, false},
		"resumed":         {limited + entry(3, 2, wait("s", 2)) + entry(4, 3, reply("ok")), transcript.Done, time.Time{}, false},
		"other branch":    {limited + entry(3, 1, named("x")), transcript.Unanswered, time.Time{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			newHome(t)
			write(t, piStore+"s.jsonl", c.file)
			if s := List(unexpected(t))[0]; s.State != c.state || !s.ResetAt.Equal(c.resetAt) || s.hasOwnWait() != c.waiting {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestHostOfEachFile(t *testing.T) {
	newHome(t)
	t.Setenv("PI_CODING_AGENT_DIR", "both")
	write(t, "both/sessions/p/1.jsonl", session("pi", user("a")))
	write(t, "both/sessions/p/2.jsonl", slot("")+session("omp", user("a")))
	write(t, "both/sessions/p/3.jsonl", session("omp-old", `"type":"model_change","model":"a/b"`))
	write(t, ompStore+"4.jsonl", session("omp-bare", user("a")))
	sessions := List(unexpected(t))
	for _, s := range sessions {
		if !strings.HasPrefix(s.ID, string(s.Host)) || !strings.HasPrefix(s.Path, s.AgentDir) {
			t.Errorf("got %+v", s)
		}
		if byFile, err := Resolve(s.Path); err != nil || !reflect.DeepEqual(byFile, s) {
			t.Errorf("by its file it is %+v, %v", byFile, err)
		}
	}
	if len(sessions) != 4 {
		t.Errorf("got %s", ids(sessions))
	}
}

func TestSubagentsAreLeftOutAndStoresListedOnce(t *testing.T) {
	newHome(t)
	write(t, ompStore+"a.jsonl", session("a"))
	write(t, ompStore+"a/Task.jsonl", session("sub"))
	write(t, ompStore+"2026-03-04T05-00-00-000Z_gone/Task.jsonl", session("orphan"))
	for _, flat := range []string{"", ompStore} {
		t.Setenv("PI_CODING_AGENT_SESSION_DIR", flat)
		if got := ids(List(unexpected(t))); got != "a" {
			t.Errorf("got %s", got)
		}
	}
}

func TestBadFilesAreNamedEveryTime(t *testing.T) {
	newHome(t)
	write(t, piStore+"good.jsonl", session("good", user("a"))+`{"type":"mess`)
	write(t, piStore+"empty.jsonl", "")
	write(t, piStore+"log.jsonl", `{"level":"info"}`+"\n")
	must(t, os.Symlink("nowhere", piStore+"dangling.jsonl"))
	must(t, os.Symlink(".", piStore+"folder.jsonl"))
	for range 2 {
		var warnings string
		got := ids(List(func(err error) { warnings += err.Error() + "\n" }))
		if got != "good" || strings.Count(warnings, ".jsonl") != 4 || strings.Contains(warnings, "good") {
			t.Errorf("got %s with\n%s", got, warnings)
		}
	}
}

func TestOpenFollowsTheLease(t *testing.T) {
	newHome(t)
	write(t, piStore+"s.jsonl", session("s"))
	closed := List(unexpected(t))[0]
	_, err := lease.Open().Acquire(lease.Holder{SessionID: "s", PID: os.Getpid()})
	must(t, err)
	if closed.Open || !closed.OpenNow() || !List(unexpected(t))[0].Open {
		t.Error("the lease made no difference")
	}
}

func TestInDirFollowsLinks(t *testing.T) {
	newHome(t)
	must(t, os.Mkdir("real", 0o700))
	must(t, os.Symlink("real", "link"))
	sessions := []Session{{ID: "a", Cwd: "real"}, {ID: "b", Cwd: "gone"}, {ID: "c", Cwd: "."}, {ID: "d"}}
	if got := ids(InDir(sessions, "link")); got != "a" {
		t.Errorf("got %s", got)
	}
}

func TestResolve(t *testing.T) {
	newHome(t)
	for _, id := range []string{"abc", "abc1", "abd2"} {
		write(t, piStore+id+".jsonl", session(id))
	}
	write(t, "export", slot("")+session("elsewhere"))
	write(t, "abd", "a file that happens to be called like an id")
	for arg, want := range map[string]string{"abc": "abc", "ABD": "abd2", "abd": "abd2", piStore + "abc1.jsonl": "abc1", "export": "elsewhere"} {
		if s, err := Resolve(arg); err != nil || s.ID != want || !filepath.IsAbs(s.Path) || (s.Host == host.OMP) != (arg == "export") {
			t.Errorf("%s gave %+v, %v", arg, s, err)
		}
	}
	for arg, want := range map[string]string{
		"": "empty", "ab": "fits 3 sessions", "zz": "no session's id", "gone.jsonl": "no such file", "./abd": "not a session",
	} {
		if _, err := Resolve(arg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", arg, err)
		}
	}
}

func TestShortIDs(t *testing.T) {
	got := ShortIDs([]Session{{ID: "01234567-aaaa"}, {ID: "01234567-abbb"}, {ID: "fedcba98-cccc"}, {ID: "fedcba98-cccc"}, {ID: "x"}})
	want := map[string]string{"01234567-aaaa": "01234567-aa", "01234567-abbb": "01234567-ab", "fedcba98-cccc": "fedcba98", "x": "x"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
