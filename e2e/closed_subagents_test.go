package e2e

import (
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestATaskThatIsClosedWhileItsSubagentWaitsNeedsTheUser(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		for name, end := range map[string]func(*harness.Session){"quit": func(s *harness.Session) { s.Close() }, "killed": (*harness.Session).Kill} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				d := newDelegation(t, host, "one")
				w, s := d.w, d.start(time.Hour)
				s.AwaitStatus("1 subagent waiting")
				file := s.File()
				end(s)
				w.Await("the subagent to end", func() bool { return statusPart(w, "Will resume") == "" })
				expectText(t, "what needs the user", statusPart(w, "Needs you"), "cut off", "pi-valet open "+idOf(file))

				s = w.Start(harness.Bare(), harness.Open(file))
				expectText(t, "what needs the user after reopening", statusPart(w, "Needs you"), "cut off")
				s.Ask("Go on without it")
				w.Await("nothing to need the user", func() bool { return statusPart(w, "Needs you") == "" })
			})
		}
	})
}

func TestLeavingASessionSaysThatItsWaitingSubagentIsCutOff(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		s := newDelegation(t, host, "one").start(time.Hour)
		s.AwaitStatus("1 subagent waiting")
		s.Call("new_session", nil)
		s.AwaitNotice("is cut off")
	})
}
