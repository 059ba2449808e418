package waitlist

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// stopped is a session that has stopped on a quota, and the means to say what has become of it.
type stopped struct {
	hosttest.Session
	t     *testing.T
	wait  record.Wait
	entry Entry
}

func (s *stopped) list(o recovery.Outlook) {
	s.entry.Outlook = o
	sessiontest.Must(s.t, s.entry.Save())
}

func (s *stopped) end(reason recovery.Reason, note string) {
	if reason != recovery.GivenUp {
		s.wait.Ended = string(reason)
		s.AddRecord(record.WaitType, s.wait)
	}
	s.list(recovery.Outlook{Stage: recovery.Over, Ended: reason, Note: note, ResumedAt: s.entry.ResumedAt, EndedAt: time.Now()})
}

func (s *stopped) queue(sessionID string, returned bool) {
	s.AddRecord(record.QueueType, record.Queue{V: 1, SessionID: sessionID, Returned: returned, Messages: []record.QueuedMessage{{Text: "Open a PR"}, {}}})
}

func (s *stopped) reply(stop string) { s.AddReply(hosttest.Codex, stop, "Done") }

// die leaves the process id to another process.
func (s *stopped) die() { s.entry.Process.Started = "earlier" }

func (s *stopped) open() {
	_, err := lease.Open().Acquire(lease.Holder{SessionID: s.ID, Process: s.entry.Process})
	sessiontest.Must(s.t, err)
}

func TestEachWaitIsInOneOfTheThreeParts(t *testing.T) {
	waiting := recovery.Outlook{Stage: recovery.WillResume, ResumeAt: time.Now().Add(90*time.Minute + 30*time.Second)}
	running := recovery.Outlook{Stage: recovery.Running, ResumedAt: time.Now()}
	for name, c := range map[string]struct {
		happen func(*stopped)
		want   string
	}{
		"waiting": {func(s *stopped) { s.list(waiting) }, `will resume: at .* \(in 1h 30m\) \[]`},
		"running": {func(s *stopped) { s.list(running) }, `will resume: running now \[]`},
		"a subagent waits": {func(s *stopped) {
			s.reply("toolUse")
			s.entry.Session, s.entry.Parent = "child", s.ID
			s.list(waiting)
		}, `will resume: a subagent, at .* \[]`},
		"a subagent was cut off": {func(s *stopped) {
			s.reply("toolUse")
			s.entry.Session, s.entry.Parent = "child", s.ID
			s.list(waiting.Interrupted(time.Now()))
		}, `needs you: A subagent .* is cut off.* \[open ID]`},
		"closed":                                {func(*stopped) {}, `needs you: Closed; it can resume .* \[resume ID]`},
		"its waiter has died":                   {func(s *stopped) { s.die(); s.list(waiting) }, `needs you: Closed.* \[resume ID]`},
		"resume would refuse":                   {func(s *stopped) { os.Remove(s.Cwd) }, `needs you: .*` + syscall.ENOENT.Error() + `.* \[open ID]`},
		"open, with no wait":                    {(*stopped).open, `needs you: It is open, but .* \[]`},
		"held back":                             {func(s *stopped) { s.open(); s.list(recovery.Outlook{Stage: recovery.Held, Note: "Too large."}) }, `needs you: Too large. \[]`},
		"given up":                              {func(s *stopped) { s.end(recovery.GivenUp, "No reset.") }, `needs you: At .*: No reset. \[open ID]`},
		"another model":                         {func(s *stopped) { s.end(recovery.OtherModel, "Changed.") }, `needs you: Changed. \[open ID]`},
		"cancelled, with a prompt left":         {func(s *stopped) { s.queue(s.ID, true); s.end(recovery.Cancelled, "") }, `needs you: .* cancelled. \[open ID]`},
		"cancelled, with its original's prompt": {func(s *stopped) { s.queue("other", false); s.end(recovery.Cancelled, "") }, `ended: .* cancelled \[]`},
		"killed between two prompts":            {func(s *stopped) { s.queue(s.ID, false); s.reply("stop") }, `needs you: .* unfinished. \[open ID]`},
		"cancelled behind a suspended waiter": {func(s *stopped) {
			s.list(recovery.Outlook{Stage: recovery.WillResume, FailureID: s.wait.FailureID})
			s.entry.File = s.Path
			s.end(recovery.Cancelled, "")
		}, `ended: .* cancelled \[]`},
		"out of attempts":            {func(s *stopped) { s.end(recovery.OutOfTries, "Still refused.") }, `needs you: Still refused. \[open ID]`},
		"killed in its turn":         {func(s *stopped) { s.reply("toolUse"); s.die(); s.list(running) }, `needs you: .*cut off.* \[open ID]`},
		"killed, and finished since": {func(s *stopped) { s.reply("stop"); s.die(); s.list(running) }, `ended: .* resumed, .* finished since \[]`},
		"killed before any output":   {func(s *stopped) { s.die(); s.list(running) }, `needs you: Closed.* \[resume ID]`},
		"finished": {func(s *stopped) {
			s.list(running)
			s.reply("stop")
			s.end(recovery.Succeeded, "")
		}, `ended: \d\d:\d\d resumed, \d\d:\d\d finished \[]`},
		"cancelled":        {func(s *stopped) { s.end(recovery.Cancelled, "") }, `ended: \d\d:\d\d cancelled \[]`},
		"finished by hand": {func(s *stopped) { s.end(recovery.OutOfTries, "Still refused."); s.reply("stop") }, `ended: .* \[]`},
	} {
		t.Run(name, func(t *testing.T) {
			sessiontest.NewHome(t)
			s := &stopped{Session: hosttest.NewSession(t, filepath.Join(os.Getenv("HOME"), ".pi", "agent")), t: t}
			s.wait, s.entry = s.Stop(), Entry{Session: s.ID, Process: proc.Of(os.Getpid(), "")}
			s.AddRecord(record.WaitType, s.wait)
			c.happen(s)

			sessions, now := index.List(sessiontest.Unexpected(t)), time.Now()
			o, got := Load(sessions, now).Overview(func(s index.Session) error { _, err := os.Stat(s.Cwd); return err }), ""
			for part, rows := range map[string][]Row{"will resume": o.WillResume, "needs you": o.NeedsYou, "ended": o.Ended} {
				for _, row := range rows {
					got += fmt.Sprintf("%s: %s %s\n", part, row.Text, row.Command)
				}
			}
			hosttest.Expect(t, strings.ReplaceAll(got, s.ID, "ID"), "^"+c.want+"\n$")
		})
	}
}
