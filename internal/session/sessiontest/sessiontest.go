// Package sessiontest writes session files for tests.
package sessiontest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

const (
	PiStore  = ".pi/agent/sessions/--w--/"
	OMPStore = ".omp/agent/sessions/-w/"
)

var LongAgo = time.Date(2026, time.March, 4, 5, 6, 7, 0, time.UTC)

type Failer interface {
	Helper()
	Fatal(...any)
}

func Must(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NewHome moves the test into an empty home directory, and hides the variables that point to other stores.
func NewHome(t *testing.T) { t.Chdir(usertest.NewHome(t)) }

// Write puts a file in the home directory. Its modification time is always the same.
func Write(t Failer, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	Must(t, os.Chtimes(path, LongAgo, LongAgo))
}

func Content(t Failer, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return string(data)
}

func Header(id string) string {
	return `{"type":"session","version":3,"id":"` + id + `","timestamp":"2026-03-04T05:00:00Z","cwd":"/w"}` + "\n"
}

func Slot(title string) string {
	return fmt.Sprintf(`%-253s"}`+"\n", `{"type":"title","v":1,"title":"`+title+`","updatedAt":"2026-03-04T05:00:00.000Z","pad":"`)
}

// Entry has the id n, under the entry with the id parent; 0 is the root.
func Entry(n, parent int, fields string) string {
	parentID := "null"
	if parent > 0 {
		parentID = fmt.Sprintf(`"%d"`, parent)
	}
	return fmt.Sprintf(`{"id":"%d","parentId":%s,"timestamp":"2026-03-04T05:06:07Z",%s}`+"\n", n, parentID, fields)
}

func File(id string, entries ...string) string {
	lines := []string{Header(id)}
	for i, fields := range entries {
		lines = append(lines, Entry(i+1, i, fields))
	}
	return strings.Join(lines, "")
}

func Quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func User(text string) string {
	return `"type":"message","message":{"role":"user","content":` + Quoted(text) + `}`
}

func Reply(text string) string {
	return `"type":"message","message":{"role":"assistant","stopReason":"stop","content":[{"type":"text","text":` + Quoted(text) + `}]}`
}

func FailedReply(text string) string {
	return `"type":"message","message":{"role":"assistant","provider":"openai-codex","content":[],"stopReason":"error","errorMessage":` + Quoted(text) + `}`
}

func Named(name string) string { return `"type":"session_info","name":` + Quoted(name) }

// Unexpected fails the test on any warning.
func Unexpected(t *testing.T) func(error) { return func(err error) { t.Error(err) } }

// Call is a reply that calls a tool, with the members of its arguments.
func Call(tool, arguments string) string {
	return `"type":"message","message":{"role":"assistant","stopReason":"toolUse","content":[{"type":"toolCall","arguments":{` + arguments + `},"name":"` + tool + `"}]}`
}

// Result is what a tool printed.
func Result(output string, failed bool) string {
	return fmt.Sprintf(`"type":"message","message":{"role":"toolResult","content":[{"type":"text","text":%s}],"isError":%t}`, Quoted(output), failed)
}
