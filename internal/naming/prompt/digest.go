package prompt

import (
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Limits in characters.
const (
	structuredLimit = 4000 // the whole request, instructions included
	sectionLimit    = 3000
	snapshotLimit   = 16000
	shortPartLimit  = 300
	smallestSection = 120 // less than this says nothing
)

const messagesOmitted = "[… messages omitted …]\n"

const tagNames = `(?:user|assistant|summary|tools|current|project|hint)`

var (
	ownTag  = text.Pattern(`(?i)<(\s*/?\s*` + tagNames + `\b)`)
	ownMark = text.Pattern(`</?` + tagNames + `>|\[… (?:messages )?omitted …\]|\[redacted\]`)
)

// section wraps conversation text, which can neither close the tag nor open another.
func (in Input) section(tag, body string, limit int) string {
	body = title.Excerpt(in.Config, body, limit)
	if body == "" {
		return ""
	}
	return "<" + tag + ">" + ownTag().ReplaceAllString(body, "‹$1") + "</" + tag + ">\n"
}

// tagLength is the most that a section's tags add to its body.
const tagLength = len("<assistant></assistant>\n")

// opening returns the first request and, if that states no task, as "hi" does not, the first that does.
func (in Input) opening(messages transcript.Conversation, requests []int) (indexes []int, hasTask bool) {
	const mostTries, enoughTerms = 10, 2
	for _, i := range requests[:min(len(requests), mostTries)] {
		t, ok := local.Title(in.Config, messages[i:i+1])
		if len(title.Terms(t.Topic)) >= enoughTerms {
			return []int{requests[0], i}, true
		}
		if ok && !hasTask {
			indexes, hasTask = []int{i}, true
		}
	}
	return append(indexes, requests[0]), hasTask
}

// structuredDigest spends its budget on what says most about the task: the first
// request, the last summary, the latest reply and requests, then earlier text.
func (in Input) structuredDigest(messages transcript.Conversation, opening []int, budget int) string {
	current := ""
	if in.Current.Topic != "" {
		segments := []string{in.Current.Type, in.Current.Topic}
		if title.WantsProgress(in.Config) && in.Current.Progress != "" {
			segments = append(segments, in.Current.Progress)
		}
		current = in.section("current", strings.Join(segments, "｜"), 200)
	}
	frame := current + in.section("tools", strings.Join(recentTools(messages), ", "), 160)

	chosen := selection{in: in, messages: messages, budget: budget - title.Length(frame)}
	requests := indexesOf(messages, transcript.User)
	chosen.add(opening, 600)
	chosen.add(last(indexesOf(messages, transcript.Summary), 1), 600)
	chosen.add(last(requests, 1), 500)
	chosen.add(last(indexesOf(messages, transcript.Assistant), 1), 400)
	chosen.add(last(requests, 6), 250)
	chosen.add(last(indexesOf(messages, transcript.Assistant), 6), 250)
	return chosen.String() + frame
}

func (in Input) shortDigest(messages transcript.Conversation, opening []int) string {
	chosen := selection{in: in, messages: messages, budget: structuredLimit}
	chosen.add(opening, shortPartLimit)
	chosen.add(last(indexesOf(messages, transcript.User), 3), shortPartLimit)
	chosen.add(last(indexesOf(messages, transcript.Assistant), 1), shortPartLimit)
	return in.section("project", in.Cwd, shortPartLimit) + chosen.String()
}

// snapshot takes messages from both ends of the branch until the budget is used up.
func (in Input) snapshot(messages transcript.Conversation, opening []int) string {
	hint := in.section("hint", in.Hint, 500)
	chosen := selection{in: in, messages: messages, budget: snapshotLimit - title.Length(hint) - len(closingLine)}
	const body = sectionLimit - tagLength
	chosen.add(opening, body)
	chosen.add(last(indexesOf(messages, transcript.Summary), 1), body)
	chosen.add(last(indexesOf(messages, transcript.User), 1), body)
	for head, tail := 0, len(messages)-1; head <= tail && chosen.canAdd(); head, tail = head+1, tail-1 {
		chosen.add([]int{tail, head}, body)
	}
	return chosen.String() + hint
}

// A selection is some of a conversation's messages, shown in their own order with the gaps marked.
type selection struct {
	in       Input
	messages transcript.Conversation
	budget   int
	sections map[int]string
}

// overhead allows for a gap on either side of a section.
const overhead = tagLength + 2*len(messagesOmitted)

func (s *selection) canAdd() bool { return s.budget-overhead >= smallestSection }

func (s *selection) add(indexes []int, limit int) {
	if s.sections == nil {
		s.sections = map[int]string{}
	}
	for _, i := range indexes {
		if _, taken := s.sections[i]; taken || !s.canAdd() {
			continue
		}
		_, follows := s.sections[i-1]
		_, precedes := s.sections[i+1]
		m := s.messages[i]
		if m.Role == transcript.Assistant {
			m.Text = withoutReasoning(m.Text) // some models write it into the text of the reply
		}
		s.sections[i] = s.in.section(string(m.Role), m.Text, min(limit, s.budget-overhead))
		s.budget -= title.Length(s.sections[i])
		if !follows && !precedes {
			s.budget -= 2 * title.Length(messagesOmitted)
		}
	}
}

func (s *selection) String() string {
	var out strings.Builder
	inGap := false
	for i, m := range s.messages {
		if section, taken := s.sections[i]; taken {
			out.WriteString(section)
			inGap = false
		} else if !inGap && m.Text != "" {
			out.WriteString(messagesOmitted)
			inGap = true
		}
	}
	return out.String()
}

func indexesOf(c transcript.Conversation, role transcript.Role) (indexes []int) {
	for i, m := range c {
		if m.Role == role && strings.TrimSpace(m.Text) != "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// last returns the last n of list, newest first.
func last[T any](list []T, n int) []T {
	tail := slices.Clone(list[max(0, len(list)-n):])
	slices.Reverse(tail)
	return tail
}

func recentTools(c transcript.Conversation) (names []string) {
	for _, m := range last(c, 40) {
		for _, name := range m.Tools {
			if len(names) < 10 && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
