package waitlist

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestWhichTurnsAreStranded(t *testing.T) {
	now := time.Now()
	left, waiting := recovery.Outlook{Stage: recovery.Left, EndedAt: now}, recovery.Outlook{Stage: recovery.WillResume}
	over := func(reason recovery.Reason, after time.Duration) recovery.Outlook {
		return recovery.Outlook{Stage: recovery.Over, Ended: reason, EndedAt: now.Add(after)}
	}
	for name, c := range map[string]struct {
		happen func(*stopped)
		want   int
	}{
		"left":                         {func(s *stopped) { s.list(left) }, 1},
		"its process was killed":       {func(s *stopped) { s.die(); s.list(waiting) }, 1},
		"killed in its turn":           {func(s *stopped) { s.die(); s.list(recovery.Outlook{Stage: recovery.Running}) }, 1},
		"given up with nobody there":   {func(s *stopped) { s.entry.Unattended = true; s.list(over(recovery.GivenUp, 0)) }, 1},
		"left twice":                   {func(s *stopped) { s.die(); s.list(waiting); s.entry.Process.PID++; s.list(left) }, 1},
		"left after an earlier finish": {func(s *stopped) { s.list(left); s.die(); s.list(over(recovery.Succeeded, -time.Hour)) }, 1},
		"given up before its user":     {func(s *stopped) { s.list(over(recovery.GivenUp, 0)) }, 0},
		"watched by another process":   {func(s *stopped) { s.list(waiting); s.die(); s.list(left) }, 0},
		"finished by another process":  {func(s *stopped) { s.list(left); s.die(); s.list(over(recovery.Succeeded, time.Second)) }, 0},
		"opened since":                 {func(s *stopped) { s.list(left); Opened(s.entry.Session) }, 0},
		"opened since it was cut off":  {func(s *stopped) { s.die(); s.list(recovery.Outlook{Stage: recovery.Running}); Opened(s.entry.Session) }, 0},
		"open":                         {func(s *stopped) { s.entry.Session = "open"; s.list(left) }, 0},
		"an agent's":                   {func(s *stopped) { s.entry.ByAgent = true; s.list(left) }, 0},
		"deleted":                      {func(s *stopped) { s.list(left); os.Remove(s.entry.File) }, 0},
		"carried on without us":        {func(s *stopped) { s.list(left); _ = os.Chtimes(s.entry.File, now, now.Add(time.Hour)) }, 0},
		"stale":                        {func(s *stopped) { s.list(recovery.Outlook{Stage: recovery.Left, EndedAt: now.AddDate(0, 0, -4)}) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			sessiontest.NewHome(t)
			s := &stopped{t: t, entry: Entry{Session: "a", File: filepath.Join(t.TempDir(), "a.jsonl"), Process: proc.Of(os.Getpid(), "")}}
			sessiontest.Write(t, s.entry.File, "")
			c.happen(s)
			stranded := Stranded(time.Now(), func(id string) bool { return id == "open" })
			if len(stranded) != c.want || MarkTold(stranded) != (c.want > 0) || MarkTold(stranded) {
				t.Errorf("want %d, told of once, and got %v", c.want, stranded)
			}
		})
	}
}
