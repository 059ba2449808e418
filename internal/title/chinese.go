package title

import "strings"

// chineseVerbAt returns the verb that s starts with, and the rest. A verb of
// one character is often just the start of a noun: 加载, 写入.
func chineseVerbAt(s string) (chineseVerb, string, bool) {
	for _, v := range chineseVerbs() {
		if len(s) < len(v.typed) || !strings.EqualFold(s[:len(v.typed)], v.typed) {
			continue
		}
		rest := s[len(v.typed):]
		if length(v.typed) == 1 && rest != "" && !chineseQuantity().MatchString(rest) && !isChineseObject(v.typed, rest) {
			continue
		}
		if v.typed[0] < 0x80 && rest != "" && scriptOf([]rune(rest)[0]) == latin {
			continue
		}
		if !strings.HasPrefix(rest, "下载") && !strings.HasPrefix(rest, "下单") && !strings.HasPrefix(rest, "下拉") && !strings.HasPrefix(rest, "个人") {
			rest = chineseMeasure().ReplaceAllString(strings.TrimSpace(rest), "")
		}
		return v, strings.TrimSpace(rest), true
	}
	return chineseVerb{}, s, false
}

var startsCompound = pattern(`^(?:加[载密入速班]|写[入法]|改[动变版]|查[询]|看[板不起到]|发[送现生票]|读[取写]|转[账发]|测[量]|找[不回]|建[议]|跑[不]|做[法]|补[丁全贴]|换[行]|画[面布]|搞[不]|讲[师]|修[饰]|搭[配])`)

func isChineseObject(verb, rest string) bool {
	return length(rest) >= 2 && !startsCompound().MatchString(verb+rest)
}

// verbWithin finds the first verb after the start of s.
func verbWithin(s string) (before string, v chineseVerb, rest string, ok bool) {
	for i, r := range s {
		if i == 0 || !isHan(r) {
			continue
		}
		// The last verb-like word of 给导出功能加个按钮 is the verb, so one that takes a measure word wins.
		if found, after, is := chineseVerbAt(s[i:]); is && (!ok || chineseQuantity().MatchString(s[i+len(found.typed):]) && !chineseQuantity().MatchString(s[len(before)+len(v.typed):]) && i >= len(before)+len(v.typed)) {
			before, v, rest, ok = s[:i], found, after, true
		}
	}
	return strings.TrimSpace(before), v, rest, ok
}

func categoryOfChinese(s string) category {
	if v, _, ok := chineseVerbAt(s); ok {
		return v.kind
	}
	if chineseSymptom().MatchString(s) {
		return fix
	}
	return unknown
}

func chineseTasks(sentence string) (tasks []task) {
	previous := ""
	for _, clause := range chineseClauses(sentence) {
		t := chineseClause(clause)
		// In 点击保存后，页面就崩溃了 the first clause is part of the fault.
		if t.kind == fix && t.implied && chineseCondition().MatchString(previous) && chineseSymptom().MatchString(clause) {
			t = chineseClause(previous + clause)
		}
		t.phrase, previous = chinesePhrase, clause
		tasks = append(tasks, t)
	}
	return tasks
}

var (
	chineseCondition = pattern(`(?:后|时|的时候)$`)
	chinesePause     = pattern(`(\p{Han}) (\p{Han})`)
)

func chineseClauses(sentence string) (clauses []string) {
	sentence = chinesePause().ReplaceAllString(sentence, "$1，$2")
	start := 0
	for _, at := range append(chineseClauseEnd().FindAllStringIndex(sentence, -1), []int{len(sentence), len(sentence)}) {
		mark := sentence[at[0]:at[1]]
		if len(mark) == 1 && at[1] < len(sentence) && sentence[at[1]] < 0x80 || mark == "不过" && at[0] > start {
			continue // inside std::vector, or 编译不过
		}
		if clause := withoutChineseLeadIn(strings.TrimSpace(sentence[start:at[0]])); clause != "" && !chineseSmallTalk().MatchString(clause) {
			clauses = append(clauses, clause)
		}
		start = at[1]
	}
	return clauses
}

func withoutChineseLeadIn(s string) string {
	for {
		rest := chineseLeadIn().ReplaceAllString(s, "")
		if after := chineseWeakLeadIn().ReplaceAllString(rest, ""); after != rest {
			if _, _, isOrder := chineseVerbAt(after); isOrder || chineseLeadIn().MatchString(after) || strings.IndexAny(after, "把将给为在用对") == 0 {
				rest = after
			}
		}
		if rest == s {
			return chineseParticles().ReplaceAllStringFunc(s, func(end string) string {
				if strings.HasSuffix(strings.TrimSuffix(s, end), "不") || strings.HasSuffix(strings.TrimSuffix(s, end), "挂") {
					return "了"
				}
				return ""
			})
		}
		s = rest
	}
}
