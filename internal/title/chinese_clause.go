package title

import (
	"strings"
	"unicode"
)

func chineseClause(s string) task {
	v, rest, isOrder := chineseVerbAt(s)
	if isOrder && v.kind != fix && v.kind != feature {
		// In 看看为什么登录失败 and 解释一下X是什么 the verb only introduces the point.
		if inner := chineseClause(rest); rest != "" && inner.strength >= partial && (v.strength == groundwork || chineseWhy().MatchString(rest) || v.kind == exploration && inner.implied) {
			return inner
		}
	}
	if t, ok := chineseQuestion(s); ok {
		return t
	}
	if match := chineseDisposal().FindStringSubmatch(s); match != nil {
		v, _, _ := chineseVerbAt(strings.TrimRight(match[2], "成为到"))
		v.formal, v.implied, v.strength = "", false, stated
		if v.kind == unknown {
			v.kind = feature
		}
		return chineseOrder(v, "将"+spaced(chineseMeasure().ReplaceAllString(match[1], ""), match[2], strings.TrimSpace(match[3])))
	}
	if t, ok := chineseOrderAfterNoun(s); ok {
		return t
	}
	if match := chineseWish().FindStringSubmatch(s); match != nil && !isOrder && !endsInVerb(s) {
		wanted := chineseVerb{verb: verb{kind: feature, strength: stated}, formal: "实现"}
		return chineseOrder(wanted, spaced(match[1]+match[2], match[3]))
	}
	faultAt := chineseSymptom().FindStringIndex(s)
	// 导出失败 and 导出太慢 start with a verb, but report a fault. A measure word after the verb shows an order.
	reportsFault := isOrder && v.kind != fix && faultAt != nil && rest == strings.TrimSpace(s[len(v.typed):]) && !handlesFault().MatchString(s[faultAt[1]:])
	reportsSlowness := v.kind != optimization && chineseSlowness().MatchString(s)
	if isOrder && !reportsFault && !reportsSlowness {
		return chineseOrder(v, rest)
	}
	if at := chineseSlowness().FindStringIndex(s); at != nil {
		return chineseOrder(chineseVerb{verb: verb{optimization, stated, true}, formal: "优化"}, s[:at[0]])
	}
	if faultAt != nil {
		return chineseFault(s)
	}
	if match := chineseStale().FindStringSubmatch(s); match != nil {
		return chineseOrder(chineseVerb{verb: verb{kind: feature, strength: stated}, formal: "更新"}, match[1])
	}
	// 登录接口加个验证码 leaves out the 给, and only its measure word shows the verb.
	if before, v, rest, ok := verbWithin(s); ok && rest != "" && chineseStrength(before) == stated && chineseCounted().MatchString(strings.TrimPrefix(strings.TrimSpace(s[len(before):]), v.typed)) {
		return chineseOrder(v, spaced(before, "的", rest))
	}
	// 登录页面的样式调整一下 has its verb last.
	if endsInVerb(s) {
		before, v, _, _ := verbWithin(s)
		return chineseOrder(v, strings.TrimSuffix(strings.TrimSuffix(before, "需要"), "帮我"))
	}
	return task{kind: exploration, strength: min(remark, chineseStrength(s)), object: s}
}

func endsInVerb(s string) bool {
	_, _, rest, ok := verbWithin(s)
	return ok && rest == ""
}

// chineseWish is a thing wanted, or how something ought to be.
var chineseWish = pattern(`^(?:一个|让)(.+)|^(.+?)(?:应该|需要|必须)([^是].+)`)

var (
	chineseStale   = pattern(`^(.+?) ?(?:已经)?(?:太旧|太老|过时)$`)
	chineseCounted = pattern(`^一?[个個份套]`)
)

// handlesFault follows a symptom that is the subject of a feature: 添加失败重试.
var handlesFault = pattern(`^(?:时的|后的|的)?(?:处理|重试|提示|日志|告警|监控|机制|页面|上报|检测|时间|配置|通知)`)

// chineseOrderAfterNoun reads 把X删掉, 给X加Y and 用X写Y.
func chineseOrderAfterNoun(s string) (task, bool) {
	if strings.HasPrefix(s, "为什么") || strings.HasPrefix(s, "对比") || strings.HasPrefix(s, "对接") || strings.HasPrefix(s, "用户") || strings.HasPrefix(s, "在线") {
		return task{}, false
	}
	if object, ok := strings.CutPrefix(s, "把"); ok {
		if before, v, rest, ok := verbWithin(object); ok {
			return chineseOrder(v, spaced(before, rest)), true
		}
	}
	if match := chineseTarget().FindStringSubmatch(s); match != nil && !chineseSymptom().MatchString(s) {
		if before, v, rest, ok := verbWithin(match[1]); ok {
			owner := chinesePlace().ReplaceAllString(chineseMeasure().ReplaceAllString(before, ""), "")
			if rest == "" || chineseStrength(owner) == vague {
				return chineseOrder(v, spaced(owner, rest)), true
			}
			return chineseOrder(v, spaced(owner, "的", rest)), true
		}
	}
	if match := chineseMeans().FindStringSubmatch(s); match != nil {
		if before, v, rest, ok := verbWithin(match[1]); ok && rest != "" {
			return chineseOrder(v, spaced(before, rest)), true
		}
	}
	return task{}, false
}

func chineseQuestion(s string) (task, bool) {
	explain := chineseVerb{verb: verb{exploration, stated, true}, formal: "了解"}
	if match := chineseCompare().FindStringSubmatch(s); match != nil {
		object := match[1]
		if object == "" {
			object = spaced(match[2], "和", match[3])
		}
		if _, rest, isOrder := chineseVerbAt(object); isOrder {
			object = rest
		}
		return chineseOrder(chineseVerb{verb: verb{research, stated, false}, formal: "对比"}, object), true
	}
	if chineseWhy().MatchString(s) {
		s = chineseWhy().ReplaceAllString(s, "")
		if chineseSymptom().MatchString(s) || chineseSlowness().MatchString(s) || chineseStrength(s) == vague {
			if at := chineseSlowness().FindStringIndex(s); at != nil {
				return chineseClause(s), true
			}
			return chineseFault(s), true
		}
		return chineseOrder(explain, spaced(s, "的原因")), true
	}
	if match := chineseHowWorks().FindStringSubmatch(s); match != nil {
		return chineseOrder(explain, spaced(match[1], "的原理")), true
	}
	if match := chineseWhat().FindStringSubmatch(s); match != nil {
		return chineseOrder(explain, match[1]+match[2]), true
	}
	if match := chineseHowTo().FindStringSubmatch(s); match != nil {
		owner := chinesePlace().ReplaceAllString(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(match[1]), "在"), "是"), "")
		t := chineseClause(strings.TrimSpace(match[2]))
		if t.verb == "" && t.strength <= remark {
			return chineseOrder(explain, spaced(owner, "如何", match[2])), true
		}
		if t.object = spaced(owner, t.object); t.kind != fix && t.kind != optimization {
			t.kind, t.implied = exploration, false
		}
		t.strength = chineseStrength(t.object)
		return t, true
	}
	return task{}, false
}

func chineseFault(s string) task {
	t := chineseOrder(chineseVerb{verb: verb{fix, stated, true}, formal: "修复"}, s)
	if chineseStrength(chineseSymptom().ReplaceAllString(s, "")) == vague {
		t.strength = vague
	}
	return t
}

func chineseOrder(v chineseVerb, object string) task {
	t := task{kind: v.kind, verb: v.formal, implied: v.implied, object: strings.TrimSpace(object), strength: min(v.strength, chineseStrength(object))}
	switch {
	case t.kind != feature:
	case chineseAboutDocs().MatchString(object):
		t.kind = documentation
	case chineseAboutTest().MatchString(object):
		t.kind = testWork
	}
	return t
}

func chineseStrength(object string) strength {
	n := sizeOf(chineseEmpty().ReplaceAllString(object, " "))
	switch weight := n.chinese + 4*n.words; {
	case weight < 2:
		return vague
	case weight < 4:
		return partial
	}
	return stated
}

// spaced joins parts, with a space wherever one side is not Chinese.
func spaced(parts ...string) (joined string) {
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if joined != "" && part != "" && (joined[len(joined)-1] < unicode.MaxASCII || part[0] < unicode.MaxASCII) {
			joined += " "
		}
		joined += part
	}
	return joined
}

var (
	chineseWordy  = pattern(`的时候|之后|以后|就会|会(?:报|出现|导致|崩)|[后时面][就会]`)
	chineseCoda   = pattern(`的(?:问题|(?i: ?bug)|情况|现象)$`)
	chineseJoin   = pattern(`并|以及|同时|还有|用来|用于|方便|使得|让|、|和|与`)
	chineseBreak  = pattern(`[的时后在从对给把被和与或到为里中上下 ]`)
	chineseDangle = pattern(`(?:[的地得和与或在从对给把被将为是就都也还很 、]|到|以及|关于)+$`)
)

// chinesePhrase shortens by whole modifiers, since there are no spaces to show where a word ends.
func chinesePhrase(verb, object string, limit size) string {
	object = chineseFiller().ReplaceAllString(object, "")
	object = chineseWordy().ReplaceAllStringFunc(object, strings.NewReplacer("的时候", "时", "之后", "后", "以后", "后", "就", "", "会", "").Replace)
	object = strings.ReplaceAll(object, "时时", "时")
	if rest, ok := strings.CutPrefix(object, "将"); ok {
		object = spaced("将", rest)
	}
	if trimmed := chineseCoda().ReplaceAllString(object, ""); chineseSymptom().MatchString(trimmed) {
		object = trimmed
	}
	fits := func(s string) bool { return sizeOf(spaced(verb, s)).within(limit) }
	if at := chineseJoin().FindStringIndex(object); !fits(object) && at != nil && chineseStrength(object[:at[0]]) == stated {
		object = object[:at[0]]
	}
	if tight := strings.Join(strings.Fields(strings.ReplaceAll(object, "的", "")), " "); !fits(object) && fits(tight) {
		object = tight
	}
	// The head of a Chinese phrase comes last, so modifiers go from the front.
	for _, at := range chineseBreak().FindAllStringIndex(object, -1) {
		if rest := object[at[1]:]; !fits(object) && fits(rest) && chineseStrength(rest) == stated && strings.Contains("的时后里中 ", object[at[0]:at[1]]) {
			object = rest
			break
		}
	}
	for _, at := range last(chineseBreak().FindAllStringIndex(object, -1), len(object)) {
		if head := object[:at[0]]; !fits(object) && fits(head) && chineseStrength(head) == stated {
			object = head
		}
	}
	return chineseDangle().ReplaceAllStringFunc(spaced(verb, object), func(end string) string {
		if end == "到" || end == "对" { // 找不到, 不对
			return end
		}
		return ""
	})
}
