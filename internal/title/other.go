package title

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A phrasebook is the little that the local titler knows of a language other than English and Chinese.
type phrasebook struct {
	tag      string
	isCommon func(string) bool // function words, which cannot end a title
	verbs    map[string]category
	// courtesy matches greetings and politeness, wherever the language puts them.
	courtesy, symptom, question func() *regexp.Regexp
}

// verbsOf reads one group of words for each category, in the categories' order.
func verbsOf(groups ...string) map[string]category {
	verbs := map[string]category{}
	for i, group := range groups {
		for word := range strings.FieldsSeq(group) {
			verbs[word] = category(i + 1)
		}
	}
	return verbs
}

// phrases matches any of the alternatives as whole words, which \b does only in ASCII.
func phrases(alternatives string) func() *regexp.Regexp {
	return pattern(`(?i)(?:^|,? |[¿¡])(?:` + alternatives + `)(?:$|[ ,.!?:]+)`)
}

var otherLanguages = sync.OnceValue(func() []phrasebook {
	return []phrasebook{{
		tag:      "de",
		isCommon: oneOf("der die das den dem des ein eine einen einem einer und oder aber für mit von vom zu zum zur im in auf bei beim nach aus wenn weil dass damit ist sind wird ich du wir es mein meine unser unsere kannst bitte wie warum sich jede jeden jedes"),
		verbs: verbsOf("füge hinzufügen erstelle erstellen implementiere implementieren baue bauen schreibe schreib schreiben ändere ändern einbauen", "entwirf entwerfen",
			"behebe beheben repariere reparieren korrigiere korrigieren fixen", "optimiere optimieren beschleunige beschleunigen verbessere verbessern", "veröffentliche veröffentlichen deployen",
			"erkläre erklär erklären zeige finde", "dokumentiere dokumentieren", "untersuche untersuchen vergleiche vergleichen analysiere", "refaktoriere refaktorieren entferne entfernen"),
		courtesy: phrases(`hallo(?: zusammen)?|hi|moin|servus|guten (?:morgen|tag|abend)|(?:vielen )?danke?|bitte|mal|wie kann (?:ich|man)|kannst du dir das (?:bitte |mal )*an(?:sehen|schauen)|(?:kannst|könntest|würdest) du(?: mir)?|können sie|ich (?:möchte|will|brauche|würde gerne)|wir (?:müssen|brauchen|sollten)|wie geht(?:'s| es dir)|ja|nein|weiter`),
		symptom:  pattern(`(?i)fehler|stürzt|absturz|kaputt|nicht|schlägt .*fehl`), question: phrases(`wie|warum|was|wo|welche[rs]?`),
	}, {
		tag:      "es",
		isCommon: oneOf("el la los las un una unos de del al a en con por para y o pero que cuando porque si es está son se mi mis su nuestro nuestra este esta cómo qué puedes hola lo cada"),
		verbs: verbsOf("añade añadir agrega agregar crea crear implementa implementar escribe escribir haz hacer cambia cambiar actualiza actualizar", "diseña diseñar",
			"arregla arreglar corrige corregir soluciona solucionar repara", "optimiza optimizar mejora mejorar acelera", "publica publicar despliega desplegar",
			"explica explícame explicar busca", "documenta documentar", "investiga investigar compara comparar analiza", "refactoriza refactorizar elimina eliminar"),
		courtesy: phrases(`hola|buen[oa]s(?: días| tardes| noches)?|(?:muchas )?gracias|por favor|(?:me )?(?:puedes|podrías)(?: ayudar(?:me)? a)?|ayúdame a|cómo puedo|necesito(?: que)?|quiero(?: que)?|me gustaría|hay que|qué tal|cómo estás|sí|vale|continúa`),
		symptom:  pattern(`(?i)error|falla|fallo|\bno \pL|roto|se cuelga|se cierra`), question: phrases(`cómo|por qué|qué|dónde|cuál`),
	}, {
		tag:      "fr",
		isCommon: oneOf("le la les un une des de du au aux à en dans sur avec par pour et ou mais que qui quand parce si est sont je tu nous mon ma mes notre ce cette comment pourquoi ne peux lors chaque"),
		verbs: verbsOf("ajoute ajouter ajoutez crée créer implémente implémenter écris écrire modifie modifier", "conçois concevoir",
			"corrige corriger corrigez répare réparer résous résoudre", "optimise optimiser améliore améliorer accélère", "publie publier déploie déployer",
			"explique expliquer explique-moi trouve", "documente documenter", "étudie comparer analyser", "refactorise refactoriser supprime supprimer"),
		courtesy: phrases(`bonjour|salut|bonsoir|merci(?: beaucoup| d'avance)?|s'il (?:te|vous) plaît|stp|svp|(?:peux|pourrais)[- ]tu(?: m'aider à)?|(?:pouvez|pourriez)-vous|est-ce que tu peux|je (?:veux|voudrais)|j'aimerais|il faut|comment (?:puis-je|faire pour)|ça va|oui|non`),
		symptom:  pattern(`(?i)erreur|bug|plante|échoue|cassé| pas\b| plus$`), question: phrases(`comment|pourquoi|où|quel(?:le)?s?`),
	}, {
		tag:      "pt",
		isCommon: oneOf("o a os as um uma de do da dos das no na nos em com por para e ou mas que quando porque se é está são meu minha nosso este esta como você não ao cada"),
		verbs: verbsOf("adicione adicionar adiciona crie criar cria implemente implementar escreva escrever altere atualize", "projete projetar",
			"corrija corrigir conserte consertar resolva resolver", "otimize otimizar melhore melhorar", "publique publicar implante",
			"explique explicar encontre", "documente documentar", "pesquise pesquisar investigue analise", "refatore refatorar remova remover"),
		courtesy: phrases(`olá|oi|bom dia|boa (?:tarde|noite)|obrigad[oa]|por favor|(?:você )?(?:pode|poderia)(?: me ajudar a)?|(?:eu )?(?:preciso|quero|gostaria)(?: de| que)?|como (?:posso|faço para)|tudo bem|sim`),
		symptom:  pattern(`(?i)erro|falha|não |quebr|trava`), question: phrases(`como|por que|o que|onde|qual`),
	}, {
		tag:      "it",
		isCommon: oneOf("il lo la i gli le un una di del della dei al alla nel nella in con su per e o ma che quando perché se è sono mio mia questo questa come puoi non ogni"),
		verbs: verbsOf("aggiungi aggiungere crea creare implementa implementare scrivi scrivere modifica aggiorna", "progetta progettare",
			"correggi correggere sistema sistemare risolvi risolvere", "ottimizza ottimizzare migliora migliorare", "pubblica pubblicare rilascia",
			"spiega spiegami spiegare trova", "documenta", "confronta analizza indaga", "rifattorizza rimuovi rimuovere"),
		courtesy: phrases(`ciao|buongiorno|buonasera|grazie(?: mille)?|per (?:favore|piacere)|(?:mi )?(?:puoi|potresti)(?: aiutarmi a)?|come posso|vorrei|voglio|ho bisogno di|sì`),
		symptom:  pattern(`(?i)errore|\bnon |fallisce|si blocca|rotto`), question: phrases(`come|perché|cosa|dove|quale`),
	}, {
		tag:      "ru",
		isCommon: oneOf("в во на с со к по из за от до для при о об у и или но а что чтобы когда если потому как это этот мой наш мне я мы ты не почему после который которая"),
		verbs: verbsOf("добавь добавить добавьте создай создать реализуй реализовать напиши написать сделай сделать измени обнови настрой настроить", "спроектируй спроектировать",
			"исправь исправить исправьте почини починить пофикси", "оптимизируй оптимизировать ускорь ускорить улучши", "опубликуй выпусти задеплой разверни",
			"объясни объяснить расскажи покажи найди", "задокументируй опиши", "исследуй сравни сравнить проанализируй", "отрефактори перепиши переписать удали удалить"),
		courtesy: phrases(`привет|здравствуй(?:те)?|добрый (?:день|вечер)|доброе утро|спасибо|пожалуйста|(?:ты )?можешь(?: ли ты)?|не мог бы ты|помоги(?:те)?(?: мне)?|(?:мне |нам )?(?:нужно|надо)|я хочу|давай|как дела|да|нет|продолжай|у меня`),
		symptom:  pattern(`(?i)ошибк|баг|падает|вылетает|зависает|сломал|(?:^| )не `), question: phrases(`как|почему|что такое|где|зачем`),
	}, {
		tag:      "ja",
		isCommon: oneOf("を が の に は で と も へ から"),
		verbs:    verbsOf("追加 実装 作成 作って 書いて 変更 更新 導入", "設計", "修正 直して 解決", "最適化 高速化 改善", "リリース デプロイ 公開", "説明 教えて", "ドキュメント", "調査 比較 調べて 分析", "リファクタ 削除 移行"),
		courtesy: pattern(`^(?:こんにちは|こんばんは|おはよう(?:ございます)?|お疲れ様です|すみません(?:が)?|ありがとう(?:ございます)?|よろしく.*|はい|続けて|この)|` +
			`(?:を?お願い(?:いた)?します|(?:して)?(?:ください|下さい|ほしい(?:です)?|欲しい(?:です)?|もらえますか|くれますか|いただけますか)|したい(?:です|のですが)?|して|します|ですか?|のですが|んですが)$`),
		symptom: pattern(`エラー|バグ|不具合|落ち|クラッシュ|失敗|ない|ません`), question: pattern(`とは|なぜ|どう|方法|違い`),
	}, {
		tag:      "ko",
		isCommon: oneOf("및 그리고 또는 이 그 좀"),
		verbs:    verbsOf("추가 구현 작성 만들어 생성 변경", "설계", "수정 고쳐 해결", "최적화 개선", "배포 릴리스", "설명 알려", "문서", "조사 비교 분석", "리팩터링 리팩토링 삭제"),
		courtesy: pattern(`^(?:안녕하세요|안녕|감사합니다|고마워요?|혹시|네$|계속$)|(?:해 ?| )?(?:주세요|줘요?|주실 수 있나요|줄래요?|부탁(?:해요?|드립니다))$|하고 싶(?:어요|습니다)$`),
		symptom:  pattern(`오류|에러|버그|실패|안 ?[돼됩되]|않`), question: pattern(`어떻게|왜|무엇|차이`),
	}}
})

// otherLanguage returns nil for what the English and Chinese readers take.
func otherLanguage(l language) *phrasebook {
	books := otherLanguages()
	if l.script == cyrillic {
		l.tag = "ru"
	}
	if i := slices.IndexFunc(books, func(b phrasebook) bool { return b.tag == l.tag }); i >= 0 {
		return &books[i]
	}
	return nil
}

// isForeignCourtesy catches a greeting too short to show its language.
func isForeignCourtesy(sentence string) bool {
	return len(sentence) < 40 && slices.ContainsFunc(otherLanguages(), func(b phrasebook) bool { return b.withoutCourtesy(sentence) == "" })
}

var otherClauseEnd = pattern(`, |、|: | [-–—] `)

func (b *phrasebook) tasks(sentence string) (tasks []task) {
	for _, clause := range otherClauseEnd().Split(b.withoutCourtesy(sentence), -1) {
		clause = b.withoutCourtesy(clause)
		words := strings.Fields(clause)
		if len(trimEnd(words, b.isCommon)) == 0 {
			continue
		}
		t := task{kind: exploration, strength: remark, object: clause, phrase: b.phrase}
		kind, at := b.verbIn(words)
		switch {
		case kind != unknown && len(words) == 1 && !b.attachesVerbs():
			// A bare "fix it" is about the clause beside it.
			t = task{kind: kind, verb: clause, implied: kind == fix, phrase: b.phrase}
		case kind != unknown:
			t.kind, t.strength = kind, stated
			if at == 0 && len(words) > 1 && !b.attachesVerbs() {
				t.verb, t.object, t.implied = words[0], strings.Join(words[1:], " "), kind == fix && b.tag != "ru" // a Russian object is declined for its verb
			}
		case b.symptom().MatchString(clause):
			t.kind, t.strength = fix, stated
		case b.question().MatchString(clause):
			t.strength = stated
		}
		if t.strength == stated && (len(words) < 3 && length(clause) < 8 || len(words) < 3 && !b.attachesVerbs()) {
			t.strength = groundwork
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func (b *phrasebook) withoutCourtesy(s string) string {
	for {
		rest := strings.Trim(b.courtesy().ReplaceAllString(s, " "), " ,.!?¿¡。！？、")
		if rest == s {
			return s
		}
		s = rest
	}
}

// attachesVerbs is true of languages in which a verb's stem is not a word by itself.
func (b *phrasebook) attachesVerbs() bool { return b.tag == "ja" || b.tag == "ko" }

// verbIn returns the kind of the clause's main verb, and the word that holds it.
func (b *phrasebook) verbIn(words []string) (kind category, at int) {
	if !b.attachesVerbs() {
		at = slices.IndexFunc(words, func(word string) bool { return b.verbs[bare(word)] != unknown })
		if at < 0 {
			return unknown, at
		}
		return b.verbs[bare(words[at])], at
	}
	clause, latest := strings.Join(words, " "), -1
	for stem, k := range b.verbs {
		if i := strings.LastIndex(clause, stem); i > latest {
			kind, latest = k, i
		}
	}
	return kind, len(words) - 1
}

var japaneseParticle = pattern(`[のにでがはをと]`)

func (b *phrasebook) phrase(verb, object string, limit size) string {
	if b.tag == "ja" {
		// The head comes last, so words go from the front.
		for _, at := range japaneseParticle().FindAllStringIndex(object, -1) {
			if rest := object[at[1]:]; !sizeOf(object).within(limit) && sizeOf(rest).within(limit) {
				return rest
			}
		}
		return object
	}
	words := strings.Fields(object)
	room := limit.words - len(strings.Fields(verb))
	if b.tag == "ko" {
		return strings.Join(words[max(0, len(words)-room):], " ")
	}
	for len(words) > 1 && isForeignArticle(words[0]) && (verb == "" || len(words) > room) {
		words = words[1:]
	}
	if len(words) > 1 && isForeignArticle(words[0]) {
		words[0] = strings.ToLower(words[0])
	}
	if len(words) > room {
		words = slices.DeleteFunc(words, isForeignArticle)
	}
	// German keeps a verb, a particle or a negation for the end.
	var ending []string
	if n := len(words); b.tag == "de" && n > room && (b.verbs[bare(words[n-1])] != unknown || isGermanEnding(words[n-1])) {
		words, ending, room = words[:n-1], words[n-1:], room-1
	}
	startsPhrase := func(w string) bool { return b.isCommon(w) && !isGenitive(w) }
	if cut := cutAtBoundary(words, room, startsPhrase); len(cut) < len(words) && !startsPhrase(words[len(cut)]) {
		words = cutAtBoundary(words, room, b.isCommon)
	} else {
		words = cut
	}
	words = trimEnd(words, b.isCommon)
	return strings.Join(slices.Concat(strings.Fields(verb), words, ending), " ")
}

var (
	isForeignArticle = oneOf("der die das den dem ein eine einen el la los las un una le les une o os um uma il lo gli")
	isGenitive       = oneOf("de del do da dos das di della dei du des von")
	isGermanEnding   = oneOf("hinzu ab ein an fehl nicht")
)
