package engine

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var must, expect = sessiontest.Must, hosttest.Expect

// self is the test binary, which its first argument turns into one of the programs in TestMain.
var self, _ = os.Executable()

func TestMain(m *testing.M) {
	switch strings.Join(os.Args[1:min(2, len(os.Args))], "") {
	case "resume": // A background waiter only puts its arguments in its log.
		os.Stdout.WriteString(strings.Join(os.Args[1:], " "))
	case "sleep":
		time.Sleep(10 * time.Minute)
	case "append": // FILE LINE
		before, _ := os.ReadFile(os.Args[2])
		_ = os.WriteFile(os.Args[2], append(before, os.Args[3]+"\n"...), 0o600)
	case "fail":
		os.Exit(1)
	default:
		hosttest.Main(m)
	}
}

// world is an empty home, and a clock that starts at noon and moves only when everything waits.
type world struct {
	*testing.T
	hosttest.Agent
}

func play(t *testing.T, name string, story func(w world)) {
	t.Run(name, func(t *testing.T) {
		sessiontest.NewHome(t)
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(time.Date(2027, time.March, 10, 12, 0, 0, 0, time.Local)))
			w := world{t, hosttest.Agent{Dir: filepath.Join(os.Getenv("HOME"), ".pi", "agent")}}
			w.configureNaming(`{"enabled": false}`)
			story(w)
		})
	})
}

func (w world) configureNaming(settings string) {
	sessiontest.Write(w, filepath.Join(w.Dir, "session-namer.json"), settings)
}

func (w world) newSession() hosttest.Session { return hosttest.NewSession(w, w.Dir) }

// stoppedSession has a saved wait.
func (w world) stoppedSession() hosttest.Session {
	s := w.newSession()
	s.AddRecord(record.WaitType, s.Stop())
	return s
}

// otherProcess starts a process that runs until it is stopped, or the test ends.
func (w world) otherProcess() (p proc.Process, stop func()) {
	cmd := exec.Command(self, "sleep")
	must(w, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	w.Cleanup(stop)
	return proc.Of(cmd.Process.Pid, ""), stop
}

// holdElsewhere has another process take a session's lease.
func (w world) holdElsewhere(s hosttest.Session, headless bool) (letGo func()) {
	p, stop := w.otherProcess()
	_, err := lease.Open().Acquire(lease.Holder{SessionID: s.ID, Process: p, Headless: headless})
	must(w, err)
	return stop
}

func (w world) holders(s hosttest.Session) int {
	holders, err := lease.Open().Holders(s.ID)
	must(w, err)
	return len(holders)
}

// window is a scripted host with an engine. Its methods return the effects since the last of them, one on a line.
type window struct {
	*hosttest.Host
	log  []string
	done chan struct{}
	err  error
}

func (w world) connect() *window {
	events, eventsEnd := io.Pipe()
	effects, effectsEnd := io.Pipe()
	h := &window{done: make(chan struct{})}
	h.Host = hosttest.New(eventsEnd, func(line string) { h.log = append(h.log, line) })
	go h.Serve(effects)
	go func() {
		h.err = Serve(events, effectsEnd)
		effectsEnd.Close()
		events.Close()
		close(h.done)
	}()
	w.Cleanup(func() { h.quit() })
	return h
}

// start starts a host whose quota is used up for the next two minutes.
func (w world) start(args ...string) *window {
	h := w.connect()
	h.BlockedUntil = time.Now().Add(2 * time.Minute)
	h.send(protocol.Hello{Version: protocol.Version, Host: "pi", HostVersion: "9.9", PID: os.Getpid(), AgentDir: w.Dir, Args: args})
	return h
}

// waiting starts a host whose turn has just hit the limit.
func (w world) waiting() *window {
	h := w.start()
	h.open(w.newSession())
	expect(w, h.prompt(hosttest.Answers), "Usage limit reached")
	return h
}

func (h *window) after(d time.Duration) string {
	// Taking the lock first lets the host see what the test has set in its fields.
	earlier := h.takeLog()
	time.Sleep(d)
	synctest.Wait()
	return strings.Join(append(earlier, h.takeLog()...), "\n")
}

func (h *window) takeLog() (lines []string) {
	h.Lock()
	defer h.Unlock()
	lines, h.log = h.log, nil
	return lines
}

func (h *window) send(events ...protocol.Event) string {
	h.Post(events...)
	return h.after(0)
}

func (h *window) open(s hosttest.Session) string {
	h.Open(s)
	return h.after(0)
}

func (h *window) prompt(turn hosttest.Turn) string {
	h.Prompt("Fix the broken login form on the settings page", turn)
	return h.after(0)
}

func (h *window) command(typed string) string {
	name, args, _ := strings.Cut(strings.TrimPrefix(typed, "/"), " ")
	return h.send(protocol.Command{Name: name, Args: args, Using: h.Opened.Using})
}

func (h *window) quit() string {
	h.HangUp()
	<-h.done
	return h.after(0)
}
