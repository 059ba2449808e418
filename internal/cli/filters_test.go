package cli

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, time.March, 10, 15, 30, 0, 0, time.FixedZone("", 9*60*60))
	for value, want := range map[string]string{
		"3d": "03-07 15:30", "2 Weeks ago": "02-24 15:30", "90m": "03-10 14:00", "1mo": "02-10 15:30", "Yesterday": "03-09 00:00",
		"today": "03-10 00:00", "2026-3-1": "03-01 00:00", "2026-03-01T00:00:00Z": "03-01 09:00", "2026-03-01 08:15": "03-01 08:15",
		"3": "", "-3d": "", "01/02/2026": "", "2026-02-30": "", "99999999999h": "", "": "",
	} {
		p, err := parseTime(value, now)
		if got := p.From.In(now.Location()).Format("01-02 15:04"); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %s, %v", value, got, err)
		}
	}
}

func TestProjectTakesANameOrAPath(t *testing.T) {
	sessiontest.NewHome(t)
	dir, err := filepath.Abs("code/cafe\u0301/web")
	sessiontest.Must(t, err)
	for value, want := range map[string]bool{
		"Café": true, "café/": true, "code/café": true, "café/web": true, "~/code/café": true, "~": true, "./code/": true, ".": true, dir: true,
		"caf": false, "afé": false, "code/web": false, "./café": false, "~/café": false, "/code": false,
	} {
		project, err := parseProject(value)
		if got := (index.Filter{Project: project}).Keeps()(index.Session{Cwd: dir}); err != nil || got != want {
			t.Errorf("%q: got %v, %v", value, got, err)
		}
	}
}
