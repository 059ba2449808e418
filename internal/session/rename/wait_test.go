package rename

import (
	"os"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

var cancelledWait = record.Wait{V: record.Version, SessionID: "s", FailureID: "2", Ended: "cancelled"}

func TestAppendWaitLeavesTheConversationAndItsTime(t *testing.T) {
	stopped := File("s", User("go"), FailedReply("You have hit your usage limit."))
	for kind, c := range map[string]struct{ store, file string }{
		"Pi": {PiStore, stopped}, "no final newline": {PiStore, strings.TrimSpace(stopped)}, "OMP": {OMPStore, Slot("Name") + stopped},
	} {
		t.Run(kind, func(t *testing.T) {
			s := listed(t, c.store+"s.jsonl", c.file)
			Must(t, AppendWait(s, cancelledWait))
			after, err := transcript.ReadFile(s.Path)
			Must(t, err)
			info, err := os.Stat(s.Path)
			Must(t, err)
			if wait, _ := record.WaitFor(after.Customs, "2"); wait.Ended != "cancelled" || after.Conversation.State() != transcript.Failed {
				t.Errorf("the wait is %+v, and the turn %s", wait, after.Conversation.State())
			}
			if !strings.HasPrefix(Content(t, s.Path), c.file) || !info.ModTime().Equal(LongAgo) || s.OpenNow() {
				t.Errorf("the earlier lines or the time (%v) have changed, or a lease is left", info.ModTime())
			}
		})
	}
}

func TestAppendWaitWritesNothingWhereItCouldDoHarm(t *testing.T) {
	stopped := File("s", User("go"), FailedReply("You have hit your usage limit."))
	for kind, since := range map[string]string{"carried on": Entry(3, 2, Reply("done")), "torn": `{"id":"3","par`, "open": ""} {
		t.Run(kind, func(t *testing.T) {
			s := listed(t, PiStore+"s.jsonl", stopped)
			Write(t, s.Path, stopped+since)
			if kind == "open" {
				_, err := lease.Open().Acquire(lease.Holder{SessionID: "s", Process: proc.Of(os.Getppid(), "")})
				Must(t, err)
			}
			if err := AppendWait(s, cancelledWait); err == nil || Content(t, s.Path) != stopped+since {
				t.Errorf("got %v, and the file is\n%s", err, Content(t, s.Path))
			}
		})
	}
}
