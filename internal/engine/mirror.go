package engine

import (
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// What is kept of a long session. Each is more than a title request has room for.
const (
	keptFirst     = 12
	keptLast      = 60
	keptRequests  = 40
	keptSummaries = 4
	keptWaits     = 32
)

// Mirror is what is known of a host's open session. Its size does not follow the session's.
type Mirror struct {
	Conversation transcript.Conversation
	Records      []transcript.Entry
	Using        protocol.Using
	// input is the prompt whose message has not come yet.
	input *protocol.Input
}

// News is what a batch of entries added.
type News struct{ Prompted, Progressed bool }

// Expect notes the prompt that the next user message will come from.
func (m *Mirror) Expect(input protocol.Input) { m.input = &input }

// Add takes in entries.
func (m *Mirror) Add(entries protocol.Entries) (news News) {
	m.Using = entries.Using
	if entries.Reset {
		m.Conversation = nil
	}
	for _, line := range entries.Lines {
		entry, ok := transcript.ParseEntry(line)
		switch message := entry.Message; {
		case !ok:
		case entry.Type == "custom":
			m.record(entry)
		case message == nil:
		case message.Role == transcript.User:
			m.attribute(message)
			news.Prompted = true
		case message.Role == transcript.Assistant && message.Stop != "error" && message.Stop != "aborted":
			news.Progressed = true
		}
		m.Conversation = m.Conversation.With(entry)
	}
	m.thin()
	return news
}

// attribute tells a message from its prompt: the file shows neither who sent it, nor that it was a template.
func (m *Mirror) attribute(message *transcript.Message) {
	input := m.input
	if input == nil {
		return
	}
	message.Injected = message.Injected || input.Aside
	// Messages that were queued come later, and are asides all the same.
	m.input = &protocol.Input{Aside: true}
	if input.Slash == "" || strings.HasPrefix(message.Text, "/") || strings.HasPrefix(input.Slash, "/skill:") {
		return
	}
	command := strings.Fields(input.Slash)[0]
	if args := strings.TrimSpace(input.Slash[len(command):]); args != "" {
		message.Text = args
	} else {
		message.SkillBody = true
	}
}

// record keeps the last entry of each type, and enough waits for a move back in the tree to find its own.
func (m *Mirror) record(entry transcript.Entry) {
	room := 0
	if entry.CustomType == saved.WaitType {
		room = keptWaits
	}
	for i, old := range slices.Backward(m.Records) {
		if old.CustomType == entry.CustomType {
			if room--; room < 0 {
				m.Records = slices.Delete(m.Records, i, i+1)
			}
		}
	}
	m.Records = append(m.Records, entry)
}

// thin drops the middle of a long conversation, apart from its latest requests and summaries.
func (m *Mirror) thin() {
	c := m.Conversation
	if len(c) <= 2*(keptFirst+keptLast+keptRequests) {
		return
	}
	room := map[transcript.Role]int{transcript.User: keptRequests, transcript.Summary: keptSummaries}
	var kept transcript.Conversation
	for i, message := range slices.Backward(c) {
		if room[message.Role]--; room[message.Role] >= 0 || i < keptFirst || i >= len(c)-keptLast {
			kept = append(kept, message)
		}
	}
	slices.Reverse(kept)
	m.Conversation = kept
}
