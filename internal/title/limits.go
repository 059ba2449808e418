package title

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/text"
)

const (
	longestProgress = 16  // graphemes
	longestTopic    = 120 // graphemes; the bound for text that has few spaces
)

// size counts Chinese characters and other words apart. As a limit, both must hold.
type size struct{ chinese, words int }

func topicLimit(style config.Style) size {
	if style == config.Short {
		return size{chinese: 12, words: 5}
	}
	return size{chinese: 20, words: 10}
}

func sizeOf(s string) (n size) {
	for _, r := range s {
		if isHan(r) {
			n.chinese++
		}
	}
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return isHan(r) || unicode.IsSpace(r) || strings.ContainsRune("，、：；｜", r) }) {
		if strings.ContainsFunc(word, isAlphanumeric) {
			n.words++
		}
	}
	return n
}

func (n size) within(limit size) bool { return n.chinese <= limit.chinese && n.words <= limit.words }

// exceeded names the limits that t is over, and no others.
func exceeded(style config.Style, t Title) (limits []string) {
	subject := "the title"
	if style == config.Structured {
		subject = "the topic"
	}
	got, limit := sizeOf(t.Topic), topicLimit(style)
	if got.chinese > limit.chinese {
		limits = append(limits, fmt.Sprintf("%s may have at most %d Chinese characters", subject, limit.chinese))
	}
	if got.words > limit.words {
		limits = append(limits, fmt.Sprintf("%s may have at most %d words", subject, limit.words))
	}
	if len(limits) == 0 && longerThan(t.Topic, longestTopic) {
		limits = append(limits, fmt.Sprintf("%s may have at most %d characters", subject, longestTopic))
	}
	if longerThan(t.Progress, longestProgress) {
		limits = append(limits, fmt.Sprintf("the progress may have at most %d characters", longestProgress))
	}
	return limits
}

func longerThan(s string, graphemes int) bool { return text.Cut(s, graphemes) != s }

func isHan(r rune) bool          { return r >= 0x2E80 && unicode.Is(unicode.Han, r) }
func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
