package title

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// AnyChange is the kind of a verb that asks for work without saying which.
const AnyChange = Chore + 1

var englishVerbs = sync.OnceValue(func() map[string]Kind {
	verbs := map[string]Kind{}
	for kind, list := range map[Kind]string{
		Feature:       "add implement create build support enable allow let introduce integrate generate write put setup scaffold expose show display send",
		Design:        "design redesign architect plan sketch restyle",
		Fix:           "fix debug repair resolve troubleshoot diagnose correct patch unbreak",
		Optimization:  "optimize optimise speed accelerate shrink reduce profile cache parallelize parallelise",
		Release:       "release publish deploy ship",
		Exploration:   "explain describe walk summarize summarise understand explore trace",
		Documentation: "document",
		Research:      "research compare evaluate survey",
		Refactoring:   "refactor simplify rename extract split clean cleanup tidy dedupe deduplicate consolidate restructure convert migrate port delete remove",
		Review:        "review audit analyze analyse inspect",
		Chore:         "upgrade bump configure install",
		AnyChange: `make update change set use get move replace swap switch turn give find investigate check improve rewrite merge drop stop prevent handle
			disable hide translate prepare cut sort figure work run test verify validate finish apply adjust increase extend revert import export draft list enforce ensure limit highlight`,
	} {
		for verb := range strings.FieldsSeq(list) {
			verbs[verb] = kind
		}
	}
	return verbs
})

// Other languages put the verb anywhere and inflect it, so theirs are found by their stems.
var otherVerbs = []struct {
	kind  Kind
	stems func() *regexp.Regexp
}{
	{Fix, text.Pattern(`修复|修復|修一下|解决|排查|修正|直し|고쳐|исправ|почин|виправ`, `\b(?:beheb|reparier|korrigier|arregl|corrig|corrij|consert|correggi|napraw)`)},
	{Optimization, text.Pattern(`优化|優化|加速|提速|最適化|高速化|최적화|оптимиз|ускор`, `\b(?:optimier|beschleunig|optimiza\b|optimizar|otimiz|acelera|ottimizz)`)},
	{Refactoring, text.Pattern(`重构|重構|迁移|清理|リファクタ|리팩|рефактор`, `\b(?:refaktor|refactori[sz]a|refator)`)},
	{Research, text.Pattern(`调研|調研|对比|选型|比較|비교|сравни`, `\b(?:vergleich|recherchier|compar(?:a|ar|er)\b)`)},
	{Exploration, text.Pattern(`解释|解釋|讲讲|介绍|説明|教えて|설명|объясн|расскаж|поясни`, `\b(?:erklär|explica|expliqu|spiega)`)},
	{Release, text.Pattern(`^(?:发布|發布|上线)|发版|リリース|배포|выпусти|опублик`, `\bveröffentlich`)},
	{Design, text.Pattern(`^(?:设计|設計)|спроектир`, `\b(?:entwirf|diseña)`)},
	{Feature, text.Pattern(`添加|新增|增加|加个|加一|加上|实现|實現|实作|支持|写一?个|做一?个|追加|実装|作成|추가|구현|만들|добав|реализ|созда|додай|створи`,
		`\b(?:füge|hinzu|implementier|erstell|einbau|agreg|añad|implementa\b|implementar|crea\b|crear|ajout|crée|adicion|crie\b|aggiung|dodaj)`)},
	{AnyChange, text.Pattern(`^[把将將]`)},
}

// KindOfVerb tells what a clause's verb asks for. It is Unknown if the clause gives no order.
func KindOfVerb(clause string) Kind {
	clause = strings.ToLower(clause)
	first, _, _ := strings.Cut(clause, " ")
	if kind := englishVerbs()[Bare(first)]; kind != Unknown {
		return kind
	}
	for _, verbs := range otherVerbs {
		if verbs.stems().MatchString(clause) {
			return verbs.kind
		}
	}
	return Unknown
}
