// Package local makes a title with no model: the user's opening, with a type if its own verb or tag shows one. It is pure.
package local

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/opening"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Title makes a title from the user's own words. It reports false while they have named no subject.
func Title(c config.Naming, conversation transcript.Conversation) (title.Title, bool) {
	var found opening.Opening
	for _, m := range title.Usable(conversation) {
		if m.Role == transcript.User {
			found.Add(m.Typed())
		}
	}
	if found.Quality <= opening.Vague {
		return title.Title{}, false
	}
	var t title.Title
	words, isSkill := strings.CutPrefix(found.Words, "/skill:")
	if c.Style == config.Structured {
		spoken := title.Detect(words)
		if tag := title.ForcedTag(c); tag != "" {
			spoken, _ = title.LookUp(tag)
		}
		t.Type = title.TypeFor(c.Types, KindOf(words), spoken, words)
		if t.Type != "" && strings.Contains(c.NameFormat, "{type}") {
			words = withoutType(words, t.Type)
		}
	}
	if !isSkill {
		words = capitalized(words)
	}
	t.Topic = title.WithoutSecrets(c, words)
	return t, t.Topic != ""
}

// Prose returns the lines of a message that the user wrote, without what they pasted.
func Prose(_ config.Naming, message string) []string { return opening.Prose(message) }

var (
	// tag matches "[bug] ", "Feature request: " and "fix(cli): ".
	tag  = text.Pattern(`^(?:\[(\pL+)\] ?|【(\pL+)】|(\pL+)(?: re(?:port|quest))?(\([\w-]+\))?(?:: |：))`)
	lead = text.Pattern(`^(?i:(?:ok|so|now|also|just|next|first|then) )+`)
	// noOrder matches a sentence whose verb gives no order, as in "build fails" and "为什么不支持", or fits work of any kind.
	noOrder = text.Pattern(`(?i)^\w+ (?:\w+ )?(?:is|are|was|has|fails|crashes|hangs|keeps|(?:does|is|are|did|wo|ca)n'?t)\b`,
		`(?i)^(?:(?:show|let) me|write|put|send|generate|remove|delete|install) `, `为什么|怎么|如何|不支持`)
	// clauseAsObject matches "explain what is slow", in which the second verb is not the first word's.
	clauseAsObject = text.Pattern(`(?i)^\w+ (?:wh|how )`)
	addsTests      = text.Pattern(`(?i)^\w+ (?:\S+ ){0,2}tests?\b`)
	addsProse      = text.Pattern(`(?i)^\w+ (?:\S+ ){0,2}(?:docs|documentation|docstrings?|readme|changelog|runbook|tutorial|guide)\b`, `文[档檔]`)
)

// KindOf tells what kind of work the tag or the verb of the first sentence asks for, if either shows it.
func KindOf(words string) title.Kind {
	if kind, _ := cutTag(words); kind != title.Unknown {
		return kind
	}
	sentence := lead().ReplaceAllString(opening.FirstSentence(words), "")
	switch kind := title.KindOfVerb(sentence); {
	case kind == title.Feature && addsProse().MatchString(sentence):
		return title.Documentation
	case kind == title.Feature && addsTests().MatchString(sentence):
		return title.Testing
	case kind == title.AnyChange, noOrder().MatchString(sentence) && !clauseAsObject().MatchString(sentence):
		return title.Unknown
	default:
		return kind
	}
}

// cutTag takes off a tag that names a kind of work. The scope of "fix(cli): " stays.
func cutTag(words string) (title.Kind, string) {
	match := tag().FindStringSubmatch(words)
	if match == nil {
		return title.Unknown, words
	}
	kind, rest := title.KindOfType(match[1]+match[2]+match[3]), words[len(match[0]):]
	// Other tags, such as "build", "ui" and "security", name a part of the project as often as a kind of work.
	if !slices.Contains([]title.Kind{title.Fix, title.Feature, title.Documentation, title.Refactoring, title.Research}, kind) || rest == "" {
		return title.Unknown, words
	}
	if scope := strings.Trim(match[4], "()"); scope != "" {
		rest = scope + ": " + rest
	}
	return kind, rest
}

// afterVerb matches what follows a verb that can go without harm to the sentence: its object, as "the login" is and "for the editor" is not.
var afterVerb = text.Pattern(`^(?: (?:the|an?|this:) |一下)`)

// withoutType keeps "Fix the login" from becoming "Fix｜Fix the login".
func withoutType(words, typeName string) string {
	if kind, rest := cutTag(words); kind != title.Unknown {
		return rest
	}
	if typeName == "Documentation" {
		typeName = "Document"
	}
	if len(words) <= len(typeName) || !strings.EqualFold(words[:len(typeName)], typeName) {
		return words
	}
	rest := words[len(typeName):]
	next, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	switch article := afterVerb().FindString(rest); {
	case article != "" && article != rest:
		return rest[len(article):]
	case rest[0] == ' ' && !title.IsFunctionWord(next) && next != "notes", strings.ContainsFunc(typeName, title.IsHan):
		return strings.TrimSpace(rest)
	}
	return words
}

var (
	plainWord = text.Pattern(`^\p{Ll}+(?:['’]\p{Ll}+)?[,.]?(?: |$)`)
	command   = text.Pattern(`^(?:np[mx]|pnpm|yarn|pip|git|curl|kubectl|grep|ssh|gcc|tsc|pytest|cargo|nginx|systemd|eslint|ffmpeg|tmux|zsh|jq) `)
)

// capitalized leaves alone whatever may be spelled as code or a command.
func capitalized(s string) string {
	if !plainWord().MatchString(s) || command().MatchString(s) {
		return s
	}
	runes := []rune(s)
	return string(unicode.ToUpper(runes[0])) + string(runes[1:])
}
