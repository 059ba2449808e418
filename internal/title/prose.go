package title

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/redact"
)

// How many characters of a request are read for its task.
const (
	firstRequestReach = 12000
	laterRequestReach = 1200
)

// A request is a user's message, with their own sentences apart from what they pasted.
type request struct {
	prose   []string
	failure string   // the headline of a pasted error
	defined string   // the first name that pasted code defines
	code    []string // the words marked as code, whose case must stay
}

var (
	pastedLine = pattern(`^(?:[$➜❯>│|+✓✔✗✖×⠇^~]|at \S+(?: \(|:\d|\(|$)|File "|Traceback |goroutine \d|Caused by|npm (?i:err|warn)|PS [A-Z]:|\w+@[\w.-]+[: ]|@@|---|===|diff --git|//|/\*|#include|#!|#\d+ 0x|` +
		`\[?\d{4}[-/]\d\d[-/]\d\d|\[?\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:|\[[\w .:/-]+\] |\[?(?:INFO|WARN|WARNING|DEBUG|ERROR|FATAL|TRACE|FAIL|FAILED|PASS)\b|\d+ \||\S+\.\w+[:(]\d+\S*(?:$|[:)] | \+0x)|` +
		`(?:[\w.$]*(?:Error|Exception)|Uncaught \w+|Unhandled \w+|panic|fatal|fatal error|error(?:\[\w+\]| \w+\d)?|warning|note|help|Expected|Received): |Exception in thread|thread '|exit (?:status|code) \d|` +
		`(?:import|from) \S+(?: import .*| from .*|;)?$|package \w+$|(?:const|let|var) \w+ :?=|(?:def|class) \w+.*:$|return \S+$|[\w.\[\]]+ :?= |"[\w-]+": |[\w.*()]+\(.*\)$|<\/?\w[^>]*>(?:$|<))|(?:[{}]|\);|\S=.*;)$`)
	errorHeadline = pattern(`(?:^|[\s.])(\w*[a-z](?:Error|Exception))\b(?:: (.+))?|(?:^|\s)(panic): (?:runtime error: )?(.+)|` +
		`(?:^|[\s\[])(?i:error|fatal|ERR! code)(?:\[(\w+)\]| ([A-Z]+\d+))?(?:\]?:|\]|(?:\b)) +(.+)|(?:FAIL:?|FAILED) (\S+)`)
	definition = pattern(`\b(?:func(?: \([^)]*\))?|function|def|class|fn|struct|interface) (\w{3,})`)
	chineseEnd = pattern(` [\p{Han}\p{Hiragana}\p{Katakana}][^a-zA-Z]*$`)

	heading      = pattern(`^(?:#{1,6} |[-*•] (?:\[[ x]\] )?|\d{1,2}[.)] |\d{1,2}、)`)
	markdownLink = pattern(`!?\[([^\]]*)\]\(\S+\)`)
	link         = pattern(`<?https?://[!#-&*-;=?-~]+>?`)
	attachment   = pattern(`(?i)['"]/[^'"]*\.(?:png|jpe?g|gif|webp)['"]|(?:^| )/(?:tmp|var|private|Users|home)/\S*\.(?:png|jpe?g|gif|webp)|\[(?:image|paste|pasted)[^\]]*\]|:\w+:(?: |$)`)
	longPath     = pattern(`(?:^| )(?:[~/]|[A-Z]:\\)[\w./\\@-]{40,}`)
	aside        = pattern(` \([^()]*\)|（[^（）]*）`)
	mention      = pattern(`(^| )@([\w./-]+\.\w+)`)
	ticket       = pattern(`^/[^/]+/[^/]+/(?:-/)?(issues|pull|merge_requests)/(\d+)`)
	attachedFile = pattern(`(?s)<file name=.*?</file>|^---\n.*?\n---\n`)
)

func readRequest(c config.Naming, message string, reach int) (r request) {
	message = excerpt(c, message, reach)
	// A cut may have taken one of a pair of fences, so each end is read by itself.
	head, tail, _ := strings.Cut(attachedFile().ReplaceAllString(message, ""), omission)
	r.read(head, false)
	if _, wholeLines, ok := strings.Cut(tail, "\n"); ok {
		tail = wholeLines
	}
	r.read(tail, strings.Count(tail, "```")%2 == 1)
	return r
}

func (r *request) read(message string, fenced bool) {
	for i, part := range strings.Split(message, "```") {
		wrapped := false
		for line := range strings.SplitSeq(part, "\n") {
			if fenced != (i%2 == 1) || isPasted(line) {
				r.notePasted(line)
				wrapped = false
				continue
			}
			for _, span := range codeSpan().FindAllStringSubmatch(line, 20) {
				r.code = append(r.code, strings.Fields(span[1])...)
			}
			own := ownWords(line)
			if own != "" && wrapped && plainWord().MatchString(strings.Fields(own)[0]) && !heading().MatchString(line) {
				r.prose[len(r.prose)-1] += " " + own
			} else if own != "" {
				r.prose = append(r.prose, own)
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
		return letters*3 < length(line)*2 || pastedLine().MatchString(line[:longestSentence]+"…")
	}
	return letters*2 < length(line) && !strings.Contains(line, "://") || pastedLine().MatchString(line)
}

func (r *request) notePasted(line string) {
	line = line[:min(len(line), 400)]
	if remark := chineseEnd().FindString(line); remark != "" && errorHeadline().MatchString(line) && chineseGrammar().MatchString(remark) {
		r.prose, line = append(r.prose, strings.TrimSpace(remark)), strings.TrimSuffix(line, remark)
	}
	if r.defined == "" {
		if match := definition().FindStringSubmatch(line); match != nil {
			r.defined, r.code = match[1], append(r.code, match[1])
		}
	}
	if r.failure != "" || strings.HasSuffix(line, "{") || strings.HasSuffix(line, ";") || strings.HasPrefix(line, "raise ") {
		return
	}
	if match := errorHeadline().FindStringSubmatch(strings.ToValidUTF8(line, "")); match != nil {
		name, detail := match[1]+match[3]+match[5]+match[6]+match[8], ownWords(match[2]+match[4]+match[7])
		for _, end := range []string{". ", ": ", "; ", " at ", " ["} {
			if before, _, _ := strings.Cut(detail, end); strings.Contains(before, " ") {
				detail = before
			}
		}
		r.failure = strings.Trim(name+": "+detail, ": ")
	}
}

// ownWords takes the markup and the noise out of a line of prose.
func ownWords(line string) string {
	line = markdownLink().ReplaceAllString(heading().ReplaceAllString(line, ""), "$1")
	line = link().ReplaceAllStringFunc(line, linkName)
	line = attachment().ReplaceAllString(line, " ")
	line = longPath().ReplaceAllStringFunc(line, func(p string) string { return " " + path.Base(strings.ReplaceAll(p, `\`, "/")) })
	line = mention().ReplaceAllString(aside().ReplaceAllString(line, ""), "$1$2")
	line = strings.NewReplacer("`", "", "’", "'", "="+redact.Mark, "", `"`+redact.Mark+`"`, "", redact.Mark, "").Replace(bold().ReplaceAllString(line, "$1"))
	line = strings.Map(func(r rune) rune {
		if isPictograph(r) {
			return ' '
		}
		return r
	}, line)
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool {
		const longestWord = 70
		return len(word) > longestWord && isASCII(word)
	})
	if len(words) == 1 && slashCommand().MatchString(words[0]) {
		return ""
	}
	return strings.Join(words, " ")
}

// linkName is what a person would call a link: "issue #12", a repository, a file or a host.
func linkName(match string) string {
	address := strings.TrimRight(strings.Trim(match, "<>"), ".,;:!?")
	end := match[strings.Index(match, address)+len(address):]
	end = strings.TrimPrefix(end, ">")
	u, err := url.Parse(strings.Replace(address, redact.Mark+"@", "", 1))
	if err != nil {
		return end
	}
	segments := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	host := strings.TrimPrefix(u.Hostname(), "www.")
	switch number := ticket().FindStringSubmatch(u.EscapedPath()); {
	case number != nil && number[1] == "issues":
		return "issue #" + number[2] + end
	case number != nil:
		return "PR #" + number[2] + end
	case slices.Contains(segments, "blob") || slices.Contains(segments, "browse"):
		return safeSegment(segments[len(segments)-1]) + end
	case (host == "github.com" || host == "gitlab.com") && len(segments) >= 2:
		return safeSegment(segments[0]+"/"+strings.TrimSuffix(segments[1], ".git")) + end
	case (host == "localhost" || host == "127.0.0.1") && len(segments) > 0:
		return u.EscapedPath() + end
	}
	return host + end
}

// safeSegment undoes the unescaping of a path, which may have let controls in.
func safeSegment(s string) string { return (&url.URL{Path: s}).EscapedPath() }

var (
	sentenceEnd  = pattern(`[.!?;…]+(?: |$)|[。！？；]+`)
	abbreviation = oneOf("e.g i.e vs etc z.b approx")
)

// sentences keeps the closing mark of each.
func sentences(line string) (all []string) {
	start := 0
	for _, at := range sentenceEnd().FindAllStringIndex(line, -1) {
		lastWord := line[strings.LastIndexByte(line[:at[0]], ' ')+1 : at[0]]
		if !abbreviation(lastWord) && !strings.HasSuffix(lastWord, "/") {
			all = append(all, strings.TrimSpace(line[start:at[1]]))
			start = at[1]
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		all = append(all, rest)
	}
	return all
}
