package index

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestAPinIsSavedWhileTheListIsRead(t *testing.T) {
	NewHome(t)
	Must(t, Pin(Session{ID: "a"}, true))
	state, err := appdir.StatePath()
	Must(t, err)
	usertest.ReadSlowly(t, filepath.Join(state, string(pins)))
	Must(t, Pin(Session{ID: "b"}, true))
}

func TestSessionsAreFoundBehindAJunction(t *testing.T) {
	NewHome(t)
	Write(t, "moved/s.jsonl", File("s"))
	Must(t, os.MkdirAll(".pi/agent/sessions", 0o700))
	output, _ := exec.Command("cmd", "/c", "mklink", "/J", filepath.Clean(PiStore), "moved").CombinedOutput()
	if !isDir(PiStore) {
		t.Skipf("needs junctions, which Wine lacks: %s", output)
	}
	if got := ids(List(Unexpected(t))); got != "s" {
		t.Errorf("got %q", got)
	}
}
