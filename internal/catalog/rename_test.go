package catalog

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

func listed(t *testing.T, path, file string) Session {
	newHome(t)
	write(t, path, file)
	return List(unexpected(t))[0]
}

func TestRenamePi(t *testing.T) {
	plain := session("s", user("go"), reply("ok"))
	for kind, file := range map[string]string{
		"plain":            plain,
		"no entries":       header("s"),
		"branched":         plain + entry(3, 1, reply("again")) + entry(4, 3, `"type":"from_the_future"`),
		"cleared name":     plain + entry(3, 2, named("Old")) + entry(4, 3, named("")),
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(plain),
		"version 1":        `{"type":"session","id":"s"}` + "\n{" + user("go") + "}\n",
	} {
		t.Run(kind, func(t *testing.T) {
			s := listed(t, piStore+"s.jsonl", file)
			before, err := transcript.ReadFile(s.Path)
			must(t, err)
			must(t, CheckRename(s))
			_, err = Rename(s, "修复 \"login\"\n<now>", saved.Name{Topic: "login"})
			must(t, err)

			const name = `修复 "login" <now>`
			after, err := transcript.ReadFile(s.Path)
			must(t, err)
			record, _ := saved.Last[saved.Name](after.Customs, saved.NameType)
			added, kept := strings.CutPrefix(content(t, s.Path), file)
			if !kept || !reflect.DeepEqual(after.Conversation, before.Conversation) || strings.Contains(added, `"id"`) == before.Linear {
				t.Errorf("the file became\n%s", content(t, s.Path))
			}
			if now := List(unexpected(t))[0]; now.Name != name || !now.UpdatedAt.Equal(longAgo) ||
				!reflect.DeepEqual(record, saved.Name{V: saved.Version, Name: name, Topic: "login"}) {
				t.Errorf("got %+v with %+v", now, record)
			}
		})
	}
}

func TestRenameOMP(t *testing.T) {
	const family = "👨‍👩‍👧"
	for name, want := range map[string]string{
		`Fix "login"`:              `Fix "login"`,
		strings.Repeat("长", 80):    strings.Repeat("长", 52),
		strings.Repeat(`"`, 200):   strings.Repeat(`"`, 79),
		strings.Repeat(family, 20): strings.Repeat(family, 8),
	} {
		file := slot("") + session("s", user("go"))
		s := listed(t, ompStore+"s.jsonl", file)
		stored, err := Rename(s, name, saved.Name{})
		must(t, err)
		after := content(t, s.Path)
		var got titleSlot
		must(t, json.Unmarshal([]byte(after[:transcript.SlotSize]), &got))
		if stored != want || got.Title != want || got.Source != "auto" || after[transcript.SlotSize:] != file[transcript.SlotSize:] {
			t.Errorf("stored %q as\n%s", stored, after)
		}
		if now := List(unexpected(t))[0]; now.Name != want || !now.UpdatedAt.Equal(longAgo) {
			t.Errorf("got %+v", now)
		}
	}
}

func TestRenameSkips(t *testing.T) {
	plain := session("s", user("go"))
	record := func(data string) string {
		return plain + entry(2, 1, `"type":"custom","customType":"pi-valet-name","data":`+data)
	}
	for _, c := range []struct {
		reason     Skip
		store      string
		file       string
		afterwards func(path string)
	}{
		{SkipNamed, piStore, plain + entry(2, 1, named("Mine")), nil},
		{SkipNamed, ompStore, slot("") + plain, func(path string) { write(t, path, slot("Mine")+plain) }},
		{SkipTorn, piStore, plain + `{"type":"message","id":"2","par`, nil},
		{SkipTorn, ompStore, slot("") + plain + `{"ty`, nil},
		{SkipNoSlot, ompStore, plain, nil},
		{SkipLocked, piStore, record(`{"v":1,"locked":true}`), nil},
		{SkipNewer, piStore, record(`{"v":99}`), nil},
		{SkipChanged, piStore, plain, func(path string) { write(t, path, plain+entry(2, 1, reply("ok"))) }},
		{SkipRecent, piStore, plain, func(path string) { must(t, os.Chtimes(path, longAgo, time.Now().Add(-9*time.Minute))) }},
		{SkipOpen, piStore, plain, func(string) {
			_, err := lease.Open().Acquire(lease.Holder{SessionID: "s", PID: os.Getpid()})
			must(t, err)
		}},
	} {
		s := listed(t, c.store+"s.jsonl", c.file)
		if c.afterwards != nil {
			c.afterwards(s.Path)
		}
		before := content(t, s.Path)
		_, err := Rename(s, "New", saved.Name{})
		if !errors.Is(err, c.reason) || !errors.Is(CheckRename(s), c.reason) || content(t, s.Path) != before {
			t.Errorf("want %q, got %v and\n%s", c.reason, err, content(t, s.Path))
		}
	}
}

func TestOnlyOneOfManyRenamesWins(t *testing.T) {
	s := listed(t, piStore+"s.jsonl", session("s", user("go")))
	var commands sync.WaitGroup
	var wins atomic.Int32
	for range 8 {
		commands.Go(func() {
			if _, err := Rename(s, "New", saved.Name{}); err == nil {
				wins.Add(1)
			}
		})
	}
	commands.Wait()
	if wins.Load() != 1 || strings.Count(content(t, s.Path), "session_info") != 1 {
		t.Errorf("%d won:\n%s", wins.Load(), content(t, s.Path))
	}
}
