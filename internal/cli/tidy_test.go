package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/session/index"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// homeWithADeletion has an index that is too large to be built again before an answer, with a session that has just gone.
func homeWithADeletion(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"large.jsonl", File("large", User("kept"), Reply(strings.Repeat("some filler ", 200_000))))
	Write(t, PiStore+"gone.jsonl", File("gone", User("kept walrus"), Named("Walrus")))
	Must(t, exec.Command("pi-valet", "search", "kept").Run())
	if holders := cacheFilesWith(t, "walrus"); len(holders) != 4 {
		t.Fatalf("the word is only in %v", holders)
	}
	Must(t, os.Remove(PiStore+"gone.jsonl"))
}

func cacheFilesWith(t *testing.T, word string) (holders []string) {
	dir, err := appdir.CachePath()
	Must(t, err)
	paths, _ := filepath.Glob(filepath.Join(dir, "sessions.*"))
	for _, path := range paths {
		if data, _ := files.Read(path); strings.Contains(strings.ToLower(string(data)), word) {
			holders = append(holders, filepath.Base(path))
		}
	}
	return holders
}

// awaitTidyCache waits for the deleted word to go, while the index of the rest stays.
func awaitTidyCache(t *testing.T) {
	for deadline := time.Now().Add(time.Minute); len(cacheFilesWith(t, "walrus")) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the deleted word stays in %v", cacheFilesWith(t, "walrus"))
		}
	}
	unlock, err := index.LockTidying()
	Must(t, err)
	defer unlock()
	if holders := cacheFilesWith(t, "filler"); len(holders) != 2 {
		t.Errorf("the other session's text is only in %v", holders)
	}
}

func TestDeletedWordsLeaveTheCacheAfterOneCommand(t *testing.T) {
	for _, command := range []string{"ls --all", "find kept", "search kept walrus"} {
		t.Run(command, func(t *testing.T) {
			homeWithADeletion(t)
			// The command's output ends although the cache cannot be tidied yet.
			unlock, err := index.LockTidying()
			Must(t, err)
			output, err := exec.Command("pi-valet", strings.Fields(command)...).CombinedOutput()
			if unlock(); err != nil || !strings.Contains(string(output), "large") || strings.Contains(string(output), "gone") {
				t.Errorf("got %s, %v", output, err)
			}
			awaitTidyCache(t)
		})
	}
}
