package fake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Kind says what a request was for.
type Kind string

// The kinds of request.
const (
	Turn         Kind = "turn"       // the agent's own request
	Title        Kind = "title"      // pi-valet's request for a name
	HostTitle    Kind = "host-title" // OMP's own titler
	HostLabel    Kind = "host-label" // what else a host asks on the side, such as a label for a subagent
	Compaction   Kind = "compaction" // a host's summary of a conversation or branch
	Recap        Kind = "recap"      // OMP's idle recap
	Usage        Kind = "usage"      // from the product, or from OMP itself
	ResetCredits Kind = "reset-credits"
	TokenRefresh Kind = "token-refresh" // a host renews its Claude login
	Upgrade      Kind = "upgrade"       // a Codex WebSocket handshake, accepted or not
	UnknownPath  Kind = "unknown-path"
	Refused      Kind = "refused" // for any other host
	Offline      Kind = "offline" // a connection attempt while offline
)

// Request is one recorded request.
type Request struct {
	Kind       Kind
	Time       time.Time
	Host, Path string
	Header     http.Header
	Body       string // decompressed
	WebSocket  bool
	Status     int // of the reply; 0 for a dropped connection

	// Model requests only. Where the wire carried a delta, these hold the whole.
	Model        string
	System       string
	HasTools     bool
	Conversation []Message // compare with slices.Equal
}

// Role says who a Message is from.
type Role string

// The roles of a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	Developer  Role = "developer" // instructions after the conversation began
	ToolCall   Role = "tool-call" // Text is the arguments, as JSON with sorted keys
	ToolResult Role = "tool-result"
)

// Message is one step of a conversation, in the same form for both providers.
type Message struct {
	Role Role
	Text string
}

// Texts returns the conversation's messages of one role.
func (r Request) Texts(role Role) []string {
	var texts []string
	for _, m := range r.Conversation {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// String is one line for a failure report.
func (r Request) String() string {
	var line strings.Builder
	fmt.Fprintf(&line, "%s %-10s %d %s%s", r.Time.Format("15:04:05.000"), r.Kind, r.Status, r.Host, r.Path)
	if r.WebSocket {
		line.WriteString(" (WebSocket)")
	}
	for _, m := range r.Conversation {
		fmt.Fprintf(&line, " %s:%.50q", m.Role, m.Text)
	}
	return line.String()
}

// purpose tells model requests apart by phrases of the hosts' own prompts.
func (r Request) purpose() Kind {
	systemHas := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(r.System, phrase) })
	}
	var last string
	if n := len(r.Conversation); n > 0 {
		last = r.Conversation[n-1].Text
	}
	switch {
	case !r.HasTools && systemHas("You name coding sessions"):
		return Title
	case strings.Contains(last, "<recap>"):
		return Recap
	case systemHas("You are a context summarization assistant", "Summarize user–AI coding-assistant conversations"),
		strings.Contains(last, "Write a handoff document for another instance"):
		return Compaction
	case r.HasTools, systemHas("a coding agent harness", "Oh My Pi coding harness"):
		return Turn
	case systemHas("<title>"):
		return HostTitle
	}
	return HostLabel
}

// completeThread reads a model request, on top of the earlier exchange that it continues, if any.
func (p *Provider) completeThread(r *Request) {
	body := gjson.Parse(r.Body)
	earlier := p.threads[cmp.Or(body.Get("previous_response_id").Str, body.Get("thread.previous_message_id").Str)]
	r.Model = body.Get("model").Str
	r.HasTools = earlier.HasTools || body.Get("tools.#").Int() > 0
	r.System = cmp.Or(textOf(body.Get("system")), body.Get("instructions").Str, earlier.System)
	r.Conversation = slices.Clone(earlier.Conversation)
	switch {
	case r.speaks(messagesAPI):
		r.readClaude(body)
	case r.speaks(chatAPI):
		r.readChat(body)
	default:
		r.readCodex(body)
	}
}

// extendThread gives model output an id, under which a later request can continue from it.
func (p *Provider) extendThread(r Request, reply *Reply) {
	if reply.output == nil {
		return
	}
	reply.id = fmt.Sprintf("fake%d", len(p.requests))
	r.Conversation = append(slices.Clone(r.Conversation), *reply.output)
	p.threads[reply.id] = r
}

func (r *Request) add(role Role, text string) {
	if role == "system" {
		role = Developer
	}
	if role == Developer && len(r.Conversation) == 0 {
		r.System = strings.TrimSpace(r.System + "\n" + text)
		return
	}
	r.Conversation = append(r.Conversation, Message{role, text})
}

// textOf joins the text of content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, text := range content.Get("#.text").Array() {
		parts = append(parts, text.Str)
	}
	return strings.Join(parts, "\n")
}

type object = map[string]any

// encode is for values made of JSON's own types, which cannot fail to marshal.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
