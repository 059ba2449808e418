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
	// Messages that were queued come later, and are asides all the same.
	m.input = &protocol.Input{Aside: true}
	if input != (protocol.Input{}) {
		m.origins = append(m.origins[max(0, len(m.origins)+1-keptOrigins):], origin{message.ID, input})
		restore(message, input)
	}
}

// restore marks an aside, and puts a template's arguments in the place of its body.
func restore(message *transcript.Message, input protocol.Input) {
	message.Injected = message.Injected || input.Aside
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

// gap stands for what thin has dropped, so that a model is not shown the rest as if it were whole.
var gap = transcript.Message{Role: transcript.Assistant, Text: "[… messages omitted …]"}

// thin drops the middle of a long conversation, apart from its first request and its latest requests, replies and summaries.
func (m *Mirror) thin() {
	c := m.Conversation
	if len(c) <= 2*(keptFirst+keptLast+keptRequests) {
		return
	}
	room := map[transcript.Role]int{transcript.User: keptRequests, transcript.Assistant: keptReplies, transcript.Summary: keptSummaries}
	firstRequest := slices.IndexFunc(c, func(m transcript.Message) bool { return m.Role == transcript.User && !m.Injected })
	var kept transcript.Conversation
	for i, message := range slices.Backward(c) {
		isOldGap := i == keptFirst && message.Text == gap.Text
		wanted := !message.Injected && message.Text != "" && !isOldGap && room[message.Role] > 0
		if wanted {
			room[message.Role]--
		}
		if wanted || i == firstRequest || i < keptFirst || i >= len(c)-keptLast {
			kept = append(kept, message)
		}
	}
	slices.Reverse(kept)
	m.Conversation = slices.Insert(kept, keptFirst, gap)
}
