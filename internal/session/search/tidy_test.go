package search

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/session/index"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// largeStore is indexed already, and is too large for that to be done again before an answer.
// It returns how often tidying has been asked for, which is left to the test.
func largeStore(t *testing.T, sessions map[string][]string) *atomic.Int32 {
	sessions["large"] = []string{Reply(strings.Repeat("some filler ", 200_000))}
	store(t, sessions)
	opened(t).Close()
	var asked atomic.Int32
	usual := index.StartTidying
	t.Cleanup(func() { index.StartTidying = usual })
	index.StartTidying = func() error {
		asked.Add(1)
		return nil
	}
	return &asked
}

func answers(t *testing.T, cases map[string]string) (recent int) {
	t.Helper()
	x := opened(t)
	defer x.Close()
	expect(t, x, cases)
	return len(x.recent)
}

func TestDeletedWordsAreHiddenAndThenTidiedAway(t *testing.T) {
	for name, remove := range map[string]func(t *testing.T){
		"deleted": func(t *testing.T) { Must(t, os.Remove(PiStore+"b.jsonl")) },
		"shrunk":  func(t *testing.T) { Write(t, PiStore+"b.jsonl", File("b")) },
	} {
		t.Run(name, func(t *testing.T) {
			asked := largeStore(t, map[string][]string{"a": {Reply("bananas and a mango")}, "b": {User("walrus"), Reply("mongo"), Named("otter")}})
			remove(t)
			cases := map[string]string{"walrus": "", "otter": "", "bananas": "a", "mongo": "a"}
			answers(t, cases)
			if cache := wholeCache(t); asked.Load() != 1 || strings.Count(cache, "walrus") != 1 || strings.Contains(cache, "otter") {
				t.Errorf("tidying was asked for %d times, and should have only the stored segment's word left to do", asked.Load())
			}
			Must(t, Tidy())
			if cache := wholeCache(t); strings.Contains(cache, "walrus") || strings.Contains(cache, "mongo") {
				t.Error("a deleted word stays in the cache")
			}
			if _, err := os.Stat(cacheFile(t, "sessions.stale")); err == nil || answers(t, cases) > 0 {
				t.Error("tidying left work for the next search")
			}
		})
	}
}

func cacheFile(t *testing.T, name string) string {
	dir, err := appdir.CachePath()
	Must(t, err)
	return filepath.Join(dir, name)
}

func TestDeletedWordsGoWithoutTidyingToo(t *testing.T) {
	for name, fail := range map[string]func(t *testing.T, asked *atomic.Int32){
		"it cannot start": func(*testing.T, *atomic.Int32) { index.StartTidying = func() error { return errors.ErrUnsupported } },
		"it is always killed": func(t *testing.T, asked *atomic.Int32) {
			index.List(Unexpected(t))
			if index.List(Unexpected(t)); asked.Load() != 2 {
				t.Errorf("two commands asked for it %d times", asked.Load())
			}
			Must(t, os.Chtimes(cacheFile(t, "sessions.stale"), LongAgo, LongAgo))
		},
	} {
		t.Run(name, func(t *testing.T) {
			asked := largeStore(t, map[string][]string{"b": {User("walrus")}})
			Must(t, os.Remove(PiStore+"b.jsonl"))
			fail(t, asked)
			if index.List(Unexpected(t)); strings.Contains(wholeCache(t), "walrus") {
				t.Error("a deleted word stays in the cache")
			}
		})
	}
}

func TestGrowthIsStoredByTidying(t *testing.T) {
	asked := largeStore(t, map[string][]string{})
	Write(t, PiStore+"new.jsonl", File("new", Reply(strings.Repeat("more ", maxRecent/4)+"walrus")))
	cases := map[string]string{"walrus": "new", "filler": "large"}
	if answers(t, cases) == 0 || asked.Load() == 0 {
		t.Error("the answer waited for the index to be stored")
	}
	if Must(t, Tidy()); answers(t, cases) > 0 {
		t.Error("the new text is indexed again")
	}
}

func TestTidyingDoesNotBringBackADeletedCache(t *testing.T) {
	largeStore(t, map[string][]string{})
	Must(t, os.RemoveAll(cacheFile(t, "")))
	_ = Tidy()
	if _, err := os.Stat(cacheFile(t, "")); err == nil {
		t.Error("the cache is there again")
	}
}

func TestDeletionsWhileTidying(t *testing.T) {
	sessions := map[string][]string{}
	for i := range 8 {
		sessions[fmt.Sprint(i)] = []string{Reply(fmt.Sprint("walrus", i))}
	}
	largeStore(t, sessions)
	var tidying sync.WaitGroup
	index.StartTidying = func() error {
		tidying.Go(func() { _ = Tidy() })
		return nil
	}
	for i := range 8 {
		Must(t, os.Remove(fmt.Sprint(PiStore, i, ".jsonl")))
		answers(t, map[string]string{fmt.Sprintf(`"walrus%d"`, i): "", "filler": "large"})
	}
	if tidying.Wait(); strings.Contains(wholeCache(t), "walrus") {
		t.Error("a deleted word stays in the cache")
	}
}
