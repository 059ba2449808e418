package rename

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

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/session/index"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"

	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func listed(t *testing.T, path, file string) index.Session {
	NewHome(t)
	Write(t, path, file)
	return index.List(Unexpected(t))[0]
}

func TestRenamePi(t *testing.T) {
	plain := File("s", User("go"), Reply("ok"))
	for kind, file := range map[string]string{
		"plain":            plain,
		"no entries":       Header("s"),
		"branched":         plain + Entry(3, 1, Reply("again")) + Entry(4, 3, `"type":"from_the_future"`),
		"cleared name":     plain + Entry(3, 2, Named("Old")) + Entry(4, 3, Named("")),
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(plain),
		"version 1":        `{"type":"session","id":"s"}` + "\n{" + User("go") + "}\n",
	} {
		t.Run(kind, func(t *testing.T) {
			s := listed(t, PiStore+"s.jsonl", file)
			before, err := transcript.ReadFile(s.Path)
			Must(t, err)
			Must(t, Check(s, Replaced{}))
			_, err = Automatic(s, Replaced{}, "修复 \"login\"\n<now>", record.Name{Topic: "login"})
			Must(t, err)

			const name = `修复 "login" <now>`
			after, err := transcript.ReadFile(s.Path)
			Must(t, err)
			stored, _ := record.Last[record.Name](after.Customs, record.NameType)
			added, kept := strings.CutPrefix(Content(t, s.Path), file)
			if !kept || !reflect.DeepEqual(after.Conversation, before.Conversation) || strings.Contains(added, `"id"`) == before.Linear {
				t.Errorf("the file became\n%s", Content(t, s.Path))
			}
			if now := index.List(Unexpected(t))[0]; now.Name != name || !now.UpdatedAt.Equal(LongAgo) ||
				!reflect.DeepEqual(stored, record.Name{V: record.Version, Name: name, Topic: "login"}) {
				t.Errorf("got %+v with %+v", now, stored)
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
		file := Slot("") + File("s", User("go"))
		s := listed(t, OMPStore+"s.jsonl", file)
		stored, err := Automatic(s, Replaced{}, name, record.Name{})
		Must(t, err)
		after := Content(t, s.Path)
		var got titleSlot
		Must(t, json.Unmarshal([]byte(after[:transcript.SlotSize]), &got))
		if stored != want || got.Title != want || got.Source != "auto" || after[transcript.SlotSize:] != file[transcript.SlotSize:] {
			t.Errorf("stored %q as\n%s", stored, after)
		}
		if now := index.List(Unexpected(t))[0]; now.Name != want || !now.UpdatedAt.Equal(LongAgo) {
			t.Errorf("got %+v", now)
		}
	}
}

func TestRenameSkips(t *testing.T) {
	plain := File("s", User("go"))
	nameEntry := func(data string) string {
		return plain + Entry(2, 1, `"type":"custom","customType":"pi-valet-name","data":`+data)
	}
	for _, c := range []struct {
		reason     Skip
		store      string
		file       string
		afterwards func(path string)
	}{
		{SkipNamed, PiStore, plain + Entry(2, 1, Named("Mine")), nil},
		{SkipNamed, OMPStore, Slot("") + plain, func(path string) { Write(t, path, Slot("Mine")+plain) }},
		{SkipTorn, PiStore, plain + `{"type":"message","id":"2","par`, nil},
		{SkipTorn, OMPStore, Slot("") + plain + `{"ty`, nil},
		{SkipNoSlot, OMPStore, plain, nil},
		{SkipLocked, PiStore, nameEntry(`{"v":1,"locked":true}`), nil},
		{SkipNewer, PiStore, nameEntry(`{"v":99}`), nil},
		{SkipChanged, PiStore, plain, func(path string) { Write(t, path, plain+Entry(2, 1, Reply("ok"))) }},
		{SkipRecent, PiStore, plain, func(path string) { Must(t, os.Chtimes(path, LongAgo, time.Now().Add(-9*time.Minute))) }},
		{SkipOpen, PiStore, plain, func(string) {
			_, err := lease.Open().Acquire(lease.Holder{SessionID: "s", Process: proc.Of(os.Getpid(), "")})
			Must(t, err)
		}},
	} {
		s := listed(t, c.store+"s.jsonl", c.file)
		if c.afterwards != nil {
			c.afterwards(s.Path)
		}
		before := Content(t, s.Path)
		_, err := Automatic(s, Replaced{}, "New", record.Name{})
		if !errors.Is(err, c.reason) || !errors.Is(Check(s, Replaced{}), c.reason) || Content(t, s.Path) != before {
			t.Errorf("want %q, got %v and\n%s", c.reason, err, Content(t, s.Path))
		}
	}
}

func TestOnlyOneOfManyRenamesWins(t *testing.T) {
	s := listed(t, PiStore+"s.jsonl", File("s", User("go")))
	var commands sync.WaitGroup
	var wins atomic.Int32
	for range 8 {
		commands.Go(func() {
			if _, err := Automatic(s, Replaced{}, "New", record.Name{}); err == nil {
				wins.Add(1)
			}
		})
	}
	commands.Wait()
	if wins.Load() != 1 || strings.Count(Content(t, s.Path), "session_info") != 1 {
		t.Errorf("%d won:\n%s", wins.Load(), Content(t, s.Path))
	}
}

func TestByUser(t *testing.T) {
	const automatic = `"type":"custom","customType":"pi-valet-name","data":{"v":1,"name":"Auto"}`
	const otherNamer = `"type":"custom","customType":"pi-session-namer","data":{"autoName":"Theirs"}`
	file := File("s", User("go"), otherNamer, automatic, Named("Auto"))
	// A name that a namer has chosen too is the user's only with a lock.
	for name, locked := range map[string]bool{"Mine": false, "Auto": true, "Theirs": true} {
		s, err := ByUser(listed(t, PiStore+"s.jsonl", file), name)
		Must(t, err)
		after, err := transcript.ReadFile(s.Path)
		Must(t, err)
		stored, _ := record.Last[record.Name](after.Customs, record.NameType)
		if s.Name != name || !s.UpdatedAt.Equal(LongAgo) || len(after.Conversation) != 1 || stored.Locked != locked || (stored.Name == name) != locked {
			t.Errorf("%s: got %+v with %+v", name, s, stored)
		}
	}

	s, err := ByUser(listed(t, OMPStore+"s.jsonl", Slot("Auto")+file), "Mine")
	Must(t, err)
	renamed := Content(t, s.Path)
	if s.Name != "Mine" || !strings.Contains(renamed[:transcript.SlotSize], `"source":"user"`) || renamed[transcript.SlotSize+1:] != file {
		t.Errorf("the file became\n%s", renamed)
	}
	for name, want := range map[string]string{strings.Repeat("长", 60): "shorter", strings.Repeat("x", 201): "at most", " ": "empty", "Auto": "automatic"} {
		if _, err := ByUser(s, name); err == nil || !strings.Contains(err.Error(), want) || Content(t, s.Path) != renamed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestANameThatTheUserHasJustGivenIsNotReplaced(t *testing.T) {
	for _, name := range []string{"Mine", "Old"} {
		s := listed(t, OMPStore+"s.jsonl", Slot("Old")+File("s", User("go")))
		read := transcript.ReadHeader(s.Path)
		old := Replaced{Name: read.Name, NamedAt: read.NamedAt}
		Must(t, Check(s, old))
		_, err := ByUser(s, name)
		Must(t, err)
		if _, err := Automatic(s, old, "New", record.Name{}); !errors.Is(err, SkipChanged) {
			t.Errorf("after a rename to %s: %v", name, err)
		}
	}
}
