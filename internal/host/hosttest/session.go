package hosttest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Session is a session file in Pi's format, with one branch. Without a path nothing is stored.
type Session struct{ ID, Path, Cwd string }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// NewSession writes an empty session into an agent directory. It has a project directory of its own.
func NewSession(t testing.TB, agentDir string) Session {
	s := Session{ID: strings.ToLower(rand.Text()), Cwd: t.TempDir()}
	s.Path = filepath.Join(agentDir, "sessions", "--project--", s.ID+".jsonl")
	must(os.MkdirAll(filepath.Dir(s.Path), 0o700))
	s.write(map[string]any{"type": "session", "version": 3, "id": s.ID, "cwd": s.Cwd, "timestamp": time.Now().Add(-2 * time.Hour).UTC()})
	return s
}

// Stop adds a request that hit the limit a minute ago, and returns the wait that a host would save for it.
func (s Session) Stop() record.Wait {
	s.AddUser("Fix the login form")
	failure := s.add(map[string]any{"type": "message", "message": reply(Codex, "error", LimitError), "timestamp": time.Now().Add(-time.Minute).UTC()})
	return record.Wait{
		V: record.Version, SessionID: s.ID, FailureID: decoded[struct{ ID string }](failure).ID, Thinking: "high",
		Conditions: record.Conditions{Guards: &record.Guards{Provider: Codex.Provider, Model: Codex.ID, Tools: Tools()}},
	}
}

// Entries returns what follows the header.
func (s Session) Entries() (entries []json.RawMessage) {
	data, _ := os.ReadFile(s.Path)
	_, rest, _ := bytes.Cut(data, []byte("\n"))
	for line := range bytes.Lines(rest) {
		entries = append(entries, line)
	}
	return entries
}

// LastWait returns the last wait on record, or the zero value.
func (s Session) LastWait() (wait record.Wait) {
	for _, line := range s.Entries() {
		if entry := decoded[struct {
			CustomType string
			Data       json.RawMessage
		}](line); entry.CustomType == record.WaitType {
			wait = decoded[record.Wait](entry.Data)
		}
	}
	return wait
}

// AddUser adds a request.
func (s Session) AddUser(text string) json.RawMessage {
	return s.add(map[string]any{"type": "message", "message": map[string]any{"role": "user", "content": text}})
}

// AddReply adds an assistant message with a stop reason. For an error the text is its message.
func (s Session) AddReply(model protocol.Model, stop, text string) json.RawMessage {
	return s.add(map[string]any{"type": "message", "message": reply(model, stop, text)})
}

// AddRecord adds a custom entry.
func (s Session) AddRecord(customType string, data any) {
	s.add(map[string]any{"type": "custom", "customType": customType, "data": data})
}

func reply(model protocol.Model, stop, text string) map[string]any {
	message := map[string]any{"role": "assistant", "provider": model.Provider, "model": model.ID, "stopReason": stop}
	switch stop {
	case "error":
		message["content"], message["errorMessage"] = []any{}, text
	case "toolUse":
		message["content"] = []any{map[string]any{"type": "toolCall", "id": "call", "name": "bash"}}
	default:
		message["content"] = []any{map[string]any{"type": "text", "text": text}}
	}
	return message
}

func (s Session) add(entry map[string]any) json.RawMessage {
	entry["id"], entry["parentId"] = rand.Text()[:8], nil
	if entries := s.Entries(); len(entries) > 0 {
		entry["parentId"] = decoded[struct{ ID string }](entries[len(entries)-1]).ID
	}
	if entry["timestamp"] == nil {
		entry["timestamp"] = time.Now().UTC()
	}
	return s.write(entry)
}

func (s Session) write(entry map[string]any) json.RawMessage {
	line, err := json.Marshal(entry)
	must(err)
	if s.Path != "" {
		appendLine(s.Path, string(line))
	}
	return line
}

func appendLine(path, line string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(err)
	defer file.Close()
	_, err = file.WriteString(line + "\n")
	must(err)
}
