package title

import (
	"slices"
	"strings"
	"unicode"
)

// A category is a kind of work. The first eight are the default types, in their order.
type category int

const (
	unknown category = iota
	feature
	design
	fix
	optimization
	release
	exploration
	documentation
	research
	refactoring
	testWork
	review
	chore
)

// typeNames spells the default types in each language.
func typeNames(tag string) []string {
	switch tag {
	case "en":
		return []string{"Feature", "Design", "Fix", "Optimization", "Release", "Exploration", "Documentation", "Research"}
	case "zh":
		return []string{"功能", "设计", "修复", "优化", "发布", "探索", "文档", "研究"}
	case "ja":
		return []string{"機能", "設計", "修正", "最適化", "リリース", "探索", "ドキュメント", "調査"}
	case "ko":
		return []string{"기능", "설계", "수정", "최적화", "릴리스", "탐색", "문서", "조사"}
	case "de":
		return []string{"Funktion", "Entwurf", "Korrektur", "Optimierung", "Release", "Erkundung", "Dokumentation", "Recherche"}
	case "es":
		return []string{"Función", "Diseño", "Corrección", "Optimización", "Lanzamiento", "Exploración", "Documentación", "Investigación"}
	case "fr":
		return []string{"Fonctionnalité", "Conception", "Correction", "Optimisation", "Publication", "Exploration", "Documentation", "Recherche"}
	case "pt":
		return []string{"Funcionalidade", "Design", "Correção", "Otimização", "Lançamento", "Exploração", "Documentação", "Pesquisa"}
	case "it":
		return []string{"Funzionalità", "Progettazione", "Correzione", "Ottimizzazione", "Rilascio", "Esplorazione", "Documentazione", "Ricerca"}
	case "ru":
		return []string{"Функция", "Дизайн", "Исправление", "Оптимизация", "Релиз", "Изучение", "Документация", "Исследование"}
	}
	return nil
}

// typeSynonyms has a line for each category: what else people call it.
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

// bareType drops the emoji, brackets and spaces with which people dress a type.
func bareType(s string) string {
	bare := strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '&' {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
	if bare == "" {
		return strings.ReplaceAll(s, "\uFE0F", "")
	}
	return bare
}

func categoryOfType(name string) category {
	name = bareType(name)
	for i, line := range strings.Split(typeSynonyms, "\n") {
		if slices.Contains(strings.Fields(line), name) {
			return category(i + 1)
		}
	}
	for tag := range strings.FieldsSeq("en zh ja ko de es fr pt it ru") {
		if i := slices.IndexFunc(typeNames(tag), func(s string) bool { return strings.EqualFold(s, name) }); i >= 0 {
			return category(i + 1)
		}
	}
	return unknown
}

// nearest lists the categories that can stand for c, best first.
func (c category) nearest() []category {
	switch c {
	case refactoring:
		return []category{c, optimization, chore, feature}
	case optimization:
		return []category{c, refactoring, chore, fix, feature}
	case review, research:
		return []category{c, exploration, research, chore}
	case exploration, unknown:
		return []category{exploration, research, review, chore}
	case fix:
		return []category{c, chore}
	case design:
		return []category{c, research, feature, chore}
	}
	return []category{c, chore, feature}
}

// typeFor picks from the user's types. If none fits it returns "": no type is better than a wrong one.
func typeFor(types []string, kind category, spoken language, request string) string {
	words := tokens(strings.ToLower(request))
	for _, listed := range types {
		name := bareType(listed)
		mentioned := slices.ContainsFunc(words, func(word string) bool {
			return bareType(word) == name || strings.ContainsFunc(name, isHan) && strings.Contains(word, name)
		})
		if mentioned && categoryOfType(listed) == unknown {
			return listed
		}
	}
	for _, wanted := range kind.nearest() {
		matching := slices.DeleteFunc(slices.Clone(types), func(listed string) bool { return categoryOfType(listed) != wanted })
		if len(matching) == 0 {
			continue
		}
		// A list may hold each type in two languages.
		chosen := matching[max(0, slices.IndexFunc(matching, func(listed string) bool { return writtenIn(listed, spoken.script) }))]
		if i, names := slices.Index(typeNames("en"), chosen), typeNames(spoken.tag); i >= 0 && names != nil {
			return names[i]
		}
		return chosen
	}
	return ""
}

func writtenIn(s string, wanted script) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return scriptOf(r) == wanted && wanted != "" || wanted == kana && isHan(r) })
}

// isTranslation reports whether name can be one of types, put into the title's language.
func isTranslation(name string, types []string, spoken language) bool {
	if !sizeOf(name).within(size{chinese: 6, words: 3}) || longerThan(name, 30) || !strings.ContainsFunc(name, unicode.IsLetter) {
		return false
	}
	if !strings.ContainsFunc(strings.Join(types, ""), unicode.IsLetter) {
		return false // emoji have no translation
	}
	if spoken.script == "" {
		return !writtenIn(name, latin) || categoryOfType(name) == unknown
	}
	if !writtenIn(name, spoken.script) {
		return false
	}
	listedInIt := slices.ContainsFunc(types, func(listed string) bool { return writtenIn(listed, spoken.script) })
	return !listedInIt || spoken.script == latin && spoken.tag != "en" && (spoken.tag != "" || categoryOfType(name) == unknown)
}
