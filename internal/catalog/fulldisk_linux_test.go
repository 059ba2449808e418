package catalog

import (
	"strings"
	"syscall"
	"testing"

	"github.com/pi-valet/pi-valet/internal/saved"
)

// withFileLimit runs f while no file can grow past size, as on a disk that is about to be full.
func withFileLimit(t *testing.T, size int, f func()) {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	f()
}

// The limit has to leave room for the log that `go test` keeps of the files a test opens.
const roomy = 32 << 20

func TestPartialAppendIsUndone(t *testing.T) {
	file := session("s", `"type":"padding","bytes":"`+strings.Repeat("x", roomy)+`"`, user("go"))
	s := listed(t, piStore+"s.jsonl", file)
	var err error
	withFileLimit(t, len(file)+50, func() { _, err = Rename(s, "New", saved.Name{}) })
	if now := List(unexpected(t))[0]; err == nil || content(t, s.Path) != file || !now.UpdatedAt.Equal(longAgo) {
		t.Errorf("got %v and %+v", err, now)
	}
}

func TestFullCacheChangesNoAnswer(t *testing.T) {
	newHome(t)
	write(t, piStore+"s.jsonl", session("s", user(strings.Repeat("x", roomy)+" needle")))
	var found []Session
	withFileLimit(t, roomy, func() { found = find(t, "needle") })
	if ids(found) != "s" || ids(find(t, "needle")) != "s" {
		t.Errorf("got %q", ids(found))
	}
}
