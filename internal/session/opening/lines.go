package opening

import (
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// A line is one of a prompt that is not blank.
type line struct {
	text                    string
	pasted, startsParagraph bool
}

// Prose returns the lines of a prompt that the user wrote, without what they pasted.
func Prose(prompt string) (own []string) {
	for l := range lines(prompt) {
		if !l.pasted && !bareReference().MatchString(l.text) {
			own = append(own, tidy(l.text))
		}
	}
	return own
}

func lines(prompt string) iter.Seq[line] {
	const mostOfLine = 1000 // bytes
	// Secrets go before a line is cut, which could part one from its label. Controls go first, as they could hide one.
	prompt = withoutPreface(redact.Secrets(text.WithoutControls(ends(prompt))))
	return func(yield func(line) bool) {
		var l line
		fenced, afterBlank := false, false
		for raw := range strings.Lines(prompt) {
			s := text.Start(strings.TrimSpace(raw), mostOfLine)
			isFence := strings.HasPrefix(s, "```") && strings.Count(s, "```") == 1
			if fenced = fenced != isFence; s == "" || isFence {
				afterBlank = true
				continue
			}
			// Output has lines such as "Duration: 8s" that only their neighbours give away.
			goesOn := l.pasted && !afterBlank && !strings.HasSuffix(s, "?") && likeOutput().MatchString(raw)
			l, afterBlank = line{s, fenced || goesOn || isPasted(s), afterBlank}, false
			if !yield(l) {
				return
			}
			fenced = fenced || strings.Count(s, "```") == 1 // a fence may open at the end of a sentence
		}
	}
}

// ends leaves out the middle of a huge prompt. It cuts between words and lines, so that no half of a secret is left.
func ends(prompt string) string {
	const reach = 32 << 10
	if len(prompt) <= 2*reach {
		return prompt
	}
	_, tail, _ := strings.Cut(prompt[len(prompt)-reach:], "\n")
	head := prompt[:reach]
	if at := strings.LastIndexByte(head, '\n'); at > reach/2 {
		return head[:at+1] + tail
	}
	return strings.TrimRightFunc(head, func(r rune) bool { return r > ' ' && r <= '~' }) + "\n" + tail
}

// atStart is text.Pattern for the start of a text. One anchor for all the alternatives spares a search of the rest.
func atStart(alternatives ...string) func() *regexp.Regexp {
	return text.Pattern(`^(?:` + strings.Join(alternatives, "|") + `)`)
}

var (
	startTag    = text.Pattern(`^<([A-Za-z][\w:-]*)(?: [^>]*)?>`)
	frontMatter = atStart(`(?s:---\n.*?\n---\n)`, `\[[^\]\n]*(?i::|context)[^\]\n]*\]\n`)
	// briefStart matches the role or the setting that a brief starts with. Its request may be under a label further down.
	briefStart = atStart(`(?i:you(?: are|'re) an? |act as |你是一)[^\n]*?(?:[.!]\s|[。\n])`,
		`(?i:(?:context|background|role|audience|repo|背景)[:：]|#+ (?:context|background|files mentioned))(?s:.*?)(?:\n\n|$)`)
	requestLabel = text.Pattern(`(?im)(?:^[#* ]*|\. )(?:(?:your|my|the|user) )?(?:task|goal|objective|job|request(?: for \w+)?|任务|目标)\**(?:[:：]\**|$)`)
	requestTag   = text.Pattern(`(?i)(?:task|request|query|question|prompt)$`)
)

// withoutPreface drops the blocks that editors, extensions and templates put before a request.
func withoutPreface(s string) string {
	for {
		s = strings.TrimSpace(s)
		if tag := startTag().FindStringSubmatch(s); tag != nil {
			inside, rest, closed := strings.Cut(s[len(tag[0]):], "</"+tag[1]+">")
			switch {
			case closed && requestTag().MatchString(tag[1]):
				return inside
			// In "<b>Save</b> is too small" the markup is the subject.
			case !closed, strings.HasPrefix(rest, " ") && !strings.ContainsAny(tag[1]+inside, "-_\n"):
				return s
			}
			s = rest
		} else if block := frontMatter().FindString(s); block != "" {
			s = s[len(block):]
		} else {
			break
		}
	}
	start := briefStart().FindString(s)
	if start == "" {
		return s
	}
	if at := requestLabel().FindStringIndex(s); at != nil {
		return s[at[1]:]
	}
	if rest := s[len(start):]; keyWords(rest) >= enoughKeyWords {
		return rest
	}
	return s
}

var (
	pastedStart = atStart(
		// A shell, a quotation, a table, a diff or a stack trace.
		`[$➜❯>│+✓✔✗✖×●] |\||at \S+(?: \(|:\d|\(|$)|File "|Traceback \(|goroutine \d|Caused by:|npm (?:ERR|WARN|error|warn)|PS [A-Z]:|\w+@[\w.-]+:|@@|--[->]|===|diff --git`,
		// A log.
		`\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d|\[?\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:\d\d:|\[?(?:INFO|WARN|WARNING|DEBUG|ERROR|FATAL|TRACE|FAIL|FAILED|PASS)\b|\d+ +\||\S+\.\w+[:(]\d+\S*[:)] |HTTP/\d\S* \d`,
		// An error.
		`(?:[\w.$]*(?:Error|Exception)|Uncaught \w+|panic|fatal|error(?:\[\w+\]| \w+\d)?|[wW]arning): |Exception in thread|thread '`,
		// Code.
		`//|/\*|#include|#!|import \S+(?: from ['"].*)?$|from \S+ import |package \w+$|(?:const|let|var) \w+ =|(?:def|class) \w+(?:\(.*)?:$|[\w.\[\]]+ :?= \S+$|"[\w-]+": |[\w.]+\([^)]*\)$|</?\w[^>]*>$`)
	likeOutput = text.Pattern(`^[\w .-]{1,30}:\s|^ |\t|\w  `)
	columnGap  = text.Pattern(`[^\s.?!] {3,}`)
	// ownVoice matches the user's words at the end of a line that starts as a paste would.
	ownVoice  = text.Pattern(`^[^>].*[,;.] (?:(?:please|pls) fix|why|what|how|can you)\b[^.]*\W*$`)
	errorLine = text.Pattern(`\b(?:\w+(?:Error|Exception)|panic): .+`, `\b(?i:error|fatal|ERR!)(?:\[\w+\])?[\]:]* .+`)
)

func isPasted(s string) bool {
	isCode := strings.HasSuffix(s, "{") || strings.HasSuffix(s, ");") || strings.HasSuffix(s, ";") && strings.Contains(s, "=") ||
		strings.HasPrefix(s, `{"`) || strings.HasPrefix(s, `[{`) || !strings.ContainsFunc(s, unicode.IsLetter) && !strings.HasPrefix(s, "#")
	inColumns := strings.Contains(s, "  ") && len(columnGap().FindAllString(s, 2)) == 2 || strings.Count(s, "=") >= 4 && !strings.Contains(s, "://")
	return (isCode || inColumns || pastedStart().MatchString(s)) && !ownVoice().MatchString(s)
}

// errorIn returns what a pasted line says went wrong, if anything.
func errorIn(pasted string) string {
	if strings.HasSuffix(pasted, "{") || strings.HasSuffix(pasted, ";") {
		return "" // code that handles an error
	}
	return errorLine().FindString(pasted)
}
