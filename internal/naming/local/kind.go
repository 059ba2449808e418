package local

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

// These match the words that show a kind of work where the verb does not.
var (
	fault = text.Pattern(
		`(?i)\b(?:bugs?|buggy|broke|broken|breaks|crash\w*|fail\w*|errors?|exception|panics?|regression|flaky|wrong\w*|incorrect\w*|invalid|missing|blank|stuck|hangs?|freez\w+|`+
			`leak\w*|corrupt\w*|duplicated?|twice|overlap\w*|disappear\w*|dies|killed|throws|rejects|ignores|skips|loses|lost|tim(?:es?|ing) out|off by (?:one|\d)|`+
			`deadlock|race condition|out of memory|flickers?|50[0234]s?|stopped|no longer|never|nothing|(?:is|are) .* instead of|`+
			`keeps \w+ing|keep (?:get|be)\w*ing|(?:do|does|did|is|are|was|has|wo|ca)n'?t|cannot|unable|(?:does|did|is|are|will) not|not \w+(?:ing|ed))\b`,
		`报错|報錯|错误|失败|失敗|崩溃|异常|无法|無法|不了|不到|不对|不生效|没反应|沒有反應|白屏|闪退|卡死|空指针|バグ|エラー|ない$|ません|오류|에러|버그|안 ?[돼됩되]|(?:^| )[안못] `,
		`(?i)ошибк|падает|слома|помилк|(?:^| )не |\b(?:fehler|falsch|stürzt|nicht|falla|falha|erreur|erro|errore|no funciona|não|ne \S+ (?:pas|plus))\b`)
	slowness = text.Pattern(`(?i)\b(?:slow\w*|sluggish|lag(?:s|gy)|faster|(?:make|be) .*fast|performance|latency|n\+1|lazy.?load\w*|takes (?:\w+ )?(?:\d+ ?(?:s|sec|min)\w*|forever|ages|too long))\b`,
		`太慢|很慢|卡顿|性能|遅い|느려|медленн|тормоз|(?i:\b(?:langsam|lent[oa]|lente)\b)`)
	writing    = text.Pattern(`(?i)\b(?:docs|documentation|docstrings?|jsdoc|readme|changelog|release notes|runbook|tutorial|guide)(?:$|[^\w/])`, `文档|文檔|注释|ドキュメント|문서|(?i:документаци|\b[dD]o[ck]umenta[tc]i[oó]n)`)
	releasing  = text.Pattern(`(?i)\bthe (?:\S+ )?release$|^(?:cut|tag|prepare) (?:\w+ )?(?:v?\d+\.\d|release)`)
	comparison = text.Pattern(`(?i)\b(?:vs\.?|versus|alternatives?|pros and cons|cheapest|best (?:\w+ )?(?:library|tool|provider|option)s?)\b|^should (?:we|i) .* or `)
	tests      = text.Pattern(`(?i)^\w+ (?:\S+ ){0,2}tests?\b`)
	why        = text.Pattern(`(?i)^(?:why|warum|pourquoi|почему) |为什么`)
	newThing   = text.Pattern(`(?i)^(?:an?|the) `)
	condition  = text.Pattern(`(?i) (?:if|who|so|after|unless|in case) `)
	predicate  = text.Pattern(`(?i) (?:is|are|was|were|(?:is|are|was|does|did|wo)n'?t|does not|fails|crashes|hangs|throws|returns \d+|keeps|(?:failed|failing)(?:$| (?:on|with|since|after|when|in|at|again)))(?: |$)`)
	howTo      = text.Pattern(`(?i)^how (?:do|can|should) (?:i|we) `)
)

// KindOf tells what kind of work a few words describe. It is Unknown unless they show it.
func KindOf(clause string) title.Kind { return kindOf(clause, false) }

func kindOf(clause string, asked bool) title.Kind {
	verb := orderIn(clause)
	if asked {
		verb = verbOf(clause)
	}
	// "Add" and "make" leave it to their object to say what the work is.
	open := verb == title.Unknown || verb == title.Feature || verb == title.AnyChange
	head := subjectOf(clause)
	isQuestion := verb == title.Unknown && !asked && question().MatchString(clause)
	switch {
	case !open && (verb != title.Release || !writing().MatchString(head)):
		return verb
	case comparison().MatchString(clause) && verb != title.Feature:
		return title.Research
	case slowness().MatchString(clause) && verb != title.Feature:
		return title.Optimization
	case isQuestion && why().MatchString(clause) && fault().MatchString(clause):
		return title.Fix
	case isQuestion && howTo().MatchString(clause):
		return title.Unknown
	case isQuestion && !strings.Contains(clause, "怎么解决"):
		return title.Exploration
	case releasing().MatchString(clause):
		return title.Release
	case verb == title.Unknown && !asked && fault().MatchString(mainPart(clause)) && !strings.Contains(clause, " should "):
		return title.Fix
	case writing().MatchString(head):
		return title.Documentation
	case verb == title.Feature && tests().MatchString(clause):
		return title.Testing
	case verb == title.Feature, asked && verb == title.Unknown && newThing().MatchString(clause), strings.HasPrefix(strings.ToLower(clause), "set up "):
		return title.Feature
	case verb == title.AnyChange && (fault().MatchString(head) || strings.Contains(clause, " why ") && fault().MatchString(clause)):
		return title.Fix
	}
	return title.Unknown
}

// orderIn is title.KindOfVerb, unless the first word is the subject, as in "build fails on arm64".
func orderIn(clause string) title.Kind {
	verb := title.KindOfVerb(clause)
	if at := predicate().FindStringIndex(clause); at != nil && verb != title.AnyChange && verb != title.Fix {
		if subject := strings.Fields(clause[:at[0]]); len(subject) <= 2 && !slices.ContainsFunc(subject, title.IsFunctionWord) {
			return title.Unknown
		}
	}
	return verb
}

// mainPart leaves out a condition or a purpose: "pause it after 50 failures" reports no fault.
func mainPart(clause string) string {
	if at := condition().FindStringIndex(clause); at != nil {
		return clause[:at[0]]
	}
	return clause
}

// subjectOf is the start of a clause, up to the first preposition that follows its object.
func subjectOf(clause string) string {
	words := strings.Fields(clause)
	for i := 2; i < len(words); i++ {
		if title.IsConnective(words[i]) {
			return strings.Join(words[:i], " ")
		}
	}
	return clause
}

// verbOf is title.KindOfVerb for a verb that may end in -ing, as after "would you mind".
func verbOf(clause string) title.Kind {
	first, _, _ := strings.Cut(strings.ToLower(clause), " ")
	if stem, ok := strings.CutSuffix(first, "ing"); ok && stem != "" {
		return cmp.Or(title.KindOfVerb(stem), title.KindOfVerb(stem+"e"), title.KindOfVerb(stem[:len(stem)-1]))
	}
	return title.KindOfVerb(clause)
}
