// Package hosttest is a scripted host for the tests that need no real one. It speaks the extension's side of the
// protocol, keeps a session file, and stands in for the provider too. How real hosts behave is tested in e2e.
package hosttest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// The models that the host has a login for. Only Codex has a usage check and can run out.
var (
	Codex = protocol.Model{Provider: "openai-codex", ID: "gpt"}
	Spare = protocol.Model{Provider: "spare", ID: "model"}
)

// The texts of the provider's replies.
const (
	LimitError = "You have hit your ChatGPT usage limit (plus plan)."
	Answer     = "The task is done."
)

// Turn is how a run goes.
type Turn string

// The ways in which a run can go.
const (
	// Answers hits the limit if the model is exhausted, and finishes the task if not.
	Answers     Turn = ""
	HitsLimit   Turn = "hits the limit"
	Fails       Turn = "fails"
	IsAborted   Turn = "is aborted"
	StopsAtTool Turn = "stops at a tool call"
	// KeepsRunning calls a tool, and does not settle.
	KeepsRunning Turn = "keeps running"
)

// Provider is the state of the pretend vendor.
type Provider struct {
	Account      string
	BlockedUntil time.Time
	// Retry is how a retried turn goes.
	Retry Turn
	// Title is the reply to a title request.
	Title string
}

// Host is the extension's end of one connection.
type Host struct {
	// Mutex guards the fields. The methods take it themselves.
	sync.Mutex
	Provider
	Session Session
	// Opened is what Open reports.
	Opened protocol.Opened
	// OtherPlans are listed beside Codex. The test answers their usage checks.
	OtherPlans []protocol.UsableModel

	note   func(line string)
	events chan []byte
	at     protocol.Place
}

// New returns a host with a terminal that writes its events to w, and passes a line on each effect and each run to note.
func New(w io.WriteCloser, note func(line string)) *Host {
	h := &Host{note: note, events: make(chan []byte, 256), Opened: protocol.Opened{
		Mode: protocol.TUI, CanSwitchModel: true, Using: protocol.Using{Model: Codex, Thinking: "high"}, Guards: protocol.Guards{Tools: Tools()},
	}}
	go func(events <-chan []byte) {
		defer w.Close()
		for line := range events {
			_, _ = w.Write(line)
		}
	}(h.events)
	return h
}

// Tools are those that the agent has.
func Tools() []string { return []string{"read", "bash"} }

// Post sends events.
func (h *Host) Post(events ...protocol.Event) {
	h.Lock()
	defer h.Unlock()
	h.post(events...)
}

func (h *Host) post(events ...protocol.Event) {
	for _, event := range events {
		h.at.Seq++
		line, _ := json.Marshal(map[string]any{"seq": h.at.Seq, "epoch": h.at.Epoch, "method": protocol.Method(event), "params": event})
		if h.events != nil {
			h.events <- append(line, '\n')
		}
	}
}

// HangUp ends the events.
func (h *Host) HangUp() {
	h.Lock()
	defer h.Unlock()
	if h.events != nil {
		close(h.events)
		h.events = nil
	}
}

// Open reports a session.
func (h *Host) Open(s Session) {
	h.Lock()
	defer h.Unlock()
	h.at.Epoch++
	h.Session = s
	entries := protocol.Entries{Lines: s.Entries(), Reset: true, Using: h.Opened.Using}
	h.Opened.SessionID, h.Opened.File, h.Opened.Cwd, h.Opened.Stored, h.Opened.HadHistory = s.ID, s.Path, s.Cwd, s.Path != "", len(entries.Lines) > 0
	h.post(protocol.Opening{}, entries, h.Opened)
}

// Prompt has the user send a message.
func (h *Host) Prompt(text string, turn Turn) {
	h.Lock()
	defer h.Unlock()
	h.post(protocol.Input{})
	h.report(h.Session.AddUser(text))
	h.run(turn)
}

// Settle ends a run that has kept running.
func (h *Host) Settle(turn Turn) {
	h.Lock()
	defer h.Unlock()
	h.finish(turn)
}

func (h *Host) report(entry json.RawMessage) {
	h.post(protocol.Entries{Lines: []json.RawMessage{entry}, Using: h.Opened.Using})
}

func (h *Host) run(turn Turn) {
	h.note("run on " + h.Opened.Model.String())
	h.post(protocol.Started{})
	h.finish(turn)
}

func (h *Host) finish(turn Turn) {
	switch model := h.Opened.Model; {
	case turn == HitsLimit, model == Codex && time.Now().Before(h.BlockedUntil):
		h.report(h.Session.AddReply(model, "error", LimitError))
	case turn == Fails:
		h.report(h.Session.AddReply(model, "error", "400 No such parameter"))
	case turn == IsAborted:
		h.report(h.Session.AddReply(model, "aborted", "I was about to"))
	default:
		h.post(protocol.Output{})
		h.report(h.Session.AddReply(model, map[bool]string{true: "stop", false: "toolUse"}[turn == Answers], Answer))
	}
	if turn != KeepsRunning {
		h.post(protocol.Settled{})
	}
}

// Serve performs the effects that come from r, until that ends.
func (h *Host) Serve(r io.Reader) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadBytes('\n')
		var frame struct {
			Method string
			Params json.RawMessage
		}
		if err != nil || json.Unmarshal(line, &frame) != nil {
			return
		}
		h.Lock()
		if frame.Method != "Ack" {
			h.note(frame.Method + " " + string(frame.Params))
		}
		h.perform(frame.Method, frame.Params)
		h.Unlock()
	}
}

func decoded[T any](params json.RawMessage) (effect T) {
	if err := json.Unmarshal(params, &effect); err != nil {
		panic(err)
	}
	return effect
}

func (h *Host) perform(method string, params json.RawMessage) {
	switch method {
	case "Append":
		entry := decoded[protocol.Append](params)
		h.Session.AddRecord(entry.CustomType, entry.Data)
	case "Identify":
		h.post(h.login(*cmp.Or(decoded[protocol.Identify](params).Model, &h.Opened.Model)))
	case "FetchUsage":
		h.post(protocol.UsageFetched{Model: Codex, Replies: []protocol.UsageReply{h.usage()}})
	case "DescribeModels":
		var answer protocol.ModelsDescribed
		for _, model := range decoded[protocol.DescribeModels](params).Models {
			if slices.Contains([]protocol.Model{Codex, Spare}, model) {
				answer.Models = append(answer.Models, protocol.UsableModel{Login: h.login(model), ContextWindow: 200_000})
			}
		}
		h.post(answer)
	case "ListPlans":
		h.post(protocol.PlansListed{Models: append([]protocol.UsableModel{{Login: h.login(Codex)}}, h.OtherPlans...)})
	case "SwitchModel":
		h.Opened.Using = decoded[protocol.SwitchModel](params).Using
		h.post(protocol.ModelSwitched{Using: h.Opened.Using})
	case "Retry":
		h.post(protocol.Retried{Result: protocol.Accepted})
		h.run(h.Retry)
	case "Complete":
		request := decoded[protocol.Complete](params)
		h.post(protocol.Completed{ID: request.ID, Model: request.Models[0], Text: h.Title})
	case "SetName":
		request := decoded[protocol.SetName](params)
		h.Opened.Name = request.Name
		h.Session.AddRecord(request.Record.CustomType, request.Record.Data)
		h.post(protocol.NameSet{ID: request.ID, Result: "set", SessionName: h.Opened.SessionName})
	}
}

// Login is the host's login for the selected model.
func (h *Host) Login() protocol.Identified {
	h.Lock()
	defer h.Unlock()
	return h.login(h.Opened.Model)
}

func (h *Host) login(model protocol.Model) protocol.Identified {
	login := protocol.Identified{Model: model, BaseURL: "https://spare.example", Host: "pi", Subscription: true, Account: h.Account + model.Provider}
	if model == Codex {
		login.BaseURL = "https://chatgpt.com/backend-api"
	}
	return login
}

func (h *Host) usage() protocol.UsageReply {
	percent, reset := 10, time.Now().Add(5*time.Hour)
	if time.Now().Before(h.BlockedUntil) {
		percent, reset = 100, h.BlockedUntil
	}
	const body = `{"rate_limit":{"primary_window":{"used_percent":%d,"limit_window_seconds":18000,"reset_at":%d}}}`
	return protocol.UsageReply{Status: 200, Body: fmt.Sprintf(body, percent, reset.Unix())}
}
