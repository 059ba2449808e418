package protocol

// The slash commands.
const (
	CommandRefresh    = "session-name-refresh"
	CommandLock       = "session-name-lock"
	CommandUnlock     = "session-name-unlock"
	CommandStatus     = "session-name-status"
	CommandUndo       = "session-name-undo"
	CommandAutoRename = "auto-rename"
	CommandRename     = "rename"
	CommandQuota      = "quota-resume"
	CommandValet      = "valet"
)

// CommandSpec describes a slash command. Hosts need the list before the engine starts, so it is generated into the extension.
type CommandSpec struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Completions []Completion `json:"completions,omitempty"`
	// PiOnly marks a name that OMP has a command of its own for.
	PiOnly bool `json:"piOnly,omitempty"`
}

// Completion is an argument that a command offers.
type Completion struct {
	Value       string `json:"value"`
	Description string `json:"description"`
}

const renameDescription = "Name the session anew from the conversation, with an optional hint"

// Commands lists every slash command.
var Commands = []CommandSpec{
	// With completions, Enter after "/valet " would take the first of them, and not open the menu.
	{Name: CommandValet, Description: "The name, the wait, the usage and what to do now. Also: find [WORDS], ask QUESTION"},
	{Name: CommandRefresh, Description: "Bring the session's name up to date, unless it is locked"},
	{Name: CommandLock, Description: "Keep the session's name as it is"},
	{Name: CommandUnlock, Description: "Hand the session's name back to automatic naming"},
	{Name: CommandStatus, Description: "Show who owns the session's name, its history and the next check"},
	{Name: CommandUndo, Description: "Restore the previous name and lock it"},
	{Name: CommandAutoRename, Description: renameDescription},
	{Name: CommandRename, Description: renameDescription, PiOnly: true},
	{Name: CommandQuota, Description: "Control the wait for a subscription's quota", Completions: []Completion{
		{"status", "Show the wait, the usage and the last check"},
		{"check", "Check usage now, and resume if the quota is back"},
		{"now", "Retry the last failed turn at once, on the selected model"},
		{"cancel", "End this wait"},
		{"background", "Finish this turn in the background if the session is closed"},
		{"interval", "Set the minutes between checks: 0.25 to 60, or 0 for none"},
		{"on", "Resume after quota failures"},
		{"off", "Stop resuming, in every session"},
	}},
}

// WaitFlag makes a host in print mode wait for the quota in place of failing.
const WaitFlag = "wait-for-quota"

// StarterVariable tells a shell command that a host runs whose it is: "agent" or "person".
const StarterVariable = "PI_VALET_STARTED_BY"

// SessionVariable tells a shell command of OMP's which session runs it. Pi has PI_SESSION_ID for that.
const SessionVariable = "PI_VALET_SESSION"
