package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

const madeUpKey = "Zk3vQ9xW2mT7" + "rB4nL8cY1pD6"

func printedBy(args ...string) string {
	out, _ := exec.Command("pi-valet", args...).CombinedOutput()
	return string(out)
}

// cacheHolds ignores case, as the index of words does.
func cacheHolds(t *testing.T, word string) bool {
	dir, err := appdir.CachePath()
	Must(t, err)
	paths, _ := filepath.Glob(filepath.Join(dir, "sessions.*"))
	for _, path := range paths {
		if data, _ := os.ReadFile(path); strings.Contains(strings.ToLower(string(data)), strings.ToLower(word)) {
			return true
		}
	}
	return false
}

func TestAKeyBesideAHashIsNeitherStoredNorPrinted(t *testing.T) {
	NewHome(t)
	const hash, commit = "5b8e2d7c1a9f4e3b6d0c8a7f2e1b9d4c3a6f5e80", "c4a19e7d2b6f8035a1c9e4d7b2f6a8053e1c9d74"
	wait := `"type":"custom","customType":"pi-valet-wait","data":{"v":1,"sessionId":"a","failureId":"3","guards":{"args":["--append-system-prompt","use ` + madeUpKey + `"]}}`
	Write(t, PiStore+"a.jsonl", File("a", User("build "+hash+" went out with "+madeUpKey), Reply("That is commit "+commit), FailedReply("no quota for "+madeUpKey), wait))
	for _, args := range [][]string{
		{"ls", "--all"}, {"ls", "--all", "--json"}, {"show", "a"}, {"search", hash}, {"search", hash[:12]}, {"search", hash[:7]}, {"find", hash}, {"search", "--json", "build"},
	} {
		if out := printedBy(args...); !strings.Contains(out, hash[:12]) || strings.Contains(out, hash[:13]) || strings.Contains(out, madeUpKey[:8]) {
			t.Errorf("%q printed %s", args, out)
		}
	}
	if out := printedBy("search", commit); !strings.Contains(out, commit) || strings.Contains(out, "No session has") {
		t.Errorf("a search for the commit printed %s", out)
	}
	if !cacheHolds(t, hash[:12]) || cacheHolds(t, hash[12:]) || cacheHolds(t, madeUpKey[:8]) {
		t.Error("the cache must hold the start of the hash, and neither its end nor the key")
	}
}

func TestWhatIsEditedOutLeavesTheCacheAtTheNextCommand(t *testing.T) {
	// So many different words make an index that another process tidies.
	var words strings.Builder
	for n := range 40_000 {
		fmt.Fprintf(&words, "word%d ", n)
	}
	path := PiStore + "a.jsonl"
	session := func(password string) string {
		return File("a", User("Deploy it"), Reply(words.String()[:15_000]), User("it's "+password+" again"), Reply(words.String()))
	}
	for name, next := range map[string][]string{"a listing": {"ls"}, "a search": {"search", "again"}, "a command that lists nothing": {"show", path}} {
		t.Run(name, func(t *testing.T) {
			NewHome(t)
			Write(t, path, session("thistledown"))
			if printedBy("search", "again"); !cacheHolds(t, "thistledown") {
				t.Fatal("the word was not cached")
			}
			// The length stays, and the session goes on, so only the bytes themselves tell.
			Write(t, path, session("xxxxxxxxxxx")+Entry(5, 4, User("Thanks")))
			if out := printedBy(next...); strings.Contains(out, "thistledown") || cacheHolds(t, "thistledown") {
				t.Errorf("the word is in the cache, or in %.200q", out)
			}
		})
	}
}
