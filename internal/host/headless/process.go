package headless

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
)

const (
	exitTimeout = 10 * time.Second
	keptStderr  = 8 << 10
	shownLines  = 6
)

// needNoAnswer are the requests of a host's that only show something. Any other may wait for ever unless it is declined.
var needNoAnswer = []string{"notify", "setStatus", "setWidget", "setTitle", "set_editor_text", "open_url", "cancel"}

var (
	// loadFailure is a host's line about an extension, which much else may follow.
	loadFailure = text.Pattern(`(?i)^(?:error: )?(?:trusted extension )?failed to load`)
	stackFrame  = text.Pattern(`^\s+at `)
)

// process is a host, as seen through its own RPC protocol.
type process struct {
	kind      host.Kind
	cmd       *exec.Cmd
	stdin     io.WriteCloser
	responses chan gjson.Result
	exited    chan struct{}
	startup   *startup

	mu     sync.Mutex
	stderr []byte
}

func spawn(opts Options, packageDir, invitation string) (*process, error) {
	packageDir = cmp.Or(opts.Extension, packageDir)
	args := []string{"--mode", "rpc", "-e", packageDir}
	// OMP refuses -e beside that flag.
	if opts.Trusted || slices.Contains(opts.Args, "--trusted-extension") {
		args[2], args[3] = "--trusted-extension", filepath.Join(packageDir, "index.ts")
	}
	cmd, err := host.NewCmd(opts.Kind, opts.AgentDir, slices.Concat(args, opts.Kind.Descriptor().HeadlessArgs, opts.Args)...)
	if err != nil {
		return nil, err
	}
	p := &process{kind: opts.Kind, cmd: cmd, responses: make(chan gjson.Result, 8), exited: make(chan struct{})}
	p.startup = &startup{process: p, packageDir: packageDir, invitation: invitation}
	stdout, stdoutEnd := io.Pipe()
	cmd.Dir, cmd.Env = opts.Dir, append(cmd.Env, "PI_VALET_CONNECT="+invitation)
	cmd.Stdout, cmd.Stderr = stdoutEnd, p
	// Ctrl-C must reach the command alone, which then stops the host in order.
	program.OwnGroup(cmd)
	// A server that a tool left running may hold the pipes open.
	cmd.WaitDelay = time.Second
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.startup.askIfReady()
	go p.read(stdout, opts.Declined)
	go func() {
		_ = cmd.Wait()
		stdoutEnd.Close()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) read(stdout io.Reader, declined func(title string)) {
	lines := bufio.NewReader(stdout)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		record := gjson.Parse(line)
		p.startup.observe(record)
		switch record.Get("type").Str {
		case "response":
			select {
			case p.responses <- record:
			default:
			}
		case "extension_ui_request":
			method, title := record.Get("method").Str, record.Get("title").Str
			if slices.Contains(needNoAnswer, method) {
				continue
			}
			p.write(map[string]any{"type": "extension_ui_response", "id": record.Get("id").Value(), "cancelled": true})
			title = cmp.Or(title, method)
			// Pi exits, without a word, if an extension waits for an answer while it starts.
			fmt.Fprintf(p, "An extension asked %q, which a headless host can only decline.\n", title)
			if declined != nil {
				declined(title)
			}
		}
	}
}

// write ignores a failure: the host has gone, and its exit follows.
func (p *process) write(record map[string]any) { _ = json.NewEncoder(p.stdin).Encode(record) }

// call returns the data of a command's response.
func (p *process) call(ctx context.Context, command string, limit time.Duration) (gjson.Result, error) {
	p.write(map[string]any{"type": command, "id": command})
	for timeout := time.After(limit); ; {
		select {
		case response := <-p.responses:
			if response.Get("id").Str == command {
				return response.Get("data"), p.startup.end()
			}
		case <-p.exited:
			return gjson.Result{}, p.failure()
		case <-ctx.Done():
			return gjson.Result{}, ctx.Err()
		case <-timeout:
			return gjson.Result{}, fmt.Errorf("%s does not answer%s", p.kind, p.lastWords())
		}
	}
}

// stop aborts first, which has the host store what it has and end its tools.
func (p *process) stop() {
	_, _ = p.call(context.Background(), "abort", exitTimeout)
	p.stdin.Close()
	if !within(exitTimeout, p.exited) {
		program.KillTree(p.cmd)
		<-p.exited
	}
}

// Write keeps the end of the host's error output.
func (p *process) Write(data []byte) (int, error) {
	for line := range strings.Lines(string(data)) {
		p.startup.told(line)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stderr = append(p.stderr, data...)
	p.stderr = p.stderr[max(0, len(p.stderr)-keptStderr):]
	return len(data), nil
}

func (p *process) errorOutput() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.stderr)
}

// lastWords is the end of the host's error output, to append to a message.
func (p *process) lastWords() string {
	words := strings.TrimSpace(redact.Secrets(text.Verbatim(p.errorOutput())))
	if words == "" {
		return ""
	}
	lines := slices.DeleteFunc(strings.Split(words, "\n"), stackFrame().MatchString)
	from := max(0, len(lines)-shownLines)
	if at := slices.IndexFunc(lines, loadFailure().MatchString); at >= 0 {
		lines, from = append(lines[at:at+1], lines[max(at+1, from):]...), 0
	}
	return ":\n" + strings.Join(lines[from:], "\n")
}

func (p *process) failure() error {
	if err := p.startup.end(); err != nil {
		return err
	}
	return fmt.Errorf("%s stopped (%s)%s", p.kind, p.cmd.ProcessState, p.lastWords())
}
