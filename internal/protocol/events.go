package protocol

import (
	"encoding/json"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Event is something that happened in the host.
//
//sumtype:decl
type Event interface{ event() }

// Events lists every event. On the wire each goes by its type's name.
var Events = []Event{
	Hello{}, Ping{}, Opening{}, Entries{}, Opened{}, Closed{}, Input{}, Started{}, Output{}, Settled{},
	GuardsChanged{}, SaveFailed{}, Compacted{}, WentOnElsewhere{}, MovedToCopy{}, FailedInWorker{}, Fault{}, Navigated{}, Renamed{}, ModelChanged{}, Command{},
	Completed{}, NameSet{}, Identified{}, UsageFetched{}, UsageSeen{}, Retried{}, Queued{}, ModelsDescribed{}, ModelSwitched{},
	Chosen{}, TerminalReturned{}, NotSwitched{}, PlansListed{}, PlanChecked{},
}

// Hello is the first event on a connection.
type Hello struct {
	Version string `json:"version"`
	Host    string `json:"host" ts:"'pi' | 'omp'"`
	// HostVersion is for messages only. It is empty if the host does not tell.
	HostVersion string `json:"hostVersion"`
	PID         int    `json:"pid"`
	AgentDir    string `json:"agentDir"`
	// Lock names the lock file that the host keeps open, if it could make one.
	Lock string `json:"lock,omitempty"`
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
	// File is the session's file, if it is stored.
	File string `json:"file,omitempty"`
	// Behind means that the file already holds work that the host has not loaded.
	Behind bool `json:"behind,omitempty"`
	// NewerWork means that the newest message that the host has loaded is not on the current branch.
	NewerWork bool `json:"newerWork,omitempty"`
	// CanSwitchModel means that the host can change models without changing the user's defaults.
	CanSwitchModel bool `json:"canSwitchModel"`
	// StartedByAgent means that a tool or a subagent package has started the session.
	StartedByAgent bool `json:"startedByAgent,omitempty"`
	// Parent is set in a subagent whose parent wants it to wait for its quota.
	Parent *Parent `json:"parent,omitempty"`
	// RequestOnly means that the extension sees no session, only one refused request of a subagent's.
	RequestOnly bool `json:"requestOnly,omitempty"`
	// Queued are the prompts that the session was saved with, or that are kept back now.
	Queued Queued `json:"queued"`
	// FollowUpKey names the host's key or command that queues a prompt. It is empty if a wait cannot keep one.
	FollowUpKey string `json:"followUpKey,omitempty"`
	// Missing are the calls that we rely on and this host lacks.
	Missing []Missing `json:"missing"`
	SessionName
	Using
	Guards Guards `json:"guards"`
	// Others are the commands of the other extensions.
	Others []OtherCommand `json:"others"`
}

// Parent is the session that started a subagent, and its host.
type Parent struct {
	SessionID string `json:"sessionId"`
	// Stored means that the session has a lease for as long as it is open.
	Stored bool   `json:"stored,omitempty"`
	PID    int    `json:"pid"`
	Lock   string `json:"lock,omitempty"`
}

// SessionName is a session's name as the host has it.
type SessionName struct {
	Name string `json:"name"`
	// HostAuto is set when the host itself regards the name as automatic.
	HostAuto bool `json:"hostAuto"`
}

// Guards are the tools and permissions that the agent has now.
type Guards struct {
	Tools        []string `json:"tools"`
	Trusted      *bool    `json:"trusted,omitempty"`
	ApprovalMode string   `json:"approvalMode,omitempty"`
	// Rules are OMP's answers for single tools and shell commands: allow, prompt or deny.
	Rules map[string]string `json:"rules,omitzero"`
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
	// Injected marks input from an extension, or queued behind a run.
	Injected bool `json:"injected"`
	// Queued marks input that joins the host's queue, or leaves it. It ends no wait.
	Queued bool `json:"queued,omitempty"`
}

// Started means that a run has begun.
type Started struct{}

// Output is the first output of a retried turn.
type Output struct{}

// Settled means that a run is over, and the host will not continue it by itself.
type Settled struct {
	// Headers are the rate-limit headers of the last refused request.
	Headers map[string]string `json:"headers"`
	// ResetsAt is the reset in that refusal's body, in epoch seconds.
	ResetsAt float64 `json:"resetsAt,omitempty"`
	// Stopped means that the user ended the run, even if its last message is a failure.
	Stopped bool `json:"stopped,omitempty"`
	// Chain lists the models that the host's own fallback has left because they failed, the user's first.
	Chain []FailedModel `json:"chain,omitempty"`
}

// GuardsChanged reports the guards when they are no longer those last reported. No host has an event for that, so the
// extension looks at a run's end, during a wait, and before a retry.
type GuardsChanged struct {
	Guards Guards `json:"guards"`
	// Cwd is the session's directory, which OMP's /move changes.
	Cwd  string `json:"cwd"`
	File string `json:"file,omitempty"`
}

// SaveFailed means that the host could not write a retried turn to the session's file. The extension stops the run.
type SaveFailed struct {
	Cause string `json:"cause"`
}

// String is safe to show.
func (f SaveFailed) String() string { return text.Cut(redact.Secrets(text.Line(f.Cause)), 200) }

// Compacted means that the conversation was summarised.
type Compacted struct{}

// WentOnElsewhere means that the session's file holds work that this host has not loaded. Writing to it would hide that work.
type WentOnElsewhere struct{}

// MovedToCopy means that the host goes on with the same session under a new id, because another process writes to its file.
type MovedToCopy struct {
	SessionID string `json:"sessionId"`
	File      string `json:"file"`
}

// FailedInWorker is the failure of a subagent that OMP ran in a worker thread, where it cannot wait.
type FailedInWorker struct{ FailedModel }

// Fault is an exception in the extension.
type Fault struct {
	// Where names the host's event or the engine's effect.
	Where   string `json:"where"`
	Message string `json:"message"`
	// Harmless means that the host had disposed of the session meanwhile.
	Harmless bool `json:"harmless,omitempty"`
}

// String is safe to show: an exception's message may quote a token.
func (f Fault) String() string {
	return text.Cut(redact.Secrets(text.Line(f.Where+": "+f.Message)), 300)
}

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

func (Hello) event()           {}
func (Ping) event()            {}
func (Opening) event()         {}
func (Entries) event()         {}
func (Opened) event()          {}
func (Closed) event()          {}
func (Input) event()           {}
func (Started) event()         {}
func (Output) event()          {}
func (Settled) event()         {}
func (GuardsChanged) event()   {}
func (SaveFailed) event()      {}
func (Compacted) event()       {}
func (WentOnElsewhere) event() {}
func (MovedToCopy) event()     {}
func (FailedInWorker) event()  {}
func (Fault) event()           {}
func (ModelsDescribed) event() {}
func (ModelSwitched) event()   {}
func (Navigated) event()       {}
func (Renamed) event()         {}
func (ModelChanged) event()    {}
func (Command) event()         {}
func (Completed) event()       {}
func (NameSet) event()         {}
func (Identified) event()      {}
func (UsageFetched) event()    {}
func (UsageSeen) event()       {}
func (Retried) event()         {}
