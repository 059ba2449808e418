package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// output runs a command that must succeed, with its output in a file.
func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := os.CreateTemp(t.TempDir(), "out")
	Must(t, err)
	defer out.Close()
	streams := &streams{out: out, err: out}
	root := newRootCommand(streams)
	root.SetArgs(args)
	if code := execute(root, streams); code != 0 {
		t.Fatalf("%v exited with %d: %s", args, code, Content(t, out.Name()))
	}
	return Content(t, out.Name())
}

func TestAPartKeepsItsMatchWithinAnyLimit(t *testing.T) {
	NewHome(t)
	filler := strings.Repeat("много words и 字 here\n", 20_000)
	entries := []string{Named(strings.Repeat("name ", 99))}
	for i := range 300 {
		entries = append(entries, User(fmt.Sprint("request ", i)), Call("bash", `"command":"make"`), Reply("ok"))
		if i == 150 {
			entries = append(entries, Reply("walrus "+filler+"the purple walrus sleeps "+filler+"purple"))
		}
	}
	Write(t, PiStore+"s.jsonl", File("s", append(entries, Reply("Start "+filler+" end."))...))
	for _, limit := range []int{200, 333, 1000, 5000, partLimit} {
		for flag, want := range map[string]string{"--around=purple walrus": "purple walrus", "--last=400": "end.", "--last=0": "end."} {
			got := output(t, "show", "s", flag, fmt.Sprint("--max-chars=", limit))
			if len(got) > limit || len(got) < limit/2 || !strings.Contains(got, want) || !strings.Contains(got, "left out") || !utf8.ValidString(got) {
				t.Errorf("%s within %d gave %d bytes:\n%s", flag, limit, len(got), got)
			}
		}
	}
	if got := output(t, "show", "s", "--around", "sleeps"); len(got) > partLimit || !strings.Contains(got, "request 150") {
		t.Errorf("by default, got %d bytes:\n%s", len(got), got)
	}
	if got := output(t, "show", "s"); strings.Count(got, filler) != 3 {
		t.Errorf("the whole has %d bytes", len(got))
	}
}

func TestBriefOutputIsBounded(t *testing.T) {
	NewHome(t)
	long := "walrus e" + strings.Repeat("\u0301", 5000) + strings.Repeat(" 字", 5000)
	for i := range 30 {
		Write(t, fmt.Sprint(PiStore, i, ".jsonl"), File(fmt.Sprint("id", i), Named("A "+long), User(long)))
	}
	for flag, count := range map[string]int{"--brief": briefCount, "-n3": 3, "-n0": maxBriefCount, "-n99": maxBriefCount} {
		if got := output(t, "search", "--brief", flag, "walrus"); strings.Count(got, " · pi · ") != count || len(got) > 500*count {
			t.Errorf("%s gave %d bytes:\n%s", flag, len(got), got)
		}
	}
}
