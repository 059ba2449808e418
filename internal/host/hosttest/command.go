package hosttest

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Start is how a start of the command goes.
type Start string

// The ways in which a start can go.
const (
	Works Start = ""
	// Crashes exits with Script.Stderr as its last words.
	Crashes Start = "crashes"
	// ReportsFault connects, and reports an exception in the extension.
	ReportsFault Start = "reports a fault"
	// Throws does not connect, and reports that exception over RPC.
	Throws Start = "throws"
	// TurnsOff does not connect, and shows the extension's warning that it is off.
	TurnsOff Start = "turns off"
	// SkipsExtension complains of the extension and goes on without it, as OMP does.
	SkipsExtension Start = "skips the extension"
	// Asks works, but another extension opens two dialogs.
	Asks Start = "asks"
	// DiesOnEffect works until it is sent an effect.
	DiesOnEffect Start = "dies on an effect"
)

// Script says how the command behaves for one agent directory.
type Script struct {
	Provider
	// Starts has the first starts. Those after them work.
	Starts  []Start
	Stderr  string
	Missing []protocol.Missing
	// ExtraTools are added to the agent's whatever the command line says.
	ExtraTools []string
}

// Agent is an agent directory in which the command follows a script and keeps a log.
type Agent struct{ Dir string }

// NewAgent returns an agent directory with an account of its own.
func NewAgent(t testing.TB, script Script) Agent {
	a := Agent{t.TempDir()}
	script.Account = a.Dir
	data, err := json.Marshal(script)
	must(err)
	must(os.WriteFile(filepath.Join(a.Dir, "script.json"), data, 0o600))
	return a
}

// Configure writes the settings of quota recovery.
func (a Agent) Configure(settings string) {
	must(os.WriteFile(filepath.Join(a.Dir, "quota-auto-continue.json"), []byte(settings), 0o600))
}

// Logged returns the lines that begin with a prefix: "start", "run on", "exit", or the name of an effect.
func (a Agent) Logged(prefix string) []string {
	data, _ := os.ReadFile(filepath.Join(a.Dir, "log"))
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return line == "" || !strings.HasPrefix(line, prefix) })
}

func (a Agent) note(line string) { appendLine(filepath.Join(a.Dir, "log"), line) }

// inhibitors refuse in the tests, which must not keep the real machine awake.
var inhibitors = []string{"systemd-inhibit", "caffeinate"}

// Main is a TestMain that gives the tests an empty home, and a PATH on which `pi` and `omp` are the scripted host.
// So that they can run side by side, they share that home.
func Main(m *testing.M) {
	if name := usertest.ProgramName(); name == "pi" || name == "omp" {
		Agent{os.Getenv("PI_CODING_AGENT_DIR")}.command(name, os.Args[1:])
		return
	} else if slices.Contains(inhibitors, name) {
		os.Exit(1)
	}
	home, err := os.MkdirTemp("", "hosttest-")
	must(err)
	defer os.RemoveAll(home)
	for _, name := range append([]string{"pi", "omp"}, inhibitors...) {
		must(usertest.AddProgram(home, name))
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc([]string{"PI_", "OMP_", "XDG_", "HERDR_", "TMUX", "KITTY_"}, func(p string) bool { return strings.HasPrefix(name, p) }) {
			os.Unsetenv(name)
		}
	}
	for name, value := range usertest.HomeVariables(home) {
		os.Setenv(name, value)
	}
	os.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))
	// Under the race detector each exit would take a second.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	// These tests mostly wait, so more can run at once than there are cores.
	// Not on Windows, whose files are so slow that they would time out on the lock of the leases.
	if runtime.GOOS != "windows" {
		must(flag.Set("test.parallel", "16"))
	}
	m.Run()
}

func printRecord(record map[string]any) { must(json.NewEncoder(os.Stdout).Encode(record)) }

func valueOf(args []string, flag string) string {
	if i := slices.Index(args, flag); i >= 0 {
		return args[i+1]
	}
	return ""
}

func (a Agent) command(kind string, args []string) {
	data, err := os.ReadFile(filepath.Join(a.Dir, "script.json"))
	must(err)
	script, start := decoded[Script](data), Works
	if n := len(a.Logged("start")); n < len(script.Starts) {
		start = script.Starts[n]
	}
	a.note("start " + strings.Join(args, " "))
	switch start {
	case Crashes:
		fmt.Fprintln(os.Stderr, script.Stderr)
		os.Exit(3)
	case Throws:
		printRecord(map[string]any{"type": "extension_error", "extensionPath": valueOf(args, "-e"), "event": "session_start", "error": script.Stderr})
	case TurnsOff:
		printRecord(map[string]any{"type": "extension_ui_request", "method": "notify", "message": "pi-valet is off: " + script.Stderr})
	case SkipsExtension:
		fmt.Fprintln(os.Stderr, "Failed to load", valueOf(args, "-e"))
		// Stderr and stdout are read apart, and a real host takes far longer to answer.
		time.Sleep(500 * time.Millisecond)
	case Asks:
		printRecord(map[string]any{"type": "extension_ui_request", "id": "dialog", "method": "confirm", "title": "Delete it all?"})
		printRecord(map[string]any{"type": "extension_ui_request", "id": "widget", "method": "setWidget"})
		printRecord(map[string]any{"type": "extension_ui_request", "id": "form", "method": "form", "html": "<form></form>"})
		fallthrough
	default:
		a.connect(kind, args, script, start)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		a.note("rpc " + lines.Text())
		request := decoded[struct{ Type, ID string }](lines.Bytes())
		printRecord(map[string]any{"type": "response", "id": request.ID, "data": map[string]any{"text": Answer}})
	}
	a.note("exit")
}

func (a Agent) connect(kind string, args []string, script Script, start Start) {
	data, err := os.ReadFile(os.Getenv("PI_VALET_CONNECT"))
	must(err)
	invitation := decoded[struct {
		Port   int
		Secret string
	}](data)
	socket, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", invitation.Port))
	must(err)
	h := New(socket, func(line string) {
		if a.note(line); start == DiesOnEffect && !strings.HasPrefix(line, "Welcome") {
			os.Exit(4)
		}
	})
	h.Provider, h.Opened.Mode, h.Opened.Missing = script.Provider, protocol.RPC, script.Missing
	h.Opened.Guards.Tools = append(Tools(), script.ExtraTools...)
	if provider, id, ok := strings.Cut(valueOf(args, "--model"), "/"); ok {
		h.Opened.Model = protocol.Model{Provider: provider, ID: id}
	}
	h.Post(protocol.Hello{Version: protocol.Version, Host: kind, HostVersion: "9.9", PID: os.Getpid(), AgentDir: a.Dir, Args: args, Secret: invitation.Secret})
	if start == ReportsFault {
		h.Post(protocol.Fault{Where: "session_start", Message: script.Stderr})
	}
	s := Session{ID: "unsaved", Path: valueOf(args, "--session")}
	if s.Cwd, _ = os.Getwd(); s.Path != "" {
		s.ID = strings.TrimSuffix(filepath.Base(s.Path), ".jsonl")
	}
	h.Open(s)
	go func() {
		h.Serve(socket)
		h.HangUp()
	}()
}
