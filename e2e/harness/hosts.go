package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Host is a pinned release of Pi or OMP, named as its folder under .tools/.
type Host string

// The supported hosts.
const (
	Pi     Host = "pi-1.11.0"
	OldPi  Host = "pi-0.84.2"
	OMP    Host = "omp-18.3.4"
	OldOMP Host = "omp-18.2.3"
)

// StandIn is OMP 18.3.4 with the changes of later releases that scripts/make-omp-stand-in.js lists.
const StandIn Host = "omp-stand-in"

// Hosts lists every supported host and the stand-in, for table tests.
func Hosts() []Host { return []Host{Pi, OldPi, OMP, OldOMP, StandIn} }

// IsOMP reports whether the host is any release of OMP.
func (h Host) IsOMP() bool { return h.Command() == "omp" }

// Plan is a provider, a way to reach it and a login.
type Plan string

// The plans. Every world has both subscription logins; ClaudeAPIKey passes a key beside them.
const (
	Codex          Plan = "codex-sse"
	CodexWebSocket Plan = "codex-websocket"
	Claude         Plan = "claude"
	ClaudeAPIKey   Plan = "claude-api-key"
)

// Subscriptions lists the plans that have a quota to wait for, for table tests.
func Subscriptions() []Plan { return []Plan{Codex, CodexWebSocket, Claude} }

// Command is the host's name on the PATH.
func (h Host) Command() string {
	name, _, _ := strings.Cut(string(h), "-")
	return name
}

// release is the host's folder under .tools/. For `make test-newest`, TEST_HOSTS names others to take
// the place of Pi and OMP, as in "pi-1.12.0 omp-19.2.0".
func (h Host) release() string {
	for other := range strings.FieldsSeq(os.Getenv("TEST_HOSTS")) {
		if (h == Pi || h == OMP) && Host(other).Command() == h.Command() {
			return other
		}
	}
	return string(h)
}

// Version is that of the release that runs.
func (h Host) Version() string {
	if h == StandIn {
		return strings.TrimPrefix(string(OMP), "omp-")
	}
	return strings.TrimPrefix(h.release(), h.Command()+"-")
}

// Model is a provider/id that works on this host with the plan.
func (h Host) Model(plan Plan) string {
	codex := plan == Codex || plan == CodexWebSocket
	switch {
	case h.IsOMP() && codex:
		return "openai-codex/gpt-5.5"
	case h.IsOMP():
		return "anthropic/claude-sonnet-4-5"
	case codex:
		return "openai-codex/gpt-5.6-luna"
	}
	return "anthropic/claude-sonnet-4-6"
}

// Checkout is the repository's root: the nearest folder with a go.mod, from the working directory up.
func Checkout() string { return checkout() }

var checkout = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for !exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
})

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// tool finds a file of something that scripts/fetch-tool installs.
func tool(name, file string) (string, error) {
	dir := filepath.Join(Checkout(), ".tools", name)
	if !exists(filepath.Join(dir, ".complete")) {
		return "", fmt.Errorf("%s is not installed: run scripts/fetch-tool %s", name, name)
	}
	return filepath.Join(dir, file), nil
}

func bun() (string, error) { return tool("bun", "node_modules/.bin/bun") }

// piRuntime prefers the pinned Node, then a system Node that Pi supports, then Bun.
var piRuntime = sync.OnceValues(func() (string, error) {
	if node, err := tool("node", "env/bin/node"); err == nil {
		return node, nil
	}
	// execPath sees through a version manager's shim, which would not work in another home.
	answer, _ := exec.Command("node", "-p", `process.version + " " + process.execPath`).Output()
	version, node, _ := strings.Cut(strings.TrimSpace(string(answer)), " ")
	var major, minor int
	if n, _ := fmt.Sscanf(version, "v%d.%d", &major, &minor); n == 2 && (major > 22 || major == 22 && minor >= 19) {
		return node, nil
	}
	return bun()
})

// program returns the JavaScript runtime and the script that start the host.
func (h Host) program() (runtime, script string, err error) {
	find, file := piRuntime, "@earendil-works/pi-coding-agent/dist/bundle/cli.js"
	switch {
	case h == OldPi:
		file = "@earendil-works/pi-coding-agent/dist/cli.js"
	case h.IsOMP():
		find, file = bun, "@oh-my-pi/pi-coding-agent/dist/cli.js"
	}
	if script, err = tool(h.release(), filepath.Join("node_modules", file)); err != nil {
		return "", "", err
	}
	runtime, err = find()
	return runtime, script, err
}
