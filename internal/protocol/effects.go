package protocol

// Effect is something for the host to do.
//
//sumtype:decl
type Effect interface{ effect() }

// Effects lists every effect. On the wire each goes by its type's name.
var Effects = []Effect{
	Welcome{}, Ack{}, Notify{}, Footer{}, Append{}, Complete{}, Cancel{}, SetName{}, HostTitler{},
	Identify{}, FetchUsage{}, Retry{}, BlockInput{}, Reload{}, ShowNewestWork{}, KeepOpen{}, Alert{}, ExitNotice{},
	DescribeModels{}, SwitchModel{}, ReturnToModel{}, SetQueue{}, SaveQueue{}, WatchFile{},
	Choose{}, LendTerminal{}, SwitchSession{}, Paste{}, SendPrompt{}, ListPlans{}, CheckPlan{},
}

// Welcome answers Hello.
type Welcome struct {
	Version string `json:"version"`
}

// Ack says that an event has been handled, and all its effects sent.
type Ack struct{}

// Notify shows the user a message, which the model never sees. Without a UI it goes to stderr.
type Notify struct {
	Text  string `json:"text"`
	Level string `json:"level" ts:"'info' | 'warning' | 'error'"`
	// Code names what the text says. It is for the log, which takes no text.
	Code string `json:"code,omitempty"`
}

// Info is for what the user may miss: in Pi the next Info replaces it.
func Info(text string) Notify { return Notify{Text: text, Level: "info"} }

// Warning stays on the screen.
func Warning(text string) Notify { return Notify{Text: text, Level: "warning"} }

// Error is for a mistake in a command.
func Error(text string) Notify { return Notify{Text: text, Level: "error"} }

// Footer sets the footer's status. Empty text clears it.
type Footer struct {
	// Key tells one of our statuses from the others. The wait's has none.
	Key  string `json:"key,omitempty"`
	Text string `json:"text"`
	// Waiting means that a turn is waiting. The extension then looks now and then for the changes that no event reports.
	Waiting bool `json:"waiting,omitempty"`
}

// Append stores a custom entry in the session.
type Append struct {
	CustomType string `json:"customType"`
	Data       any    `json:"data"`
}

// Complete asks a model a question outside the conversation: no tools, no prompt cache, no session id.
type Complete struct {
	ID int `json:"id"`
	// Models are in order of preference. The first that the host can use is asked.
	Models    []Model `json:"models"`
	Thinking  string  `json:"thinking"`
	System    string  `json:"system"`
	User      string  `json:"user"`
	MaxTokens int     `json:"maxTokens"`
}

// Cancel abandons a Complete.
type Cancel struct {
	ID int `json:"id"`
}

// SetName names the session and stores the entry that records it, unless the name is no longer Expect.
type SetName struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	Expect string `json:"expect"`
	Record Append `json:"record"`
}

// HostTitler lets the host's own titler run, or stops it.
type HostTitler struct {
	On bool `json:"on"`
}

// Retry runs the failed turn again, with no message added.
type Retry struct {
	FailureID string `json:"failureId"`
	// NextPrompt starts the next queued prompt instead. FailureID is then the reply that has finished the last turn.
	NextPrompt bool `json:"nextPrompt,omitempty"`
	// Model must still be selected. Without one, any will do.
	Model *Model `json:"model,omitempty"`
}

// BlockInput keeps input back and shows Text instead, until the session is reloaded or an empty Text ends that.
type BlockInput struct {
	Text string `json:"text"`
}

// Reload reads the session again from its file.
type Reload struct {
	// Notice is shown once that is done.
	Notice string `json:"notice"`
}

// ShowNewestWork moves to the branch with the session's newest message, and then shows Notice.
type ShowNewestWork struct {
	Notice string `json:"notice"`
}

// KeepOpen keeps a run that has no UI from returning to its caller, so that its turn can still be retried.
type KeepOpen struct {
	On bool `json:"on"`
	// Failed means that a turn was left unfinished, so the host must not exit with 0.
	Failed bool `json:"failed,omitempty"`
}

// Alert calls for the attention of a user who is looking elsewhere.
type Alert struct {
	Text string `json:"text"`
	// Sequence is what to write to the terminal for that.
	Sequence string `json:"sequence"`
	// Code is as in Notify.
	Code string `json:"code,omitempty"`
}

// ExitNotice is what to print if the host quits. Empty text withdraws it.
type ExitNotice struct {
	Text string `json:"text"`
	// Failed means that a script would leave work unfinished, so the host must not exit with 0.
	Failed bool `json:"failed,omitempty"`
}

// WatchFile has the host send a Ping whenever the file comes, changes or goes. It replaces the one before.
type WatchFile struct {
	Path string `json:"path"`
}

func (WatchFile) effect()      {}
func (Welcome) effect()        {}
func (Ack) effect()            {}
func (Notify) effect()         {}
func (Footer) effect()         {}
func (Append) effect()         {}
func (Complete) effect()       {}
func (Cancel) effect()         {}
func (SetName) effect()        {}
func (HostTitler) effect()     {}
func (Identify) effect()       {}
func (FetchUsage) effect()     {}
func (Retry) effect()          {}
func (BlockInput) effect()     {}
func (ShowNewestWork) effect() {}
func (KeepOpen) effect()       {}
func (Alert) effect()          {}
func (ExitNotice) effect()     {}
func (DescribeModels) effect() {}
func (SwitchModel) effect()    {}
func (ReturnToModel) effect()  {}
func (Reload) effect()         {}
