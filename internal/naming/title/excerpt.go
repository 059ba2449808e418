package title

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// omission marks where Excerpt has cut a text.
const omission = "\n[… omitted …]\n"

// A command is a slash and a name; a path has a second slash or an extension.
var slashCommand = text.Pattern(`^/(?:[\pL\d_:-]*)(?:\s|$)`)

// isRequest reports whether the person typed m for the agent.
func isRequest(m transcript.Message) bool {
	if m.Role != transcript.User || m.Injected {
		return false
	}
	typed := strings.TrimSpace(m.Text)
	return m.Skill != "" || typed != "" && (m.SkillBody || !slashCommand().MatchString(typed) && !isShellInput(typed))
}

func isShellInput(typed string) bool {
	command := strings.TrimPrefix(strings.TrimPrefix(typed, "!"), "!")
	return command != typed && !strings.HasPrefix(command, "!") && !strings.HasPrefix(command, "[") && !strings.HasPrefix(command, "important")
}

// Usable returns the messages that a name may be made from. A skill keeps its body only
// while the person has written nothing of their own.
func Usable(c transcript.Conversation) (messages transcript.Conversation) {
	ownWords := slices.ContainsFunc(c, func(m transcript.Message) bool { return isRequest(m) && !m.SkillBody })
	for _, m := range c {
		switch {
		case m.Role != transcript.User:
		case !isRequest(m), m.SkillBody && ownWords && m.Skill == "":
			continue
		case m.SkillBody && ownWords:
			m.Text = ""
		}
		messages = append(messages, m)
	}
	return messages
}

// Excerpt returns s clean, redacted and at most limit characters long.
func Excerpt(c config.Naming, s string, limit int) string {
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

var longHex = text.Pattern(`[0-9a-fA-F]{13,}`)

// WithoutSecrets cleans a segment of a name. A secret leaves a gap, or nothing at the end, and a hash keeps 12 characters.
func WithoutSecrets(c config.Naming, s string) string {
	s = longHex().ReplaceAllStringFunc(safe(c, s), func(run string) string {
		if strings.Trim(run, "0123456789") == "" {
			return run // a number
		}
		return run[:12]
	})
	last := strings.LastIndex(s, redact.Mark)
	if last >= 0 && !strings.ContainsFunc(s[last+len(redact.Mark):], IsAlphanumeric) {
		// "Log in with KEY" must not end in "with".
		words := strings.Fields(strings.ReplaceAll(s[:last], redact.Mark, "…"))
		for len(words) > 0 && (IsFunctionWord(words[len(words)-1]) || !strings.ContainsFunc(words[len(words)-1], IsAlphanumeric)) {
			words = words[:len(words)-1]
		}
		s = strings.TrimRight(strings.Join(words, " "), "=:：,;，；")
	}
	return text.Line(strings.ReplaceAll(s, redact.Mark, "…"))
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
	budget := max(0, limit-Length(omission))
	head, tail := budget*2/3, len(runes)-budget/3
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

// Length counts characters.
func Length(s string) int { return utf8.RuneCountInString(s) }
