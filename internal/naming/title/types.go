package title

import (
	"slices"
	"strings"
	"unicode"
)

// Kind is a kind of work. The first eight are the default types, in their order.
type Kind int

// The kinds of work.
const (
	Unknown Kind = iota
	Feature
	Design
	Fix
	Optimization
	Release
	Exploration
	Documentation
	Research
	Refactoring
	Testing
	Review
	Chore
)

// typeNames spells the default types in each language.
var typeNames = map[string][]string{
	"en": {"Feature", "Design", "Fix", "Optimization", "Release", "Exploration", "Documentation", "Research"},
	"zh": {"功能", "设计", "修复", "优化", "发布", "探索", "文档", "研究"},
	"ja": {"機能", "設計", "修正", "最適化", "リリース", "探索", "ドキュメント", "調査"},
	"ko": {"기능", "설계", "수정", "최적화", "릴리스", "탐색", "문서", "조사"},
	"de": {"Funktion", "Entwurf", "Korrektur", "Optimierung", "Release", "Erkundung", "Dokumentation", "Recherche"},
	"es": {"Función", "Diseño", "Corrección", "Optimización", "Lanzamiento", "Exploración", "Documentación", "Investigación"},
	"fr": {"Fonctionnalité", "Conception", "Correction", "Optimisation", "Publication", "Exploration", "Documentation", "Recherche"},
	"pt": {"Funcionalidade", "Design", "Correção", "Otimização", "Lançamento", "Exploração", "Documentação", "Pesquisa"},
	"it": {"Funzionalità", "Progettazione", "Correzione", "Ottimizzazione", "Rilascio", "Esplorazione", "Documentazione", "Ricerca"},
	"ru": {"Функция", "Дизайн", "Исправление", "Оптимизация", "Релиз", "Изучение", "Документация", "Исследование"},
}

// typeSynonyms has a line for each kind: what else people call it.
const typeSynonyms = `feat features new add enhancement implementation implement story dev development 新功能 特性 新增 需求 开发 实现 開發
architecture plan planning ui ux style spec 架构 方案 规划 設計
fixes bug bugs bugfix hotfix debug debugging defect patch repair incident 修復 缺陷 故障 排查 调试 修bug バグ fehler fehlerbehebung error баг
optimize optimise perf performance improvement tuning 優化 性能 改进
deploy deployment ship publish 發布 發佈 部署 上线 发版
explore question questions q&a learning explanation explain discussion 问答 咨询 学习 提问 了解
doc docs document writing 文檔 文件 说明 doku
spike investigation investigate analysis study 调研 調研 分析
refactor refactoring cleanup 重构 重構 リファクタリング рефакторинг
test tests testing qa 测试 測試 テスト тест тесты
review codereview audit security 审查 评审 审核 レビュー ревью
chore chores maintenance config configuration setup ops devops infra build ci task misc other general 杂项 维护 配置 运维 其他 任务`

// BareType drops the emoji, brackets and spaces that people put around a type.
func BareType(s string) string {
	bare := strings.Map(func(r rune) rune {
		if IsAlphanumeric(r) || r == '&' {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
	if bare == "" {
		return strings.ReplaceAll(s, "\uFE0F", "")
	}
	return bare
}

// KindOfType tells what a type's name means, in any of the languages known here.
func KindOfType(name string) Kind {
	name = BareType(name)
	for i, line := range strings.Split(typeSynonyms, "\n") {
		if slices.Contains(strings.Fields(line), name) {
			return Kind(i + 1)
		}
	}
	for _, names := range typeNames {
		if i := slices.IndexFunc(names, func(s string) bool { return strings.EqualFold(s, name) }); i >= 0 {
			return Kind(i + 1)
		}
	}
	return Unknown
}

// standIns lists the kinds that can stand for one that the user's types lack, best first.
var standIns = map[Kind][]Kind{
	Feature:       {Chore},
	Design:        {Research, Feature, Chore},
	Fix:           {Chore},
	Optimization:  {Refactoring, Chore, Fix, Feature},
	Release:       {Chore, Feature},
	Exploration:   {Research, Review, Chore},
	Documentation: {Chore, Feature},
	Research:      {Exploration, Chore},
	Refactoring:   {Optimization, Chore, Feature},
	Testing:       {Chore, Feature},
	Review:        {Exploration, Research, Chore},
	Chore:         {Feature},
	AnyChange:     {Chore, Feature},
}

// TypeFor picks from the user's types. If none fits it returns "": no type is better than a wrong one.
func TypeFor(types []string, kind Kind, spoken Language, request string) string {
	words := Tokens(strings.ToLower(request))
	for _, listed := range types {
		name := BareType(listed)
		mentioned := slices.ContainsFunc(words, func(word string) bool {
			return BareType(word) == name || strings.ContainsFunc(name, IsHan) && strings.Contains(word, name)
		})
		if mentioned && KindOfType(listed) == Unknown {
			return listed
		}
	}
	for _, wanted := range append([]Kind{kind}, standIns[kind]...) {
		matching := slices.DeleteFunc(slices.Clone(types), func(listed string) bool { return KindOfType(listed) != wanted })
		if len(matching) == 0 || wanted == Unknown {
			continue
		}
		// A list may hold each type in two languages.
		chosen := matching[max(0, slices.IndexFunc(matching, func(listed string) bool { return WrittenIn(listed, spoken.Script) }))]
		if i, names := slices.Index(typeNames["en"], chosen), typeNames[spoken.Tag]; i >= 0 && names != nil {
			return names[i]
		}
		return chosen
	}
	return ""
}

// WrittenIn reports whether s has a letter of a script.
func WrittenIn(s string, wanted Script) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return ScriptOf(r) == wanted && wanted != "" || wanted == Kana && IsHan(r) })
}
