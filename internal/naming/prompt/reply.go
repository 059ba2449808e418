package prompt

import (
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

const thinkingName = `[\w:]*(?:think|thought|reason|analysis|scratchpad|reflection)\w*`

// reasoning matches a fenced or tagged block, which may never end, and text before a closing tag whose opening was in the provider's template.
// A tag amid the words of a single line is part of a title, as in "Strip <think> tags".
var reasoning = text.Pattern("(?is)^\\s*(?:```|~~~)+ ?"+thinkingName+"\\n.*?(?:\\n(?:```|~~~)+|$)",
	`^(?:.*[^ ]|(?:[<\[◁]|.*\n).*)?[<\[◁]/`+thinkingName+`[>\]▷]`,
	`(?:^|\n)\s*[<\[◁]`+thinkingName+`[>\]▷].*`)

func withoutReasoning(reply string) string {
	return strings.TrimSpace(reasoning().ReplaceAllString(reply, ""))
}

// decoration matches what may stand around a title, which is its one group that has matched.
var decoration = text.Pattern("(?s)^```(?:text|plaintext|markdown)?\\n(.*)\\n```$",
	`^(?:#+ |[-*•] |(?i:(?:session )?(?:title|name)|标题) ?[:：])(.*)$`,
	`^"([^"]*)"$|^'([^']*)'$|^“([^”]*)”$|^「([^」]*)」$|^\*([^*]+)\*$|^__(.* .*)__$`,
	`^(.*[^/.。!！…])[.。!！…]+$`)

// remark matches a title that is set apart from a comment on it.
var remark = text.Pattern(`^(?:\*\*|["“])[^*"”]+(?:\*\*|["”]) [-–—(]`)

// markup matches bold or a code span.
var markup = text.Pattern(`\*\*([^\s*/](?:[^*]*[^\s*/])?)\*\*`, "`+([^`\\n]+)`+")

// undecorated removes a fence, a label, quotes, markup and a full stop, in whatever order they were put on.
func undecorated(s string) string {
	for before := ""; s != before; {
		before, s = s, strings.TrimSpace(markup().ReplaceAllString(s, "$1$2"))
		if match := decoration().FindStringSubmatch(s); match != nil {
			s = strings.Join(match[1:], "")
		}
	}
	return s
}

var reasonStart = text.Pattern(`^(?: ?[\n|｜(（:：.。,，—–]| -| no )`)

// verdictIn returns Keep or Skip if the reply is that word, perhaps with a reason after it. "Keep session alive" is a title.
func verdictIn(reply string) OutcomeKind {
	for _, kind := range []OutcomeKind{Keep, Skip} {
		rest, starts := strings.CutPrefix(reply, strings.ToUpper(string(kind)))
		if strings.EqualFold(reply, string(kind)) || starts && reasonStart().MatchString(rest) {
			return kind
		}
	}
	return ""
}

// segmentsOf splits a structured line. One with no bars is a topic, and one with too many has none.
func segmentsOf(line string) title.Title {
	if strings.Count(line, "｜") < 2 {
		line = strings.ReplaceAll(line, "|", "｜")
	}
	parts := strings.Split(strings.Trim(line, "｜ "), "｜")
	switch len(parts) {
	case 1:
		return title.Title{Topic: undecorated(parts[0])}
	case 2:
		return title.Title{Type: undecorated(parts[0]), Topic: undecorated(parts[1])}
	case 3:
		return title.Title{Type: undecorated(parts[0]), Topic: undecorated(parts[1]), Progress: undecorated(parts[2])}
	}
	return title.Title{}
}
