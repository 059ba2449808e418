package index

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const limitError = "You have hit your ChatGPT usage limit (plus plan). Try again in ~120 min."

func wait(sessionID string, failure int) string {
	return fmt.Sprintf(`"type":"custom","customType":"pi-valet-wait","data":{"v":1,"sessionId":%q,"failureId":"%d","resetAt":"2026-03-05T00:00:00Z"}`,
		sessionID, failure)
}

func find(t *testing.T, words string) []Session {
	t.Helper()
	query, err := ParseQuery(words)
	Must(t, err)
	return Find(query, ProjectFolders, Unexpected(t))
}

func ids(sessions []Session) string {
	var all []string
	for _, s := range sessions {
		all = append(all, s.ID)
	}
	return strings.Join(all, " ")
}

func cacheFile(t Failer, name string) string {
	dir, err := appdir.CacheDir()
	Must(t, err)
	return filepath.Join(dir, name)
}

// settle reads the sessions until the cache trusts the stamp of each.
func settle(t Failer) {
	for settled := false; !settled; {
		Find(Query{}, ProjectFolders, ignore)
		settled = true
		for _, r := range readIndex(cacheFile(t, "sessions.index")) {
			if !r.Settled {
				settled = false
				time.Sleep(time.Millisecond)
			}
		}
	}
}
