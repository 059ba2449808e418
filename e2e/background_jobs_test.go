package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

var ompHosts = []harness.Host{harness.OMP, harness.OldOMP, harness.StandIn}

// backgroundJob runs until the test writes the file "go-on".
func backgroundJob() fake.Reply {
	return fake.Call("bash", map[string]any{"command": "until [ -e go-on ]; do sleep 0.2; done; sleep 2; echo job ended | tr a-z A-Z", "async": true, "timeout": 3000})
}

func TestATurnThatStopsBesideABackgroundJobResumes(t *testing.T) {
	onHosts(t, ompHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.Queue(backgroundJob(), fake.Exhaust(time.Hour))
		s := w.Start()
		s.Prompt(task)
		s.AwaitNotice(limitNotice)
		recoverEarly(w, s)
		w.Await("the retry", func() bool { return len(turns(w, 200)) == 2 })
		expectCleanResume(t, w, s.File())
		w.WriteFile("go-on", "")
		awaitWaitEnded(w, s.File(), "succeeded")
	})
}

func TestAScriptWaitsBesideABackgroundJob(t *testing.T) {
	onHosts(t, ompHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.Queue(backgroundJob(), fake.Exhaust(w.ShortLimit()))
		result := spawnScript(w, waitFlag).Wait()
		expectResult(t, result, 0, limitNotice)
		expect(t, "the output", strings.TrimSpace(result.Stdout), fake.DefaultText)
	})
}

func TestASubagentWaitsInATurnThatItsBackgroundJobStarted(t *testing.T) {
	onHosts(t, ompHosts, func(t *testing.T, host harness.Host) {
		d, exhausted := newDelegation(t, host), false
		d.w.Provider.AnswerTurns(func(r fake.Request) fake.Reply {
			calls, sent := len(r.Texts(fake.ToolCall)), fmt.Sprint(r.Conversation)
			switch {
			case r.Host == fake.CodexHost && calls == 0:
				return fake.Call("task", map[string]any{"context": "None.", "tasks": []any{map[string]any{"agent": "helper", "task": "Do the job"}}})
			case r.Host == fake.CodexHost:
				return fake.Text("The parent is done.")
			case calls == 0:
				return backgroundJob()
			case calls == 1:
				return fake.Call("yield", map[string]any{"data": "Nothing yet"})
			case !strings.Contains(sent, "JOB ENDED"):
				return fake.Text("Standing by.")
			case !exhausted:
				exhausted = true
				return fake.Exhaust(10 * time.Second)
			}
			return fake.Call("yield", map[string]any{"data": "Result of the job"})
		})
		s := d.w.Start(harness.Bare())
		s.Prompt(task)
		d.w.Await("the subagent to stand by", func() bool { return len(turns(d.w, 200)) >= 5 })
		d.w.WriteFile("go-on", "")
		d.awaitParentReading("Result of the job")
	})
}
