package resume

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var must, expect = sessiontest.Must, hosttest.Expect

func TestMain(m *testing.M) {
	// A background waiter is this binary. It only puts its arguments and one variable in its log.
	if len(os.Args) > 1 && os.Args[1] == "resume" {
		os.Stdout.WriteString(strings.Join(os.Args[1:], " ") + " " + os.Getenv("PASSED_ON"))
		return
	}
	hosttest.Main(m)
}

// job is a closed session that has stopped on a quota, and the `pi-valet resume` that runs it. It is that command's Screen.
type job struct {
	t *testing.T
	hosttest.Agent
	file hosttest.Session
	wait record.Wait

	interrupt func()
	done      chan struct{}
	reply     string
	err       error

	mu    sync.Mutex
	lines []string
}

func exhausted() hosttest.Script {
	return hosttest.Script{Provider: hosttest.Provider{BlockedUntil: time.Now().Add(time.Hour)}}
}

func retrying(turn hosttest.Turn) hosttest.Script {
	return hosttest.Script{Provider: hosttest.Provider{Retry: turn}}
}

func newJob(t *testing.T, script hosttest.Script) *job {
	j := &job{t: t, Agent: hosttest.NewAgent(t, script), done: make(chan struct{})}
	j.file = hosttest.NewSession(t, j.Dir)
	j.wait = j.file.Stop()
	j.saveWait("")
	return j
}

func (j *job) saveWait(ended string) {
	j.wait.Ended = ended
	j.file.AddRecord(record.WaitType, j.wait)
}

func (j *job) session() index.Session {
	s, err := index.Resolve(j.file.Path)
	must(j.t, err)
	s.AgentDir, s.Cwd = j.Dir, j.file.Cwd
	return s
}

func (j *job) start(opts Options) *job {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	session := j.session()
	go func() {
		defer close(j.done)
		opts.OnReply = func(reply string) { j.reply += reply }
		j.err = Run(ctx, session, opts, j)
	}()
	j.interrupt = cancel
	j.t.Cleanup(func() {
		cancel()
		<-j.done
	})
	return j
}

func (j *job) cancel() error { return Cancel(j.t.Context(), []index.Session{j.session()})[0].Err }

// result returns the reply or the error, having checked that no host and no lease is left.
func (j *job) result() string {
	j.t.Helper()
	<-j.done
	holders, _ := lease.Open().Holders(j.file.ID)
	for _, holder := range holders {
		if holder.Headless {
			j.t.Errorf("a lease is left: %+v", holder)
		}
	}
	if j.err != nil {
		return j.err.Error()
	}
	return j.reply
}

// openElsewhere has a person's host take the session's lease. The test's parent process stands in for it.
func (j *job) openElsewhere() {
	_, err := lease.Open().Acquire(lease.Holder{SessionID: j.file.ID, Process: proc.Of(os.Getppid(), "")})
	must(j.t, err)
}

// listed is what `pi-valet status` is told.
func (j *job) listed() (text string) {
	for _, entry := range waitlist.Read(time.Now()) {
		if entry.Session == j.file.ID {
			text += string(entry.Stage) + ", " + string(entry.Ended) + ", " + entry.Note
		}
	}
	return text
}

func (j *job) awaitShown(text string) *job {
	j.t.Helper()
	hosttest.Await(j.t, "the screen shows "+text, func() bool { return strings.Contains(j.shown(), text) })
	return j
}

// awaitSleep returns once the wait has been announced, and no host runs.
func (j *job) awaitSleep() *job {
	j.awaitShown("Usage limit reached")
	hosttest.Await(j.t, "every host has exited", func() bool { return len(j.Logged("exit")) == len(j.Logged("start")) })
	return j
}

func (j *job) shown() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.lines, "\n")
}

func (j *job) Say(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

func (j *job) Progress(line string)  { j.Say(line) }
func (j *job) SayOnce(line string)   { j.Say(line) }
func (j *job) Status(line string)    { j.Say("status: " + line) }
func (j *job) Alert(sequence string) { j.Say("alert: " + sequence) }
