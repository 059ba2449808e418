// Package mirror keeps a bounded copy of the session that a host has open, built from the entries that it reports.
package mirror

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// These bound what is kept of a long session. Each is more than a title request uses.
const (
	keptFirst     = 12
	keptLast      = 60
	keptRequests  = 40
	keptSummaries = 4
	keptReplies   = 6
	keptWaits     = 32
	keptOrigins   = 256
)

// Mirror is what is known of a host's open session. Its size does not follow the session's.
type Mirror struct {
	Conversation transcript.Conversation
	Records      []transcript.Entry
	Using        protocol.Using
	// input is the prompt whose message has not come yet.
	input *protocol.Input
	// origins are the prompts that their messages do not show, for when a branch is sent again.
	origins []origin
}

type origin struct {
	messageID string
	input     protocol.Input
}

// News is what a batch of entries added.
type News struct{ Prompted, Progressed bool }

// Observe takes in what a host's event says of the session.
func (m *Mirror) Observe(event protocol.Event) News {
	switch event := event.(type) {
	case protocol.Entries:
		return m.Add(event)
	case protocol.Input:
		m.Expect(event)
	case protocol.Navigated:
		m.input = nil
	case protocol.Opened:
		m.Using = event.Using
	case protocol.ModelChanged:
		m.Using = event.Using
	case protocol.ModelSwitched:
		m.Using = event.Using
	case protocol.Command:
		m.Using = event.Using
	default:
	}
	return News{}
}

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
			m.keepRecord(entry)
		case message == nil:
		case message.Role == transcript.User:
			m.attribute(message, entries.Replay)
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
func (m *Mirror) attribute(message *transcript.Message, replay bool) {
	if i := slices.IndexFunc(m.origins, func(o origin) bool { return o.messageID == message.ID }); i >= 0 {
		restore(message, m.origins[i].input)
		return
	}
	if m.input == nil || replay {
		return
	}
	input := *m.input
	// Messages that were queued come later, and are not requests either.
	m.input = &protocol.Input{Injected: true}
	if input != (protocol.Input{}) {
		m.origins = append(m.origins[max(0, len(m.origins)+1-keptOrigins):], origin{message.ID, input})
		restore(message, input)
	}
}

// restore marks a message that the user did not type as a request, and puts a template's arguments in the place of its body.
func restore(message *transcript.Message, input protocol.Input) {
	message.Injected = message.Injected || input.Injected
	words := strings.Fields(input.Slash)
	// A skill shows in its message, and a command that the host did not expand is still there.
	if len(words) == 0 || strings.HasPrefix(words[0], "/skill:") || strings.HasPrefix(message.Text, words[0]) {
		return
	}
	if _, args, _ := strings.Cut(input.Slash, words[0]); len(words) > 1 {
		message.Text = strings.TrimSpace(args)
	} else {
		message.SkillBody = true
	}
}

// keepRecord keeps the last entry of each type, and enough waits for a move back in the tree to find its own.
func (m *Mirror) keepRecord(entry transcript.Entry) {
	toKeep := 0
	if entry.CustomType == record.WaitType {
		toKeep = keptWaits
	}
	for i, old := range slices.Backward(m.Records) {
		if old.CustomType == entry.CustomType {
			if toKeep--; toKeep < 0 {
				m.Records = slices.Delete(m.Records, i, i+1)
			}
		}
	}
	m.Records = append(m.Records, entry)
}

// gap stands for what thin has dropped, so that a model is not shown the rest as if it were whole.
var gap = transcript.Message{Role: transcript.Assistant, Text: "[… messages omitted …]"}

// thin drops the middle of a long conversation, apart from its first request and its latest requests, replies and summaries.
func (m *Mirror) thin() {
	c := m.Conversation
	if len(c) <= 2*(keptFirst+keptLast+keptRequests) {
		return
	}
	toKeep := map[transcript.Role]int{transcript.User: keptRequests, transcript.Assistant: keptReplies, transcript.Summary: keptSummaries}
	firstRequest := slices.IndexFunc(c, func(m transcript.Message) bool { return m.Role == transcript.User && !m.Injected })
	var kept transcript.Conversation
	for i, message := range slices.Backward(c) {
		isOldGap := i == keptFirst && message.Text == gap.Text
		wanted := !message.Injected && message.Text != "" && !isOldGap && toKeep[message.Role] > 0
		if wanted {
			toKeep[message.Role]--
		}
		if wanted || i == firstRequest || i < keptFirst || i >= len(c)-keptLast {
			kept = append(kept, message)
		}
	}
	slices.Reverse(kept)
	m.Conversation = slices.Insert(kept, keptFirst, gap)
}

// Remember notes an entry that the host has been asked to store, since it does not report ours back.
func (m *Mirror) Remember(entry protocol.Append) {
	data, _ := json.Marshal(entry.Data)
	m.keepRecord(transcript.Entry{Type: "custom", CustomType: entry.CustomType, Data: data})
}
