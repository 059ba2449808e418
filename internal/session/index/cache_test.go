package index

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"

	"pgregory.net/rapid"
)

func appendTo(t Failer, path, more string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	Must(t, err)
	defer file.Close()
	_, err = file.WriteString(more)
	Must(t, err)
}

func TestRewriteWithSameSizeAndTimeIsNoticed(t *testing.T) {
	NewHome(t)
	path := OMPStore + "s.jsonl"
	Write(t, path, Slot("Before")+File("s", User("apple")))
	settle(t)
	Write(t, path, Slot("After")+File("s", User("mango")))
	if got := find(t, "mango"); len(got) != 1 || got[0].Name != "After" || len(find(t, "apple")) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestUnchangedStoreWritesNothing(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"s.jsonl", File("s", User("apple")))
	settle(t)
	index := cacheFile(t, "sessions.index")
	Must(t, os.Chtimes(index, LongAgo, LongAgo))
	find(t, "apple")
	if info, err := os.Stat(index); err != nil || !info.ModTime().Equal(LongAgo) || !usertest.HasMode(info, 0o600) {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestGrownFileIsReadFromWhereItLeftOff(t *testing.T) {
	NewHome(t)
	path := PiStore + "s.jsonl"
	Write(t, path, File("s", User("apple")))
	settle(t)
	appendTo(t, path, Entry(2, 1, Reply("mango")))
	if got := ids(find(t, "apple mango")); got != "s" {
		t.Errorf("got %q", got)
	}
	if chunks := readIndex(cacheFile(t, "sessions.index"))[0].Text; len(chunks) != 2 || chunks[1].Len != int64(len("?mango\x00")) {
		t.Errorf("the text is in %+v", chunks)
	}
}

func TestFileThatWasReadJustAfterItGrewIsNotReadAgain(t *testing.T) {
	NewHome(t)
	path, index := PiStore+"s.jsonl", cacheFile(t, "sessions.index")
	Write(t, path, File("s", User("apple")))
	settle(t)
	appendTo(t, path, Entry(2, 1, Reply("mango")))
	find(t, "mango")
	records := readIndex(index)
	records[0].Settled = false
	Must(t, writeIndex(index, records))
	if got := ids(find(t, "mango")); got != "s" || !reflect.DeepEqual(readIndex(index)[0].Text, records[0].Text) {
		t.Errorf("got %q, and the text moved from %+v", got, records[0].Text)
	}
}

func TestDeletedTextLeavesTheCache(t *testing.T) {
	NewHome(t)
	for _, word := range []string{"apple", "mango", "peach"} {
		Write(t, PiStore+word+".jsonl", File(word, User(word)))
	}
	settle(t)
	Must(t, os.Remove(PiStore+"mango.jsonl"))
	List(Unexpected(t))
	files, _ := filepath.Glob(cacheFile(t, "*"))
	var all string
	for _, file := range files {
		all += Content(t, file)
	}
	if strings.Contains(all, "mango") || !strings.Contains(all, "peach\x00") {
		t.Errorf("the cache holds %q", all)
	}
}

func TestConcurrentCommands(t *testing.T) {
	NewHome(t)
	var commands sync.WaitGroup
	for i := range 8 {
		id := fmt.Sprint("session", i)
		Write(t, PiStore+id+".jsonl", File(id, User("start")))
	}
	for i := range 8 {
		commands.Go(func() {
			id := fmt.Sprint("session", i)
			for n := 1; n < 10; n++ {
				word := fmt.Sprintf("word-%d-%d", i, n)
				appendTo(t, PiStore+id+".jsonl", Entry(n+1, n, Reply(word)))
				if got := ids(find(t, "start "+word)); got != id {
					t.Errorf("%s is in %q", word, got)
				}
			}
		})
	}
	commands.Wait()
}

// Whatever happens to the sessions and to the cache, the answers are those given with no cache at all.
func TestCacheIsNeverStale(t *testing.T) {
	NewHome(t)
	Write(t, "no-cache", "")
	words := []string{"apple", "mango", "peach"}
	rapid.Check(t, func(rt *rapid.T) {
		Must(rt, os.RemoveAll(".omp"))
		word := func() string { return rapid.SampledFrom(words).Draw(rt, "word") }
		entries := 0
		nextEntry := func() string {
			entries++
			earlier := rapid.IntRange(0, entries-1).Draw(rt, "earlier")
			parent := rapid.SampledFrom([]int{entries - 1, entries - 1, earlier}).Draw(rt, "parent")
			kinds := []string{User(word()), Reply(word()), FailedReply(limitError), wait("s", parent), Named(word())}
			return Entry(entries, parent, rapid.SampledFrom(kinds).Draw(rt, "kind"))
		}
		for range 25 {
			path := OMPStore + rapid.SampledFrom([]string{"a", "a", "b"}).Draw(rt, "file") + ".jsonl"
			if _, err := os.Stat(path); err != nil {
				Write(rt, path, rapid.SampledFrom([]string{"", Slot("")}).Draw(rt, "slot")+Header("s"))
			}
			old := Content(rt, path)
			switch rapid.IntRange(0, 11).Draw(rt, "change") {
			case 0:
				Must(rt, os.Remove(path))
			case 1:
				Must(rt, os.Rename(path, OMPStore+"b.jsonl"))
			case 2:
				Write(rt, path, old[:rapid.IntRange(0, len(old)).Draw(rt, "length")])
			case 3:
				Write(rt, path, strings.Replace(old, word(), word(), 1)+nextEntry())
			case 4:
				Write(rt, path, strings.Replace(old, Slot(""), Slot(word()), 1))
			case 5:
				line := nextEntry()
				half := rapid.IntRange(0, len(line)).Draw(rt, "half")
				appendTo(rt, path, line[:half])
				List(ignore)
				appendTo(rt, path, line[half:])
			case 6:
				damaged := cacheFile(rt, rapid.SampledFrom([]string{"sessions.index", "sessions.text"}).Draw(rt, "part"))
				data, _ := os.ReadFile(damaged)
				at := rapid.IntRange(0, 1000).Draw(rt, "at") * len(data) / 1001
				if rapid.Bool().Draw(rt, "cut") || len(data) == 0 {
					data = data[:at]
				} else {
					data[at]++
				}
				Write(rt, damaged, string(data))
			default:
				appendTo(rt, path, nextEntry())
			}
			query, _ := ParseQuery(rapid.SampledFrom(append(words, "")).Draw(rt, "query"))
			if rapid.Bool().Draw(rt, "listed first") {
				List(ignore)
			}
			got := Find(query, ProjectFolders, ignore)
			usertest.SetCache(t, filepath.Join(os.Getenv("HOME"), "no-cache"))
			want := Find(query, ProjectFolders, ignore)
			usertest.SetHome(t, os.Getenv("HOME"))
			if !reflect.DeepEqual(got, want) {
				rt.Fatalf("got %+v\nwant %+v", got, want)
			}
		}
	})
}

func TestTheGapsThatDeletionsLeaveAreClosedInTheEnd(t *testing.T) {
	NewHome(t)
	for i := range 10 {
		Write(t, fmt.Sprint(PiStore, i, ".jsonl"), File(fmt.Sprint(i), User("start"), Reply(fmt.Sprint("word", i))))
		settle(t)
	}
	whole := len(Content(t, cacheFile(t, "sessions.text")))
	for i := range 9 {
		Must(t, os.Remove(fmt.Sprint(PiStore, i, ".jsonl")))
		List(Unexpected(t))
		text := Content(t, cacheFile(t, "sessions.text"))
		if strings.Count(text, "word") != 9-i || len(text) > whole*(9-i)/10*4/3 || ids(find(t, "word9")) != "9" {
			t.Errorf("after %d deletions the text is %q", i+1, text)
		}
	}
}

func TestALargeFileGivesTheSameTextAsItsParts(t *testing.T) {
	NewHome(t)
	text := func() (all []string) {
		corpus := OpenCorpus(ProjectFolders, nil, func(string) {}, Unexpected(t))
		defer corpus.Close()
		for _, chunk := range corpus.Chunks {
			passages, _ := corpus.Passages(chunk, new([]byte))
			for _, passage := range passages {
				all = append(all, string(passage))
			}
		}
		return all
	}
	const parts, perPart = 3, 200
	Write(t, PiStore+"s.jsonl", Header("s"))
	var inParts []string
	for n := range parts * perPart {
		appendTo(t, PiStore+"s.jsonl", Entry(n+1, n, Reply(fmt.Sprint(n, strings.Repeat(" word", worthRelaying/perPart/10)))))
		if (n+1)%perPart == 0 {
			inParts = text()
		}
	}
	Must(t, os.Remove(cacheFile(t, "sessions.index")))
	if atOnce := text(); len(atOnce) != parts*perPart || !reflect.DeepEqual(atOnce, inParts) {
		t.Errorf("got %d passages at once, and %d in parts", len(atOnce), len(inParts))
	}
}
