package catalog

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PI_") || strings.HasPrefix(name, "OMP_") || strings.HasPrefix(name, "XDG_") {
			os.Unsetenv(name)
		}
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	piStore    = ".pi/agent/sessions/--w--/"
	ompStore   = ".omp/agent/sessions/-w/"
	limitError = "You have hit your ChatGPT usage limit (plus plan). Try again in ~120 min."
)

var longAgo = time.Date(2026, time.March, 4, 5, 6, 7, 0, time.UTC)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Chdir(os.Getenv("HOME"))
}

// write puts a file in the home directory. Its modification time is always the same.
func write(t failer, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	must(t, os.Chtimes(path, longAgo, longAgo))
}

func content(t failer, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func header(id string) string {
	return `{"type":"session","version":3,"id":"` + id + `","timestamp":"2026-03-04T05:00:00Z","cwd":"/w"}` + "\n"
}

func slot(title string) string {
	return fmt.Sprintf(`%-253s"}`+"\n", `{"type":"title","v":1,"title":"`+title+`","updatedAt":"2026-03-04T05:00:00.000Z","pad":"`)
}

// entry has the id n, under the entry with the id parent; 0 is the root.
func entry(n, parent int, fields string) string {
	parentID := "null"
	if parent > 0 {
		parentID = fmt.Sprintf(`"%d"`, parent)
	}
	return fmt.Sprintf(`{"id":"%d","parentId":%s,"timestamp":"2026-03-04T05:06:07Z",%s}`+"\n", n, parentID, fields)
}

func session(id string, entries ...string) string {
	file := header(id)
	for i, fields := range entries {
		file += entry(i+1, i, fields)
	}
	return file
}

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func user(text string) string {
	return `"type":"message","message":{"role":"user","content":` + quoted(text) + `}`
}

func reply(text string) string {
	return `"type":"message","message":{"role":"assistant","stopReason":"stop","content":[{"type":"text","text":` + quoted(text) + `}]}`
}

func failure(text string) string {
	return `"type":"message","message":{"role":"assistant","provider":"openai-codex","content":[],"stopReason":"error","errorMessage":` + quoted(text) + `}`
}

func named(name string) string { return `"type":"session_info","name":` + quoted(name) }

func wait(sessionID string, failure int) string {
	return fmt.Sprintf(`"type":"custom","customType":"pi-valet-wait","data":{"v":1,"sessionId":%q,"failureId":"%d","resetAt":"2026-03-05T00:00:00Z"}`,
		sessionID, failure)
}

func unexpected(t *testing.T) func(error) { return func(err error) { t.Error(err) } }

func find(t *testing.T, words string) []Session {
	t.Helper()
	query, err := ParseQuery(words)
	must(t, err)
	return Find(query, unexpected(t))
}

func ids(sessions []Session) string {
	var all []string
	for _, s := range sessions {
		all = append(all, s.ID)
	}
	return strings.Join(all, " ")
}

func cacheFile(t failer, name string) string {
	dir, err := host.CacheDir()
	must(t, err)
	return filepath.Join(dir, name)
}

// settle lists the sessions until the cache trusts the stamp of each.
func settle(t failer) {
	for settled := false; !settled; {
		List(ignore)
		settled = true
		for _, r := range readIndex(cacheFile(t, "sessions.index")) {
			if !r.Settled {
				settled = false
				time.Sleep(time.Millisecond)
			}
		}
	}
}
