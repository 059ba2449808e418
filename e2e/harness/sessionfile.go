package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// SessionFile is a saved session. It is read anew by every method, and with none of pi-valet's code.
type SessionFile struct {
	Path string
	w    *World
}

// SessionFile returns the session saved at a path.
func (w *World) SessionFile(path string) SessionFile { return SessionFile{path, w} }

// SessionFiles returns the sessions in the host's default store, oldest first within a directory.
func (w *World) SessionFiles() []SessionFile {
	paths, err := filepath.Glob(filepath.Join(w.AgentDir, "sessions", "*", "*.jsonl"))
	w.must(err)
	var files []SessionFile
	for _, path := range paths {
		files = append(files, w.SessionFile(path))
	}
	return files
}

// Entries returns the file's complete lines, of every branch: all, or those of the given types.
func (f SessionFile) Entries(types ...string) []gjson.Result {
	var entries []gjson.Result
	for line := range strings.Lines(f.w.ReadFile(f.Path)) {
		entry := gjson.Parse(line)
		if strings.HasSuffix(line, "\n") && (len(types) == 0 || slices.Contains(types, entry.Get("type").Str)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (f SessionFile) where(entryType, path, value string) []gjson.Result {
	return slices.DeleteFunc(f.Entries(entryType), func(e gjson.Result) bool { return e.Get(path).Str != value })
}

// Messages returns the message entries of one role, such as "user", "assistant" or "toolResult".
func (f SessionFile) Messages(role string) []gjson.Result {
	return f.where("message", "message.role", role)
}

// Customs returns the custom (state) entries of one customType.
func (f SessionFile) Customs(customType string) []gjson.Result {
	return f.where("custom", "customType", customType)
}

// UserMessages counts the user's messages.
func (f SessionFile) UserMessages() int { return len(f.Messages("user")) }

// CustomMessages counts what extensions put into the conversation, under whatever role.
func (f SessionFile) CustomMessages() int {
	hostRoles := []string{"user", "assistant", "toolResult", "bashExecution", "system"}
	return len(slices.DeleteFunc(f.Entries("custom_message", "message"), func(e gjson.Result) bool {
		return slices.Contains(hostRoles, e.Get("message.role").Str)
	}))
}

// Name returns the saved name: OMP's title slot, or Pi's last session_info.
func (f SessionFile) Name() string {
	if slots := f.Entries("title"); len(slots) > 0 {
		return slots[0].Get("title").Str
	}
	if infos := f.Entries("session_info"); len(infos) > 0 {
		return infos[len(infos)-1].Get("name").Str
	}
	return ""
}
