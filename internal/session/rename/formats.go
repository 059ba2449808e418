package rename

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// piEntry is a line that naming appends to a Pi session. In a version 1 file it has no ids.
type piEntry struct {
	Type string `json:"type"`
	*treeLink
	Timestamp  string `json:"timestamp"`
	CustomType string `json:"customType,omitempty"`
	Data       any    `json:"data,omitempty"`
	Name       string `json:"name,omitempty"`
}

type treeLink struct {
	ID       string  `json:"id"`
	ParentID *string `json:"parentId"`
}

// appendName adds the record, if there is one, and the name in one write, as children of the last entry:
// with any other parent, Pi would load a different conversation.
func appendName(s index.Session, file *os.File, o transcript.Outline, name string, entry *record.Name) error {
	entries := []piEntry{{Type: "custom", CustomType: record.NameType, Data: entry}, {Type: "session_info", Name: name}}
	if entry == nil {
		entries = entries[1:]
	}
	var parent *string
	if o.LeafID != "" {
		parent = &o.LeafID
	}
	for i := range entries {
		if entries[i].Timestamp = timestamp(); !o.Linear {
			entries[i].treeLink = &treeLink{ID: newEntryID(), ParentID: parent}
			parent = &entries[i].ID
		}
	}
	return appendEntries(s, file, entries...)
}

func appendEntries(s index.Session, file *os.File, entries ...piEntry) error {
	lines, err := jsonLines(entries...)
	if err != nil {
		return err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], s.Size-1); err != nil {
		return err
	}
	if last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	n, err := file.Write(lines)
	if err != nil {
		// The disk is probably full. Take back what fitted, if it is still the end of the file.
		if now, statErr := file.Stat(); statErr == nil && now.Size() == s.Size+int64(n) {
			return errors.Join(index.WithoutPath(err), os.Truncate(s.Path, s.Size), finishWrite(s, file, s.Size))
		}
		return index.WithoutPath(err)
	}
	return finishWrite(s, file, s.Size+int64(n))
}

// newEntryID is twice as long as Pi's own, so it cannot equal one of them.
func newEntryID() string {
	var id [8]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// titleSlot is the first line of an OMP session, padded to a fixed width.
type titleSlot struct {
	Type      string `json:"type"`
	V         int    `json:"v"`
	Title     string `json:"title"`
	Source    string `json:"source"`
	UpdatedAt string `json:"updatedAt"`
	Pad       string `json:"pad"`
}

// slotLine returns the slot for a name, without its line ending, or nil if the name does not fit.
// source says whose the name is: "auto" or "user".
func slotLine(name, source string) []byte {
	line, _ := jsonLines(titleSlot{Type: "title", V: 1, Title: name, Source: source, UpdatedAt: timestamp()})
	line = bytes.TrimSuffix(line, []byte("\"}\n"))
	if pad := transcript.SlotSize - len(line) - len(`"}`); pad >= 0 {
		return append(line, strings.Repeat(" ", pad)+`"}`...)
	}
	return nil
}

// fitSlot returns as much of a name as the slot has room for.
func fitSlot(name, source string) string {
	for n := min(utf8.RuneCountInString(name), transcript.SlotSize); n > 0; n-- {
		if start := strings.TrimSpace(text.Cut(name, n)); slotLine(start, source) != nil {
			return start
		}
	}
	return ""
}

// overwriteSlot keeps the file's size, as an OMP that has it open stops saving when that changes.
func overwriteSlot(s index.Session, file *os.File, at int64, name, source string) error {
	_, err := file.WriteAt(slotLine(name, source), at)
	return errors.Join(index.WithoutPath(err), finishWrite(s, file, s.Size))
}

func timestamp() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

func jsonLines[T any](values ...T) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}
