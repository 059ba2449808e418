package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func appendTo(t failer, path, more string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(more)
	must(t, err)
}

func TestRewriteWithSameSizeAndTimeIsNoticed(t *testing.T) {
	newHome(t)
	path := ompStore + "s.jsonl"
	write(t, path, slot("Before")+session("s", user("apple")))
	settle(t)
	write(t, path, slot("After")+session("s", user("mango")))
	if got := find(t, "mango"); len(got) != 1 || got[0].Name != "After" || len(find(t, "apple")) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestUnchangedStoreWritesNothing(t *testing.T) {
	newHome(t)
	write(t, piStore+"s.jsonl", session("s", user("apple")))
	settle(t)
	index := cacheFile(t, "sessions.index")
	must(t, os.Chtimes(index, longAgo, longAgo))
	find(t, "apple")
	if info, err := os.Stat(index); err != nil || !info.ModTime().Equal(longAgo) || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestGrownFileIsReadFromWhereItLeftOff(t *testing.T) {
	newHome(t)
	path := piStore + "s.jsonl"
	write(t, path, session("s", user("apple")))
	settle(t)
	appendTo(t, path, entry(2, 1, reply("mango")))
	if got := ids(find(t, "apple mango")); got != "s" {
		t.Errorf("got %q", got)
	}
	if chunks := readIndex(cacheFile(t, "sessions.index"))[0].Text; len(chunks) != 2 || chunks[1].Len != int64(len("mango\x00")) {
		t.Errorf("the text is in %+v", chunks)
	}
}

func TestDeletedTextLeavesTheCache(t *testing.T) {
	newHome(t)
	for _, word := range []string{"apple", "mango", "peach"} {
		write(t, piStore+word+".jsonl", session(word, user(word)))
	}
	settle(t)
	must(t, os.Remove(piStore+"mango.jsonl"))
	List(unexpected(t))
	files, _ := filepath.Glob(cacheFile(t, "*"))
	var all string
	for _, file := range files {
		all += content(t, file)
	}
	if strings.Contains(all, "mango") || !strings.Contains(all, "peach\x00") {
		t.Errorf("the cache holds %q", all)
	}
}

func TestConcurrentCommands(t *testing.T) {
	newHome(t)
	var commands sync.WaitGroup
	for i := range 8 {
		id := fmt.Sprint("session", i)
		write(t, piStore+id+".jsonl", session(id, user("start")))
	}
	for i := range 8 {
		commands.Go(func() {
			id := fmt.Sprint("session", i)
			for n := 1; n < 10; n++ {
				word := fmt.Sprintf("word-%d-%d", i, n)
				appendTo(t, piStore+id+".jsonl", entry(n+1, n, reply(word)))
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
	newHome(t)
	write(t, "no-cache", "")
	words := []string{"apple", "mango", "peach"}
	rapid.Check(t, func(rt *rapid.T) {
		must(rt, os.RemoveAll(".omp"))
		word := func() string { return rapid.SampledFrom(words).Draw(rt, "word") }
		entries := 0
		nextEntry := func() string {
			entries++
			earlier := rapid.IntRange(0, entries-1).Draw(rt, "earlier")
			parent := rapid.SampledFrom([]int{entries - 1, entries - 1, earlier}).Draw(rt, "parent")
			kinds := []string{user(word()), reply(word()), failure(limitError), wait("s", parent), named(word())}
			return entry(entries, parent, rapid.SampledFrom(kinds).Draw(rt, "kind"))
		}
		for range 25 {
			path := ompStore + rapid.SampledFrom([]string{"a", "a", "b"}).Draw(rt, "file") + ".jsonl"
			if _, err := os.Stat(path); err != nil {
				write(rt, path, rapid.SampledFrom([]string{"", slot("")}).Draw(rt, "slot")+header("s"))
			}
			old := content(rt, path)
			switch rapid.IntRange(0, 11).Draw(rt, "change") {
			case 0:
				must(rt, os.Remove(path))
			case 1:
				must(rt, os.Rename(path, ompStore+"b.jsonl"))
			case 2:
				write(rt, path, old[:rapid.IntRange(0, len(old)).Draw(rt, "length")])
			case 3:
				write(rt, path, strings.Replace(old, word(), word(), 1)+nextEntry())
			case 4:
				write(rt, path, strings.Replace(old, slot(""), slot(word()), 1))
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
				write(rt, damaged, string(data))
			default:
				appendTo(rt, path, nextEntry())
			}
			query, _ := ParseQuery(rapid.SampledFrom(append(words, "")).Draw(rt, "query"))
			got := Find(query, ignore)
			t.Setenv("XDG_CACHE_HOME", filepath.Join(os.Getenv("HOME"), "no-cache"))
			want := Find(query, ignore)
			t.Setenv("XDG_CACHE_HOME", "")
			if !reflect.DeepEqual(got, want) {
				rt.Fatalf("got %+v\nwant %+v", got, want)
			}
		}
	})
}
