package protocol

// Effect is something for the host to do.
type Effect interface{ effect() }

// Effects lists every effect. On the wire each goes by its type's name.
var Effects = []Effect{
	Welcome{}, Ack{}, Notify{}, Footer{}, Append{}, Complete{}, Cancel{}, SetName{}, HostTitler{},
	Identify{}, FetchUsage{}, Retry{}, Hold{}, Reload{},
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
	Level string `json:"level" ts:"'info' | 'warning'"`
}

// Info is a Notify for news.
func Info(text string) Notify { return Notify{Text: text, Level: "info"} }

// Warning is a Notify for what the user should not miss. In Pi the next Info replaces an Info.
func Warning(text string) Notify { return Notify{Text: text, Level: "warning"} }

// Footer sets the footer's status. Empty text clears it.
type Footer struct {
	Text string `json:"text"`
	// Brief is the status without its countdown, for a sidebar.
	Brief string `json:"brief,omitempty"`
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

// Identify asks which login the selected model uses.
type Identify struct{}

// FetchUsage asks for a GET with the selected model's token. The host refuses any origin but that model's.
type FetchUsage struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// AccountHeader, if any, names the header that carries the account id.
	AccountHeader string `json:"accountHeader,omitempty"`
	// Keep lists the top-level keys of the reply to pass on.
	Keep []string `json:"keep"`
}

// Retry runs the failed turn again, with no message added.
type Retry struct {
	FailureID string `json:"failureId"`
	// Model must still be selected. Without one, any will do.
	Model *Model `json:"model,omitempty"`
}

// Hold keeps input back, showing Text instead, until the session has been reloaded.
type Hold struct {
	Text string `json:"text"`
}

// Reload reads the session again from its file.
type Reload struct {
	// Notice is shown once that is done.
	Notice string `json:"notice"`
}

func (Welcome) effect()    {}
func (Ack) effect()        {}
func (Notify) effect()     {}
func (Footer) effect()     {}
func (Append) effect()     {}
func (Complete) effect()   {}
func (Cancel) effect()     {}
func (SetName) effect()    {}
func (HostTitler) effect() {}
func (Identify) effect()   {}
func (FetchUsage) effect() {}
func (Retry) effect()      {}
func (Hold) effect()       {}
func (Reload) effect()     {}
