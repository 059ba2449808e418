package title

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
)

// Limits in graphemes.
const (
	LongestProgress = 16
	longestTopic    = 120 // the bound for text that has few spaces
)

// Size counts Chinese characters and other words apart. As a limit, both must hold.
type Size struct{ Chinese, Words int }

// TopicLimit is the most that a style allows.
func TopicLimit(style config.Style) Size {
	if style == config.Short {
		return Size{Chinese: 12, Words: 5}
	}
	return Size{Chinese: 20, Words: 10}
}

// SizeOf measures a topic.
func SizeOf(s string) (n Size) {
	for _, r := range s {
		if IsHan(r) {
			n.Chinese++
		}
	}
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return IsHan(r) || unicode.IsSpace(r) || strings.ContainsRune("，、：；｜", r) }) {
		if strings.ContainsFunc(word, IsAlphanumeric) {
			n.Words++
		}
	}
	return n
}

// Within reports whether n keeps to limit.
func (n Size) Within(limit Size) bool { return n.Chinese <= limit.Chinese && n.Words <= limit.Words }

// Exceeded names the limits that t's topic is over, and no others.
func Exceeded(style config.Style, t Title) (limits []string) {
	subject := "the title"
	if style == config.Structured {
		subject = "the topic"
	}
	got, limit := SizeOf(t.Topic), TopicLimit(style)
	if got.Chinese > limit.Chinese {
		limits = append(limits, fmt.Sprintf("%s may have at most %d Chinese characters", subject, limit.Chinese))
	}
	if got.Words > limit.Words {
		limits = append(limits, fmt.Sprintf("%s may have at most %d words", subject, limit.Words))
	}
	if len(limits) == 0 && LongerThan(t.Topic, longestTopic) {
		limits = append(limits, fmt.Sprintf("%s may have at most %d characters", subject, longestTopic))
	}
	return limits
}

// LongerThan counts as a reader does, in graphemes.
func LongerThan(s string, graphemes int) bool { return text.Cut(s, graphemes) != s }

// IsHan reports whether r is a Chinese character.
func IsHan(r rune) bool { return r >= 0x2E80 && unicode.Is(unicode.Han, r) }

// IsAlphanumeric reports whether r is a letter or a digit, in any script.
func IsAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
