package fake

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"
)

// Reply is one scripted answer. Its methods return a changed copy.
type Reply struct {
	tool    string
	status  int // 0 drops the connection
	headers map[string]string
	body    string

	id          string // set on model output only
	output      *Message
	moreCalls   []Reply
	truncated   bool
	extraChunks int
	firstEvent  object // sent ahead of model output
	exhaustFor  time.Duration

	delay         time.Duration
	held, stalled *Gate
}

// Text is a model's plain answer.
func Text(text string) Reply {
	return Reply{status: http.StatusOK, output: &Message{Assistant, text}}
}

// Bash is a model's call of the bash tool.
func Bash(command string) Reply {
	return Reply{status: http.StatusOK, tool: "bash", output: &Message{ToolCall, encode(object{"command": command})}}
}

// Write is a model's call of the write tool.
func Write(path, content string) Reply {
	return Reply{status: http.StatusOK, tool: "write", output: &Message{ToolCall, encode(object{"path": path, "content": content})}}
}

// Call is a model's call of any tool.
func Call(tool string, arguments map[string]any) Reply {
	return Reply{status: http.StatusOK, tool: tool, output: &Message{ToolCall, encode(arguments)}}
}

// Together is several calls in one reply. Only Codex gives more than the first.
func Together(calls ...Reply) Reply {
	reply := calls[0]
	reply.moreCalls = calls[1:]
	return reply
}

// Exhaust refuses the request it answers, and leaves the quota used up for d from then.
func Exhaust(d time.Duration) Reply { return Reply{exhaustFor: d} }

// HTTP is a literal response. Over WebSocket it arrives as an error event.
func HTTP(status int, body string) Reply { return Reply{status: status, body: body} }

// Redirect sends the client to another URL.
func Redirect(location string) Reply {
	return HTTP(http.StatusFound, "").WithHeader("location", location)
}

// Drop closes the connection without an answer.
func Drop() Reply { return Reply{} }

// Hang sends nothing until the client gives up.
func Hang() Reply { return Drop().HeldBy(NewGate()) }

// WithHeader adds a response header.
func (r Reply) WithHeader(name, value string) Reply {
	headers := map[string]string{name: value}
	maps.Copy(headers, r.headers)
	r.headers = headers
	return r
}

// Truncated ends a Text reply as if it had run out of output tokens.
func (r Reply) Truncated() Reply { r.truncated = true; return r }

// Repeated streams a Text reply's text n times, each as a chunk of its own.
func (r Reply) Repeated(n int) Reply { r.extraChunks = n - 1; return r }

// After makes the reply slow.
func (r Reply) After(delay time.Duration) Reply { r.delay = delay; return r }

// HeldBy sends nothing until the gate opens.
func (r Reply) HeldBy(gate *Gate) Reply { r.held = gate; return r }

// StalledBy streams the model's output, but ends the message only when the gate opens.
func (r Reply) StalledBy(gate *Gate) Reply { r.stalled = gate; return r }

// ready waits until the reply is due, and reports whether there is one to send.
func (r Reply) ready(ctx context.Context) bool {
	select {
	case <-time.After(r.delay):
		return r.held.pass(ctx) && r.status != 0
	case <-ctx.Done():
		return false
	}
}

// Gate holds replies back until a test opens it.
type Gate struct {
	opened chan struct{}
	once   sync.Once
}

// NewGate returns a closed gate.
func NewGate() *Gate { return &Gate{opened: make(chan struct{})} }

// Open releases the replies that are held now, and all later ones.
func (g *Gate) Open() { g.once.Do(func() { close(g.opened) }) }

func (g *Gate) pass(ctx context.Context) bool {
	if g == nil {
		return true
	}
	select {
	case <-g.opened:
		return true
	case <-ctx.Done():
		return false
	}
}
