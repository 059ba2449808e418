package title

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/redact"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

const omission = "\n[… omitted …]\n"

// A command is a slash and a name; a path has a second slash or an extension.
var slashCommand = pattern(`^/(?:[\pL\d_:-]*)(?:\s|$)`)

// isRequest reports whether the person typed m for the agent.
func isRequest(m transcript.Message) bool {
	if m.Role != transcript.User || m.Injected {
		return false
	}
	typed := strings.TrimSpace(m.Text)
	return typed != "" && (m.SkillBody || !slashCommand().MatchString(typed) && !isShellInput(typed))
}

func isShellInput(typed string) bool {
	command := strings.TrimPrefix(strings.TrimPrefix(typed, "!"), "!")
	return command != typed && !strings.HasPrefix(command, "!") && !strings.HasPrefix(command, "[") && !strings.HasPrefix(command, "important")
}

// usable returns the messages that a name may be made from. A skill's body is
// among them only when the person has written nothing of their own.
func usable(c transcript.Conversation) (messages transcript.Conversation) {
	ownWords := false
	for _, m := range c {
		ownWords = ownWords || isRequest(m) && !m.SkillBody
	}
	for _, m := range c {
		if m.Role != transcript.User || isRequest(m) && (!ownWords || !m.SkillBody) {
			messages = append(messages, m)
		}
	}
	return messages
}

func textsOf(c transcript.Conversation, role transcript.Role) (texts []string) {
	for _, m := range c {
		if m.Role == role && strings.TrimSpace(m.Text) != "" {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// excerpt returns s clean, redacted and at most limit characters long.
func excerpt(c config.Naming, s string, limit int) string {
	// Of a huge text only the two ends are read. Each reaches so far past what
	// is shown that a secret is redacted whole before it is cut.
	reach := 4*limit + 20<<10
	if len(s) > 2*reach {
		head, tail := safe(c, s[:reach]), safe(c, s[len(s)-reach:])
		s = withoutEdges(head, tail)
	} else {
		s = safe(c, s)
	}
	return shorten(s, limit)
}

func safe(c config.Naming, s string) string {
	s = text.Block(s)
	if c.Redact {
		return redact.Secrets(s)
	}
	return s
}

// withoutSecrets is for names, in which a mark would be only noise.
func withoutSecrets(c config.Naming, s string) string {
	if s = safe(c, s); !strings.Contains(s, redact.Mark) {
		return s
	}
	words := strings.Fields(strings.ReplaceAll(s, redact.Mark, " "))
	for i, word := range words {
		words[i] = strings.TrimRight(word, "=:：")
	}
	return text.Line(strings.Join(withoutDangling(words), " "))
}

// withoutEdges joins two ends of a text, less whatever may be half a secret at the cuts.
func withoutEdges(head, tail string) string {
	const edge = 256
	inToken := func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsSpace(r) }
	head, tail = head[:max(0, len(head)-edge)], tail[min(len(tail), edge):]
	// A text that is all one token keeps its far ends, which no label precedes.
	if trimmed := strings.TrimRightFunc(head, inToken); trimmed != "" {
		head = trimmed
	}
	return strings.ToValidUTF8(head+omission+strings.TrimLeftFunc(tail, inToken), "")
}

// shorten keeps the head and tail of s, on whole graphemes, and marks the gap.
func shorten(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	room := max(0, limit-length(omission))
	head, tail := room*2/3, len(runes)-room/3
	for head > 0 && joined(runes, head) {
		head--
	}
	for tail < len(runes) && joined(runes, tail) {
		tail++
	}
	return strings.TrimSpace(string(runes[:head])) + omission + strings.TrimSpace(string(runes[tail:]))
}

// joined reports whether runes[i] is in one grapheme with the rune before it.
func joined(runes []rune, i int) bool {
	pair := string(runes[i-1 : i+1])
	return text.Cut(pair, 1) == pair || runes[i-1] == '\u200D'
}

func length(s string) int { return utf8.RuneCountInString(s) }
