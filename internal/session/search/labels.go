package search

import (
	"hash/crc32"
	"os"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

const (
	// labelLength is how much of a first message stands in for a name, in bytes.
	labelLength = 100
	// folderLength is how much of the end of a session's directory is searched, in path elements.
	folderLength = 3
)

// buildLabels indexes what a list shows of each session: its name, as the user's words, and its folder.
func buildLabels(sessions []index.Session) (_ *segment, data []byte) {
	b, owners := new(builder), make([]int, len(sessions))
	for i, key := range labelKeys(sessions) {
		owners[i] = i
		b.startChunk(key)
		b.add([]byte(nameOf(&sessions[i])), true)
		b.add([]byte(folderOf(&sessions[i])), false)
	}
	data = b.finish()
	labels := segmentOf(data)
	labels.sessions = owners
	return labels, data
}

// cachedLabels returns the segment in a file if it has just these sessions' labels, and otherwise replaces it.
func cachedLabels(sessions []index.Session, path string) *segment {
	data, _ := os.ReadFile(path)
	if labels := segmentOf(data); labels != nil && labels.chunks == len(sessions) {
		byKey := make(map[uint64]int, len(sessions))
		for i, key := range labelKeys(sessions) {
			byKey[key] = i
		}
		for chunk := range labels.chunks {
			if session, found := byKey[labels.key(chunk)]; found {
				labels.sessions = append(labels.sessions, session)
			}
		}
		if len(labels.sessions) == len(sessions) && len(byKey) == len(sessions) {
			return labels
		}
	}
	labels, data := buildLabels(sessions)
	// A file that is missing or half written only costs the next command this work.
	_ = os.WriteFile(path, data, 0o600)
	return labels
}

// labelKeys tell each session's label from any other.
func labelKeys(sessions []index.Session) []uint64 {
	keys := make([]uint64, len(sessions))
	var buf []byte
	for i := range sessions {
		s := &sessions[i]
		buf = append(append(append(append(buf[:0], s.Path...), nameOf(s)...), '\n'), s.Cwd...)
		keys[i] = uint64(crc32.ChecksumIEEE(buf[:len(s.Path)]))<<32 | uint64(crc32.ChecksumIEEE(buf))
	}
	return keys
}

func nameOf(s *index.Session) string {
	if s.Name != "" {
		return s.Name
	}
	if len(s.FirstMessage) <= labelLength {
		return s.FirstMessage
	}
	// The start of a word that was cut would match as a word of its own.
	start := s.FirstMessage[:labelLength]
	return start[:max(labelLength/2, strings.LastIndexByte(start, ' '))]
}

func folderOf(s *index.Session) string {
	from := len(s.Cwd)
	for range folderLength {
		from = max(0, strings.LastIndexAny(s.Cwd[:from], `/\`))
	}
	return text.Composed(s.Cwd[from:])
}
