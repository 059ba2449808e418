package rename

import (
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/session/index"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"

	"github.com/pi-valet/pi-valet/internal/session/record"
)

func TestPartialAppendIsUndone(t *testing.T) {
	file := File("s", `"type":"padding","bytes":"`+strings.Repeat("x", Roomy)+`"`, User("go"))
	s := listed(t, PiStore+"s.jsonl", file)
	var err error
	WithFileLimit(t, len(file)+50, func() { _, err = Automatic(s, Replaced{}, "New", record.Name{}) })
	if now := index.List(Unexpected(t))[0]; err == nil || Content(t, s.Path) != file || !now.UpdatedAt.Equal(LongAgo) {
		t.Errorf("got %v and %+v", err, now)
	}
}
