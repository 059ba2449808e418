package protocol

import (
	"encoding/json"
	"time"
)

// Event is something that happened in the host.
type Event interface{ event() }

// Events lists every event. On the wire each goes by its type's name.
var Events = []Event{
	Hello{}, Ping{}, Opening{}, Entries{}, Opened{}, Closed{}, Input{}, Started{}, Output{}, Settled{},
	Compacted{}, Obstructed{}, Navigated{}, Renamed{}, ModelChanged{}, Command{},
	Completed{}, NameSet{}, Identified{}, UsageFetched{}, Retried{},
}

// Hello is the first event on a connection.
type Hello struct {
	Version  string `json:"version"`
	Host     string `json:"host" ts:"'pi' | 'omp'"`
	PID      int    `json:"pid"`
	AgentDir string `json:"agentDir"`
	// StartedAt is when the host's process began.
	StartedAt time.Time `json:"startedAt"`
	// Args is the host's command line without the value of --api-key, and LaunchDir is where it was typed.
	Args      []string `json:"args"`
	LaunchDir string   `json:"launchDir"`
	// Secret proves that the host is the one that a pi-valet command started.
	Secret string `json:"secret,omitempty"`
}

// Ping asks for nothing but its acknowledgement.
type Ping struct{}

// Opening starts the report of a session: Entries follow, then Opened.
type Opening struct{}

// Entries are session entries in the file's shape, without tool arguments, tool results, thinking or images.
type Entries struct {
	Lines []json.RawMessage `json:"lines"`
	// Reset means that the branch starts again with these lines.
	Reset bool `json:"reset,omitempty"`
	// Replay marks lines that are not new, but belong to a branch that was moved to.
	Replay bool `json:"replay,omitempty"`
	Using
}

// Using is what the session would send its next request with.
type Using struct {
	Model    Model  `json:"model"`
	Thinking string `json:"thinking"`
}

// Model names a model. It is zero when none is selected.
type Model struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`
}

func (m Model) String() string { return m.Provider + "/" + m.ID }

// Mode is how the host is run.
type Mode string

// The modes in which somebody is there to see a notice. The others are print and json.
const (
	TUI Mode = "tui"
	RPC Mode = "rpc"
)

// HasUI reports whether the host stays open and shows notices.
func (m Mode) HasUI() bool { return m == TUI || m == RPC }

// Opened completes the report of a session.
type Opened struct {
	SessionID string    `json:"sessionId"`
	Cwd       string    `json:"cwd"`
	CreatedAt time.Time `json:"createdAt"`
	Mode      Mode      `json:"mode"`
	// Stored is false under --no-session. The file need not exist yet.
	Stored bool `json:"stored"`
	Forked bool `json:"forked"`
	// HadHistory is whether the session held a user message when the host loaded it.
	HadHistory bool `json:"hadHistory"`
	// Restarted means that an earlier engine served this session and was lost.
	Restarted bool `json:"restarted"`
	Busy      bool `json:"busy"`
	CanRetry  bool `json:"canRetry"`
	SessionName
	Using
	Guards Guards `json:"guards"`
	// Others are the commands of the other extensions.
	Others []OtherCommand `json:"others"`
}

// SessionName is a session's name as the host has it.
type SessionName struct {
	Name string `json:"name"`
	// HostAuto is set when the host itself regards the name as automatic.
	HostAuto bool `json:"hostAuto"`
}

// Guards are the limits that the host puts on the agent now.
type Guards struct {
	Tools        []string `json:"tools"`
	Trusted      *bool    `json:"trusted,omitempty"`
	ApprovalMode string   `json:"approvalMode,omitempty"`
	// Planning is OMP's plan mode, in which the agent may not change the project.
	Planning bool `json:"planning,omitempty"`
	// Extensions are the paths of those loaded, on a host that goes on without one that fails.
	Extensions []string `json:"extensions,omitempty"`
}

// OtherCommand is a slash command, and the file of the extension that registered it.
type OtherCommand struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// Closed means that the session was left, or its extensions are being reloaded.
type Closed struct{}

// Input is a prompt on its way to the agent, before skills and templates are expanded.
type Input struct {
	// Slash is the text if it starts with a slash, and so may name a template.
	Slash string `json:"slash,omitempty"`
	// Aside marks input from an extension, or queued behind a run.
	Aside bool `json:"aside"`
}

// Started means that a run has begun.
type Started struct{}

// Output is the first output of a retried turn.
type Output struct{}

// Settled means that a run is over, and the host will not continue it by itself.
type Settled struct {
	Guards Guards `json:"guards"`
	// Headers are the rate-limit headers of the last refused request.
	Headers map[string]string `json:"headers"`
	// ResetsAt is the reset in that refusal's body, in epoch seconds.
	ResetsAt float64 `json:"resetsAt,omitempty"`
	// Stopped means that the user ended the run, even if its last message is a failure.
	Stopped bool `json:"stopped,omitempty"`
}

// Compacted means that the conversation was summarised.
type Compacted struct{}

// Obstructed means that something now follows the last turn which keeps this host from retrying it.
type Obstructed struct{}

// Navigated means that the user moved in the session's tree. Entries with the new branch follow.
type Navigated struct{}

// Renamed means that someone else set the session's name.
type Renamed struct{ SessionName }

// ModelChanged means that another model was selected.
type ModelChanged struct{ Using }

// Command is one of Commands, as the user typed it.
type Command struct {
	Name string `json:"name"`
	Args string `json:"args"`
	Using
}

// Completed answers Complete.
type Completed struct {
	ID int `json:"id"`
	// Model is the one that was asked.
	Model     Model  `json:"model"`
	Text      string `json:"text"`
	Truncated bool   `json:"truncated"`
	Error     string `json:"error,omitempty"`
}

// NameSet answers SetName with the name that the session has afterwards.
type NameSet struct {
	ID int `json:"id"`
	// Result is stale when an event that the engine had not seen came first, and taken when the name was not the expected one.
	Result string `json:"result" ts:"'set' | 'stale' | 'taken'"`
	SessionName
}

// Identified answers Identify.
type Identified struct {
	Model        Model  `json:"model"`
	BaseURL      string `json:"baseUrl"`
	Subscription bool   `json:"subscription"`
	// Account is a hash that stands for the login, or for all of them if the host rotates among several.
	Account string `json:"account"`
	// ContextTokens is the host's estimate of the context's size, or 0.
	ContextTokens float64 `json:"contextTokens"`
	// Failed means that the host could not produce a fresh token.
	Failed bool `json:"failed"`
}

// UsageFetched answers FetchUsage.
type UsageFetched struct {
	// Replies has one for each login.
	Replies []UsageReply `json:"replies"`
}

// UsageReply is a usage endpoint's answer. Status is 0 if none came.
type UsageReply struct {
	Status int `json:"status"`
	// Body is the JSON that was asked for, without anything personal. It is empty if the reply was not JSON.
	Body     string `json:"body"`
	TimedOut bool   `json:"timedOut,omitempty"`
}

// RetryResult is what the host made of a Retry.
type RetryResult string

// The results of a Retry.
const (
	Accepted RetryResult = "accepted"
	// Busy asks for another try later.
	Busy RetryResult = "busy"
	// Stale means that an event that the engine had not seen came first.
	Stale RetryResult = "stale"
	// Moved means that the model or the last turn is no longer the expected one.
	Moved RetryResult = "moved"
	// Refused means that an idle host will not retry this turn.
	Refused RetryResult = "refused"
)

// Retried answers Retry.
type Retried struct {
	Result RetryResult `json:"result" ts:"'accepted' | 'busy' | 'stale' | 'moved' | 'refused'"`
}

func (Hello) event()        {}
func (Ping) event()         {}
func (Opening) event()      {}
func (Entries) event()      {}
func (Opened) event()       {}
func (Closed) event()       {}
func (Input) event()        {}
func (Started) event()      {}
func (Output) event()       {}
func (Settled) event()      {}
func (Compacted) event()    {}
func (Obstructed) event()   {}
func (Navigated) event()    {}
func (Renamed) event()      {}
func (ModelChanged) event() {}
func (Command) event()      {}
func (Completed) event()    {}
func (NameSet) event()      {}
func (Identified) event()   {}
func (UsageFetched) event() {}
func (Retried) event()      {}
