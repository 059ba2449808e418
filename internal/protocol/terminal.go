package protocol

// Choose shows the host's own list, in place of any that is still open. With no options it only closes that one.
type Choose struct {
	ID      int      `json:"id"`
	Title   string   `json:"title"`
	Options []string `json:"options,omitempty"`
	// IfTyping, if set, is shown instead if the user has begun to type, as the list would take their keys.
	IfTyping string `json:"ifTyping,omitempty"`
}

// Chosen answers Choose. Index is -1 if the user has left the list.
type Chosen struct {
	ID    int `json:"id"`
	Index int `json:"index"`
}

// LendTerminal has the host give its terminal to a program, while the agent works on.
type LendTerminal struct {
	Command []string `json:"command"`
}

// TerminalReturned answers LendTerminal.
type TerminalReturned struct {
	// Lent is false if the host has no way to do that.
	Lent bool `json:"lent"`
	// Stderr is what the program wrote there, or why it did not start.
	Stderr string `json:"stderr"`
	Failed bool   `json:"failed,omitempty"`
}

// PickCommand is the hidden command that runs the picker for a host. Its standard error is a Picked.
const PickCommand = "pick"

// Picked is the user's choice in that picker. It has no Path if they made none.
type Picked struct {
	// Argument is what a command must be given to mean the session.
	Path, Argument string
	// Mention means that it is to be named in the editor, and not opened.
	Mention bool
	// None means that there was no session to choose from.
	None bool
}

// SwitchSession opens another of the host's own sessions in place of this one.
type SwitchSession struct {
	Path string `json:"path"`
	// ResumeID is set if the session is in another directory, and the host's /resume finds it by this.
	ResumeID string `json:"resumeId,omitempty"`
	// MayAbort means that the user has agreed to end the run in progress.
	MayAbort bool `json:"mayAbort,omitempty"`
}

// NotSwitched answers a SwitchSession that has left the session open.
type NotSwitched struct {
	// Busy means that it would have ended a run, a command or a job.
	Busy bool `json:"busy,omitempty"`
}

// Paste adds text to the draft in the editor.
type Paste struct {
	Text string `json:"text"`
}

// SendPrompt sends a message as the user's, after the run in progress if there is one.
type SendPrompt struct {
	Text string `json:"text"`
}

func (Choose) effect()          {}
func (LendTerminal) effect()    {}
func (SwitchSession) effect()   {}
func (Paste) effect()           {}
func (SendPrompt) effect()      {}
func (Chosen) event()           {}
func (TerminalReturned) event() {}
func (NotSwitched) event()      {}
