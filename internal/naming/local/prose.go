package local

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

// reach is how many characters of a message are read for its task.
const reach = 12000

// A message is what the user sent, with their own lines apart from what they pasted.
type message struct {
	prose []string
	// startsWithHeadline means that the first line is short, has no full stop and stands alone, like an issue's title.
	startsWithHeadline bool
	// pasted is the best that the pasted text offers: an error's headline, or else the first name that code defines.
	pasted   string
	hasError bool
}

var (
	pastedLine = text.Pattern(
		// A shell, a diff or a stack trace.
		`^(?:[$➜❯>│|+✓✔✗✖×⠇^~] |[|+]|at \S+(?: \(|:\d|\(|$)|File "|Traceback |goroutine \d|Caused by|npm (?i:err|warn)|PS [A-Z]:|\w+@[\w.-]+[: ]|@@|--|===|diff --git|#\d+ 0x)`,
		// A log.
		`^(?:\[?\d{4}[-/]\d\d[-/]\d\d|\[?\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:|\[?(?:INFO|WARN|WARNING|DEBUG|ERROR|FATAL|TRACE|FAIL|FAILED|PASS)\b|\d+ \||\S+\.\w+[:(]\d+\S*(?:$|[:)] | \+0x)|HTTP/\d)`,
		// An error.
		`^(?:(?:[\w.$]*(?:Error|Exception)|Uncaught \w+|Unhandled \w+|panic|fatal|fatal error|error(?:\[\w+\]| \w+\d)?|[wW]arning|note|help|Expected|Received): |Exception in thread|thread '|exit (?:status|code) \d)`,
		// Code.
		`^(?://|/\*|#include|#!|(?:import|from) \S+(?: import .*| from .*|;)?$|package \w+$|(?:const|let|var) \w+ :?=|(?:def|class) \w+.*:$|return \S+$|[\w.\[\]]+ :?= |"[\w-]+": |[\w.*()]+\(.*\)$|</?\w[^>]*>(?:$|<))`,
		`^(?:SELECT .* FROM|UPDATE \S+ SET|INSERT INTO|DELETE FROM|(?:CREATE|ALTER|DROP) TABLE) [^?]*;$`,
		`(?:[{}]|\);|\S=.*;)$`)
	// columns matches a table's row or indented output. It is tried before white space is cleaned.
	columns       = text.Pattern(`[^\s.?!] {3,}\S|[^\s.?!] {2}\S.*\S {2}\S|\w=\S+ \w+=`)
	measurement   = text.Pattern(`^\w+ [\d.]+ ?\w{0,2}$`)
	errorHeadline = text.Pattern(`(?:^|[\s.])(\w*[a-z](?:Error|Exception)\b(?:: .+)?|panic: .+)`, `(?:^|[\s\[])(?i:error|fatal|ERR! code)(?:\[\w+\]| [A-Z]+\d+)?\]?:? +(.+)`, `(?:FAIL:?|FAILED) +(\S+)`)
	definition    = text.Pattern(`\b(?:func(?: \([^)]*\))?|function|def|class|fn|struct|interface) (\w{3,})`)

	listMarker   = text.Pattern(`^(?:#{1,6} |[-*•] (?:\[[ x]\] )?|\d{1,2}[.)] |\d{1,2}、)`)
	markdownLink = text.Pattern(`!?\[([^\]]*)\]\(\S+\)`)
	ticketLink   = text.Pattern(`(?:\bthis:? )?<?https?://\S+/(?:issues|pull|merge_requests)/(\d+)[!#-&*+\-/-9=?-~]*>?`)
	// In "Summarize LINK", the end of the link is all that says what the task is about.
	verbAndLink = text.Pattern(`^(\w+ (?:this:? )?)https?://([^\s?#]+)\S*$`)
	// noise is a link, an attached image, an emoji's code or a remark in brackets.
	noise = text.Pattern(`<?https?://[!#-&*-;=?-~]*[\w/]>?`, `(?i:['"]?(?:~|/(?:tmp|var|private|Users|home))/[^'"]{1,200}?\.(?:png|jpe?g|gif|webp)['"]?|\[(?:image|paste|screenshot)[^\]]*\])`,
		`(?:^| ):\w+:(?: |$)| \([^()]*\)|（[^（）]*）|\*\*(?: |$)|(?:^| )\*\*`)
	// filePath matches a mention, or a path of three parts or more.
	filePath     = text.Pattern(`(?:^| )(?:@[\w./-]+\.\w+|(?:@|[A-Z]:)?[\w.~-]*(?:[/\\][\w.@()-]+){2,}/?)`)
	attachedFile = text.Pattern(`(?s)<file name=.*?</file>|^---\n.*?\n---\n`)
	headlineLine = text.Pattern(`^[^\n]{0,90}[^\n.:：。,]\n\n`)
)

// Prose returns the lines of a message that the user wrote, without what they pasted.
func Prose(c config.Naming, s string) []string { return readRequest(c, s).prose }

func readRequest(c config.Naming, s string) (m message) {
	if len(s) <= 4*reach {
		s = markColumns(s)
	}
	s = strings.TrimSpace(attachedFile().ReplaceAllString(title.Excerpt(c, s, reach), ""))
	// A cut may have taken one of a pair of fences, so each end is read by itself.
	head, tail, _ := strings.Cut(s, title.Omission)
	m.read(head, false)
	if _, wholeLines, ok := strings.Cut(tail, "\n"); ok {
		tail = wholeLines
	}
	m.read(tail, strings.Count(tail, "```")%2 == 1)
	first, _, _ := strings.Cut(s, "\n")
	m.startsWithHeadline = headlineLine().MatchString(s) && len(m.prose) > 0 && m.prose[0] == ownWords(first)
	return m
}

// markColumns quotes the lines that are laid out in columns, since cleaning takes that layout away.
func markColumns(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		if len(lines) > 1 && columns().MatchString(line) {
			lines[i] = "> " + line
		}
	}
	return strings.Join(lines, "\n")
}

func (m *message) read(s string, fenced bool) {
	for i, part := range strings.Split(s, "```") {
		wrapped, inPaste := false, false
		for line := range strings.SplitSeq(part, "\n") {
			// Output has lines such as "Duration: 8s" that only their neighbours give away.
			inPaste = isPasted(line) || inPaste && (label().MatchString(line) || strings.Contains(line, " | ") || measurement().MatchString(line))
			if fenced != (i%2 == 1) || inPaste {
				m.notePasted(text.Cut(line, 400))
				wrapped = false
				continue
			}
			own := ownWords(line)
			if own != "" && wrapped && plainWord().MatchString(strings.Fields(own)[0]) && !listMarker().MatchString(line) {
				m.prose[len(m.prose)-1] += " " + own
			} else if own != "" {
				m.prose = append(m.prose, own)
			}
			wrapped = own != "" && len(line) > 60
		}
	}
}

func isPasted(line string) bool {
	const longestSentence = 300
	letters := 0
	for _, r := range line {
		if unicode.IsLetter(r) || unicode.IsMark(r) || r == ' ' {
			letters++
		}
	}
	if len(line) > longestSentence {
		return letters*3 < title.Length(line)*2 || pastedLine().MatchString(line[:longestSentence]+"…")
	}
	return letters*2 < title.Length(line) && !strings.Contains(line, "://") && title.KindOfVerb(line) == title.Unknown || pastedLine().MatchString(line)
}

func (m *message) notePasted(line string) {
	if m.hasError {
		return
	}
	isCode := strings.HasSuffix(line, "{") || strings.HasSuffix(line, ";") || strings.HasPrefix(line, "raise ")
	if match := errorHeadline().FindStringSubmatch(line); match != nil && !isCode {
		m.pasted, m.hasError = ownWords(match[1]+match[2]+match[3]), true
	} else if match := definition().FindStringSubmatch(line); match != nil && m.pasted == "" {
		m.pasted = match[1] + "()"
	}
}

// ownWords takes the markup and the noise out of a line of prose. A line that is only a path or a link comes back empty.
func ownWords(line string) string {
	line = markdownLink().ReplaceAllString(listMarker().ReplaceAllString(line, ""), "$1")
	line = strings.NewReplacer("`", "", "’", "'", ":**", ":", "**:", ":", redact.Mark+"@", "", `"`+redact.Mark+`"`, redact.Mark).Replace(line)
	line = ticketLink().ReplaceAllString(line, "#$1")
	if link := verbAndLink().FindStringSubmatch(line); link != nil && title.KindOfVerb(line) != title.Unknown {
		line = link[1] + path.Base(link[2])
	}
	line = noise().ReplaceAllString(line, " ")
	if only := strings.TrimSpace(line); !strings.ContainsFunc(only, func(r rune) bool { return r == ' ' || title.IsUnspaced(r) }) && strings.ContainsAny(only, `/\@#`) {
		return ""
	}
	line = filePath().ReplaceAllStringFunc(line, func(p string) string {
		const longestPath = 24
		if p = strings.TrimLeft(p, " @"); len(p) > longestPath {
			p = path.Base(strings.ReplaceAll(p, `\`, "/"))
		}
		return " " + p
	})
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || title.IsPictograph(r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		const longestWord = 70
		return len(word) > longestWord && len(word) == title.Length(word)
	}), " ")
}

var (
	sentenceEnd  = text.Pattern(`[.!?;…]+(?: |$)|[。！？；]+`)
	abbreviation = text.Pattern(`^(?:(?:\pL\.)+\pL|(?i:vs|etc|approx)|St|Dr|Mrs?|Prof)\. |^(?i:no|nr)\. \d`)
)

// sentences keeps the closing mark of each.
func sentences(line string) (all []string) {
	start := 0
	for _, at := range sentenceEnd().FindAllStringIndex(line, 20) {
		lastWord := strings.LastIndexByte(line[:at[0]], ' ') + 1
		if !abbreviation().MatchString(line[lastWord:min(len(line), at[1]+1)]) && !strings.HasSuffix(line[:at[0]], "/") {
			all = append(all, strings.TrimSpace(line[start:at[1]]))
			start = at[1]
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		all = append(all, rest)
	}
	return all
}
