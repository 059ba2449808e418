package naming

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// referee follows a story without the machine's help, and knows which names may be set.
type referee struct {
	// protected means that the user has chosen or locked the name.
	protected bool
	// licensed means that the last thing the user did was to ask for the name to be replaced.
	licensed bool
	// stale holds the requests that something has overtaken.
	stale map[int]bool
}

func (r *referee) before(s *sim, verb string) {
	overtakes := true
	switch verb {
	case "user-names", "/session-name-lock":
		r.protected, r.licensed = true, false
	case "navigate":
		r.licensed = false
	case "reopen", "restart-engine":
		r.licensed, overtakes = false, false
		clear(r.stale)
	case "/auto-rename":
		r.licensed, overtakes = true, false
	case "/session-name-unlock":
		r.protected, overtakes = false, false
	default:
		overtakes = false
	}
	for _, request := range s.asked {
		r.stale[request.ID] = r.stale[request.ID] || overtakes
	}
}

// TestMain sets the seed before the flags are read, so that -rapid.seed can overrule it.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestNamesKeepTheirPromises(t *testing.T) {
	lines := []string{
		"run Fix the login timeout", "run Now add a cookie banner", "prompt Fix the logout", "settle", "compact", "navigate",
		"reply Fix｜Login N", "reply Fix｜Login N", "reply Fix｜Login N", "reply-late Fix｜Login N", "reply KEEP", "reply 42", "error It broke",
		"user-names Mine N", "user-names SAME", "wait 10s", "wait 1m", "host-lags", "reopen", "restart-engine",
		"/auto-rename", "/session-name-refresh", "/session-name-lock", "/session-name-unlock", "/session-name-unlock", "/session-name-undo",
		"exhausted openai-codex", "exhausted", `config {"model": "local"}`, `config {"model": "inherit"}`,
	}
	replaced, lateReplies := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			s, r := newSim(), referee{stale: map[int]bool{}}
			style := rapid.SampledFrom([]string{"structured", "imperative", "short"}).Draw(t, "style")
			story := []string{`config {"checkEveryTurns": 1, "style": "` + style + `"}`}
			_ = s.play(story[0])
			s.onSet = func(e protocol.SetName) {
				isUndo := strings.HasSuffix(describe(e.Record), " locked")
				newest := len(s.asked) == 0 || e.ID >= s.asked[len(s.asked)-1].ID
				switch {
				case r.stale[e.ID] || !newest || strings.Contains(e.Name, "Overtaken"):
					t.Fatalf("stale request #%d set %q:\n%s", e.ID, e.Name, strings.Join(story, "\n"))
				case r.protected && !r.licensed && !isUndo:
					t.Fatalf("%q was replaced by %q:\n%s", e.Expect, e.Name, strings.Join(story, "\n"))
				case r.protected:
					replaced++
				}
				r.protected, r.licensed = isUndo, false
			}
			for i, line := range rapid.SliceOfN(rapid.SampledFrom(lines), 30, 60).Draw(t, "story") {
				if line == "user-names SAME" && s.session.Name == "" {
					continue
				}
				line = strings.NewReplacer(" N", fmt.Sprint(" ", i), "SAME", s.session.Name).Replace(line)
				verb, _, _ := strings.Cut(line, " ")
				if n := len(s.asked); verb == "reply-late" && n > 1 && s.asked[n-2].ID != s.asked[n-1].ID {
					line = "reply-late Fix｜Overtaken login"
				}
				story, s.log = append(story, line), nil
				r.before(s, verb)
				if n := len(s.asked); verb == "reply" && n > 0 && r.stale[s.asked[n-1].ID] {
					lateReplies++
				}
				if err := s.play(line); err != nil && !errors.Is(err, errNotAsked) {
					t.Fatal(err)
				}
				// /auto-rename hands the name back even if it comes out the same.
				if r.licensed && strings.Contains(strings.Join(s.log, "\n"), "store ") && verb != "/session-name-unlock" {
					r.protected, r.licensed = false, false
				}
			}
			s.wait(time.Hour)
			if at := s.machine.WakeAt(); !at.IsZero() {
				t.Fatalf("a timer is left, for %v:\n%s", at, strings.Join(story, "\n"))
			}
		}
	})
	if replaced < 50 || lateReplies < 50 {
		t.Errorf("the stories replaced only %d protected names, and had %d late replies", replaced, lateReplies)
	}
}
