package harness

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Session is a host in RPC mode.
type Session struct {
	*Process
	host    Host
	stdin   io.WriteCloser
	options []Option
	calls   int
	records []gjson.Result
	parsed  int          // bytes of stdout that are in records
	awaited map[int]bool // records that a wait has returned already
}

// Notice is a notification shown to the user. Level is info, warning or error.
type Notice struct{ Level, Text string }

// Fields are the parameters of an RPC command.
type Fields = map[string]any

// Start starts the host in RPC mode, and returns once it answers.
func (w *World) Start(options ...Option) *Session {
	w.t.Helper()
	defer awaitTurnToStart()()
	cmd := w.HostCommand(slices.Concat(options, []Option{Args("--mode", "rpc")})...)
	stdin, err := cmd.StdinPipe()
	w.must(err)
	s := &Session{Process: w.Spawn(cmd), host: w.Host, stdin: stdin, options: options, awaited: map[int]bool{}}
	s.describe = s.story
	s.State()
	return s
}

// Close ends the host in the orderly way, by closing its input.
func (s *Session) Close() Result {
	s.w.t.Helper()
	s.noteOffspring()
	s.stdin.Close()
	return s.Wait()
}

// Reopen closes the host, and opens its session in a new one with the same options and these.
func (s *Session) Reopen(options ...Option) *Session {
	s.w.t.Helper()
	file := s.File()
	s.Close()
	return s.w.Start(slices.Concat(s.options, options, []Option{Open(file)})...)
}

// Send writes a command without waiting, and returns its id.
func (s *Session) Send(command string, fields Fields) string {
	s.w.t.Helper()
	s.calls++
	record := Fields{"type": command, "id": strconv.Itoa(s.calls)}
	maps.Copy(record, fields)
	_, err := fmt.Fprintln(s.stdin, s.w.encode(record))
	s.w.must(err)
	return fmt.Sprint(record["id"])
}

// Call runs a command that must succeed, and returns its data.
func (s *Session) Call(command string, fields Fields) gjson.Result {
	s.w.t.Helper()
	id := s.Send(command, fields)
	response := s.AwaitRecord("the response to "+command, func(r gjson.Result) bool {
		return r.Get("type").Str == "response" && r.Get("id").Str == id
	})
	if !response.Get("success").Bool() {
		s.w.t.Fatalf("%s failed: %s", command, response.Get("error"))
	}
	return response.Get("data")
}

// Prompt submits a message or a slash command, and returns once the host has taken it.
func (s *Session) Prompt(text string) {
	s.w.t.Helper()
	s.Call("prompt", Fields{"message": text})
}

// Ask submits a message, and waits for the end of the run that it starts.
func (s *Session) Ask(text string) {
	s.w.t.Helper()
	s.passRunsBefore(len(s.Records()))
	s.Prompt(text)
	s.AwaitSettled()
}

// Records returns all that the host has written: responses, events and UI requests.
func (s *Session) Records() []gjson.Result {
	for line := range strings.Lines(s.Stdout()[s.parsed:]) {
		if strings.HasSuffix(line, "\n") {
			s.parsed += len(line)
			s.records = append(s.records, gjson.Parse(line))
		}
	}
	return s.records
}

// AwaitRecord returns the first matching record that no earlier wait has returned.
func (s *Session) AwaitRecord(what string, matches func(gjson.Result) bool) gjson.Result {
	s.w.t.Helper()
	index := s.awaitIndex(what, matches)
	return s.records[index]
}

func (s *Session) awaitIndex(what string, matches func(gjson.Result) bool) int {
	s.w.t.Helper()
	next := 0
	s.Await(what, func() bool {
		for records := s.Records(); next < len(records); next++ {
			if !s.awaited[next] && matches(records[next]) {
				return true
			}
		}
		return false
	})
	s.awaited[next] = true
	return next
}

// passRunsBefore keeps AwaitSettled from returning for a run that ended before the given record.
func (s *Session) passRunsBefore(index int) {
	for i, r := range s.records[:index] {
		s.awaited[i] = s.awaited[i] || s.endsRun(r)
	}
}

func (s *Session) endsRun(r gjson.Result) bool {
	if s.host.IsOMP() {
		return r.Get("type").Str == "agent_end" && r.Get("isTerminal").Type != gjson.False
	}
	return r.Get("type").Str == "agent_settled"
}

// AwaitSettled waits for the end of one more run, the host's own retries included.
func (s *Session) AwaitSettled() {
	s.w.t.Helper()
	s.AwaitRecord("the end of a run", s.endsRun)
	if s.host.IsOMP() {
		// OMP announces the end a moment before it takes prompts again.
		s.Await("OMP to be idle", func() bool { return !s.State().Get("isStreaming").Bool() })
	}
}

// AwaitReply waits for one more assistant message that contains text, and for the end of its run.
func (s *Session) AwaitReply(text string) {
	s.w.t.Helper()
	reply := s.awaitIndex(fmt.Sprintf("a reply with %q", text), func(r gjson.Result) bool {
		return r.Get("type").Str == "message_end" && r.Get("message.role").Str == "assistant" &&
			strings.Contains(r.Get(`message.content.#(type=="text").text`).Str, text)
	})
	s.passRunsBefore(reply)
	s.AwaitSettled()
}

func noticeIn(r gjson.Result) (Notice, bool) {
	notice := Notice{Level: r.Get("notifyType").Str, Text: r.Get("message").Str}
	if notice.Level == "" {
		notice.Level = "info"
	}
	return notice, r.Get("type").Str == "extension_ui_request" && r.Get("method").Str == "notify"
}

// Notices returns the extensions' notices so far that contain text; "" gives them all.
func (s *Session) Notices(text string) []Notice {
	var notices []Notice
	for _, r := range s.Records() {
		if notice, ok := noticeIn(r); ok && strings.Contains(notice.Text, text) {
			notices = append(notices, notice)
		}
	}
	return notices
}

// AwaitNotice waits for one more notice that contains text.
func (s *Session) AwaitNotice(text string) Notice {
	s.w.t.Helper()
	notice, _ := noticeIn(s.AwaitRecord(fmt.Sprintf("a notice with %q", text), func(r gjson.Result) bool {
		notice, ok := noticeIn(r)
		return ok && strings.Contains(notice.Text, text)
	}))
	return notice
}

func setsStatus(r gjson.Result) bool { return r.Get("method").Str == "setStatus" }

// Footer returns the extensions' current statuses, one to a line.
func (s *Session) Footer() string {
	statuses := map[string]string{}
	for _, r := range s.Records() {
		if setsStatus(r) {
			statuses[r.Get("statusKey").Str] = r.Get("statusText").Str
		}
	}
	return strings.TrimSpace(strings.Join(slices.Sorted(maps.Values(statuses)), "\n"))
}

// AwaitStatus waits for one more footer status that contains text, even if it has gone again.
func (s *Session) AwaitStatus(text string) string {
	s.w.t.Helper()
	return s.AwaitRecord(fmt.Sprintf("a status with %q", text), func(r gjson.Result) bool {
		return setsStatus(r) && strings.Contains(r.Get("statusText").Str, text)
	}).Get("statusText").Str
}

// State returns the host's get_state data.
func (s *Session) State() gjson.Result {
	s.w.t.Helper()
	return s.Call("get_state", nil)
}

// Name returns the session's name, or "".
func (s *Session) Name() string {
	s.w.t.Helper()
	return s.State().Get("sessionName").Str
}

// AwaitName waits until the session has a name that contains text, and returns it.
func (s *Session) AwaitName(text string) string {
	s.w.t.Helper()
	var name string
	s.Await(fmt.Sprintf("a name with %q", text), func() bool {
		name = s.Name()
		return name != "" && strings.Contains(name, text)
	})
	return name
}

// File returns the current session's file. Ask for it while the host is running.
func (s *Session) File() SessionFile {
	s.w.t.Helper()
	return s.w.SessionFile(s.State().Get("sessionFile").Str)
}

// story is the RPC log without its chatter.
func (s *Session) story() string {
	var story strings.Builder
	for _, r := range s.Records() {
		switch kind := r.Get("type").Str; {
		case r.Get("command").Str == "get_state", strings.HasSuffix(kind, "_update"),
			kind == "message_start", kind == "turn_start", kind == "turn_end":
		case kind == "message_end":
			fmt.Fprintln(&story, kind, r.Get("message.{role,customType,stopReason,errorMessage,content}").Raw)
		case kind == "agent_end":
			fmt.Fprintln(&story, r.Get("{type,willRetry,isTerminal}").Raw)
		default:
			fmt.Fprintln(&story, strings.TrimSpace(r.Raw))
		}
	}
	return story.String()
}
