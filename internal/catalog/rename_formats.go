package catalog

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

	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// piEntry is a line that naming appends to a Pi session. In a version 1 file it has no ids.
type piEntry struct {
	Type string `json:"type"`
	*treeLink
	Timestamp  string      `json:"timestamp"`
	CustomType string      `json:"customType,omitempty"`
	Data       *saved.Name `json:"data,omitempty"`
	Name       string      `json:"name,omitempty"`
}

type treeLink struct {
	ID       string  `json:"id"`
	ParentID *string `json:"parentId"`
}

// appendName adds the record and the name in one write, as children of the last entry:
// with any other parent, Pi would load a different conversation.
func appendName(s Session, file *os.File, o transcript.Outline, record saved.Name) error {
	custom := piEntry{Type: "custom", Timestamp: timestamp(), CustomType: saved.NameType, Data: &record}
	info := piEntry{Type: "session_info", Timestamp: custom.Timestamp, Name: record.Name}
	if !o.Linear {
		custom.treeLink = &treeLink{ID: newEntryID()}
		if o.LeafID != "" {
			custom.ParentID = &o.LeafID
		}
		info.treeLink = &treeLink{ID: newEntryID(), ParentID: &custom.ID}
	}
	lines, err := jsonLines(custom, info)
	if err != nil {
		return err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], s.size-1); err != nil {
		return err
	}
	if last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	n, err := file.Write(lines)
	if err != nil {
		// The disk is probably full. Take back what fitted, if it is still the end of the file.
		if now, statErr := file.Stat(); statErr == nil && now.Size() == s.size+int64(n) {
			return errors.Join(withoutPath(err), os.Truncate(s.Path, s.size), finishWrite(s, file, s.size))
		}
		return withoutPath(err)
	}
	return finishWrite(s, file, s.size+int64(n))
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

// overwriteSlot keeps the file's size, as an OMP that has it open stops saving when that changes.
func overwriteSlot(s Session, file *os.File, at int64, name string) (string, error) {
	slot := titleSlot{Type: "title", V: 1, Source: "auto", UpdatedAt: timestamp()}
	for n := min(utf8.RuneCountInString(name), transcript.SlotSize); n > 0; n-- {
		slot.Title = strings.TrimSpace(text.Cut(name, n))
		line, err := jsonLines(slot)
		if err != nil {
			return "", err
		}
		line = bytes.TrimSuffix(line, []byte("\"}\n"))
		if pad := transcript.SlotSize - len(line) - len(`"}`); pad >= 0 {
			_, err := file.WriteAt(append(line, strings.Repeat(" ", pad)+`"}`...), at)
			return slot.Title, errors.Join(withoutPath(err), finishWrite(s, file, s.size))
		}
	}
	return "", errors.New("no part of the name fits in the title slot")
}

func timestamp() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

func jsonLines(values ...any) ([]byte, error) {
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
