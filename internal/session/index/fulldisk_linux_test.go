package index

import (
	"strings"
	"testing"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestFullCacheChangesNoAnswer(t *testing.T) {
	NewHome(t)
	Write(t, PiStore+"s.jsonl", File("s", User(strings.Repeat("x", Roomy)+" needle")))
	var found []Session
	WithFileLimit(t, Roomy, func() { found = find(t, "needle") })
	if ids(found) != "s" || ids(find(t, "needle")) != "s" {
		t.Errorf("got %q", ids(found))
	}
}
