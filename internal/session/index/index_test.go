package index

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func TestStateAndReset(t *testing.T) {
	stated, known := LongAgo.Add(2*time.Hour+30*time.Second), time.Date(2026, time.March, 5, 0, 0, 0, 0, time.UTC)
	limited := File("s", User("go"), FailedReply(limitError))
	for name, c := range map[string]struct {
		file    string
		state   transcript.State
		resetAt time.Time
		waiting bool
	}{
		"empty":           {Header("s"), transcript.Unanswered, time.Time{}, false},
		"another failure": {File("s", User("go"), FailedReply("Connection error.")), transcript.Failed, time.Time{}, false},
		"only an abort":   {File("s", User("go"), FailedReply("This operation was aborted")), transcript.Aborted, time.Time{}, false},
		"a named abort":   {File("s", User("go"), FailedReply("AbortError: Request aborted by user.")), transcript.Aborted, time.Time{}, false},
		"a timeout":       {File("s", User("go"), FailedReply("The operation was aborted due to timeout")), transcript.Failed, time.Time{}, false},
		"limit":           {limited, Quota, stated, false},
		"saved wait":      {limited + Entry(3, 2, wait("s", 2)), Quota, known, true},
		"fork":            {limited + Entry(3, 2, wait("parent", 2)), Quota, known, false},
		"resumed":         {limited + Entry(3, 2, wait("s", 2)) + Entry(4, 3, Reply("ok")), transcript.Done, time.Time{}, false},
		"other branch":    {limited + Entry(3, 1, Named("x")), transcript.Unanswered, time.Time{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			NewHome(t)
			Write(t, PiStore+"s.jsonl", c.file)
			if s := List(Unexpected(t))[0]; s.State != c.state || !s.ResetAt.Equal(c.resetAt) || s.hasOwnWait() != c.waiting {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestHostOfEachFile(t *testing.T) {
	NewHome(t)
	t.Setenv("PI_CODING_AGENT_DIR", "both")
	Write(t, "both/sessions/p/1.jsonl", File("pi", User("a")))
	Write(t, "both/sessions/p/2.jsonl", Slot("")+File("omp", User("a")))
	Write(t, "both/sessions/p/3.jsonl", File("omp-old", `"type":"model_change","model":"a/b"`))
	Write(t, OMPStore+"4.jsonl", File("omp-bare", User("a")))
	sessions := List(Unexpected(t))
	for _, s := range sessions {
		if !strings.HasPrefix(s.ID, string(s.Host)) || !strings.HasPrefix(s.Path, s.AgentDir) {
			t.Errorf("got %+v", s)
		}
		byFile, err := Resolve(s.Path)
		if byFile.worktrees = s.worktrees; err != nil || !reflect.DeepEqual(byFile, s) {
			t.Errorf("by its file it is %+v, %v", byFile, err)
		}
	}
	if len(sessions) != 4 {
		t.Errorf("got %s", ids(sessions))
	}
}

func TestSubagentsAreLeftOutAndStoresListedOnce(t *testing.T) {
	NewHome(t)
	Write(t, OMPStore+"a.jsonl", File("a"))
	Write(t, OMPStore+"a/Task.jsonl", File("sub"))
	Write(t, OMPStore+"2026-03-04T05-00-00-000Z_gone/Task.jsonl", File("orphan"))
	for _, flat := range []string{"", OMPStore} {
		t.Setenv("PI_CODING_AGENT_SESSION_DIR", flat)
		if got := ids(List(Unexpected(t))); got != "a" {
			t.Errorf("got %s", got)
		}
	}
}

func TestBadFilesAreNamedEveryTime(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"good.jsonl", File("good", User("a"))+`{"type":"mess`)
	Write(t, PiStore+"empty.jsonl", "")
	Write(t, PiStore+"log.jsonl", `{"level":"info"}`+"\n")
	usertest.Symlink(t, "nowhere", PiStore+"dangling.jsonl")
	usertest.Symlink(t, ".", PiStore+"folder.jsonl")
	for range 2 {
		var warnings string
		got := ids(List(func(err error) { warnings += err.Error() + "\n" }))
		if got != "good" || strings.Count(warnings, ".jsonl") != 4 || strings.Contains(warnings, "good") {
			t.Errorf("got %s with\n%s", got, warnings)
		}
	}
}

func TestOpenFollowsTheLease(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"s.jsonl", File("s"))
	closed := List(Unexpected(t))[0]
	_, err := lease.Open().Acquire(lease.Holder{SessionID: "s", Process: proc.Of(os.Getpid(), "")})
	Must(t, err)
	if closed.Open || !closed.OpenNow() || !List(Unexpected(t))[0].Open {
		t.Error("the lease made no difference")
	}
}

func TestInDirFollowsLinks(t *testing.T) {
	NewHome(t)
	Must(t, os.Mkdir("real", 0o700))
	usertest.Symlink(t, "real", "link")
	sessions := []Session{{ID: "a", Cwd: "real"}, {ID: "b", Cwd: "gone"}, {ID: "c", Cwd: "."}, {ID: "d"}}
	if got := ids(InDir(sessions, "link")); got != "a" {
		t.Errorf("got %s", got)
	}
}

func TestResolve(t *testing.T) {
	NewHome(t)
	for _, id := range []string{"abc", "abc1", "abd2"} {
		Write(t, PiStore+id+".jsonl", File(id))
	}
	Write(t, "export", Slot("")+File("elsewhere"))
	Write(t, "abd", "a file that happens to be called like an id")
	for arg, want := range map[string]string{"abc": "abc", "ABD": "abd2", "abd": "abd2", PiStore + "abc1.jsonl": "abc1", "export": "elsewhere"} {
		if s, err := Resolve(arg); err != nil || s.ID != want || !filepath.IsAbs(s.Path) || (s.Host == host.OMP) != (arg == "export") {
			t.Errorf("%s gave %+v, %v", arg, s, err)
		}
	}
	for arg, want := range map[string]string{
		"": "empty", "ab": "fits 3 sessions", "zz": "no session's id", "gone.jsonl": syscall.ENOENT.Error(), "./abd": "not a session",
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

func TestRememberedFilesAreListedUntilGone(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"usual.jsonl", File("usual"))
	for _, id := range []string{"kept", "removed", "never"} {
		Write(t, "elsewhere/"+id+".jsonl", File(id))
	}
	for _, path := range []string{"elsewhere/removed.jsonl", "elsewhere/kept.jsonl", PiStore + "usual.jsonl"} {
		Must(t, Remember(path))
	}
	Must(t, os.Remove("elsewhere/removed.jsonl"))
	if _, err := Resolve("kep"); err != nil || ids(List(Unexpected(t))) != "usual kept" {
		t.Errorf("got %v and %s", err, ids(List(ignore)))
	}
	Must(t, Remember("elsewhere/kept.jsonl"))
	if paths, _ := outsideFiles.read(); len(paths) != 1 {
		t.Errorf("it stores %q", paths)
	}
}

func TestPinsThatCannotBeReadAreNotOverwritten(t *testing.T) {
	NewHome(t)
	state, err := appdir.StatePath()
	Must(t, err)
	path := filepath.Join(state, "pins.json")
	for _, content := range []string{`{"v":2,"pins":{}}`, `{"v":1,"sessions":["a"`} {
		Write(t, path, content)
		if err := Pin(Session{ID: "s"}, true); err == nil || !strings.Contains(err.Error(), "pins.json") || Content(t, path) != content {
			t.Errorf("got %v and %s", err, Content(t, path))
		}
	}
}

func TestArchivedSessionsAreExplained(t *testing.T) {
	NewHome(t)
	const archived = ".omp/agent/archive/sessions/-w/2026-03-04T05-00-00-000Z_cold.jsonl.gz"
	Write(t, OMPStore+"s.jsonl", File("s"))
	Write(t, archived, "")
	for _, arg := range []string{"col", archived} {
		if _, err := Resolve(arg); err == nil || !strings.Contains(filepath.ToSlash(err.Error()), archived+"; unpack it") {
			t.Errorf("%s gave %v", arg, err)
		}
	}
}

func TestTitles(t *testing.T) {
	recorded := func(name, topic string) string {
		return `"type":"custom","customType":"pi-valet-name","data":{"v":1,"name":` + Quoted(name) + `,"topic":` + Quoted(topic) + `}`
	}
	const skill = "<skill name=\"audit\" location=\"/s\">\nBody\n</skill>"
	for want, entries := range map[string][]string{
		"Login · Feature · half done": {Named("1226｜Feature｜Login｜half done")},
		"登录 · 修复":                     {Named("0304 | 修复 | 登录")},
		"Login":                       {Named("1226｜Login")},
		"Cache · Fix":                 {recorded("[Fix] Cache", "Cache"), Named("[Fix] Cache")},
		"My Cache":                    {recorded("[Fix] Cache", "Cache"), Named("My Cache")},
		"2024｜Budget｜draft":           {Named("2024｜Budget｜draft")},
		"/skill:audit on it all":      {User(skill + "\n\non it all")},
		"/skill:audit":                {User(skill)},
		"add a retry":                 {User("hi"), User("/tmp/pi-clipboard-1.png"), User("Please add a retry."), User("and a log")},
		"hi":                          {User("hi")},
	} {
		NewHome(t)
		Write(t, PiStore+"s.jsonl", File("s", entries...))
		if got := List(Unexpected(t))[0].Title(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
