// Package local makes a title with no model: the user's opening, with a type if its own verb or tag shows one. It is pure.
package local

import (
	"regexp"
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

var (
	// tag matches "[bug] ", "Feature request: " and "fix(cli): ".
	tag  = text.Pattern(`^(?:\[(\pL+)\] ?|【(\pL+)】|(\pL+)(?: re(?:port|quest))?(\([\w-]+\))?(?:: |：))`)
	lead = text.Pattern(`^(?i:(?:ok|so|now|also|just|next|first|then) )+`)
	// statement matches a sentence with a verb of its own, as in "add to cart button is grey", and has the words before that.
	statement = text.Pattern(`(?i)^\w+ ((?:\w+ ){0,4}?)(?:is|are|was|has|does|fails|crashes|hangs|keeps|returns|throws|loses|(?:does|is|are|did|wo|ca)n'?t)\b`)
	// startsObject matches what shows the first word to be a verb after all: an article, or the start of a clause.
	startsObject = text.Pattern(`(?i)\b(?:the|an?|this|my|our|it|that|which|where|when|why|how|what|if|so|because)\b`)
	// noOrder matches a sentence whose verb leaves the kind of work open.
	noOrder = text.Pattern(`(?i)^(?:(?:show|let) me|write|put|send|generate|remove|delete|install) `,
		`(?i)^(?:add|create) (?:\S+ ){0,2}(?:tests?|docs|documentation|docstrings?|readme)\b`, `为什么|怎么|如何|不支持|没反应|文[档檔]$|ない$| nicht$`)
	// alsoNoun matches a verb that is often a noun, as in "profile page loads slowly". An article or a version after it shows the verb.
	alsoNoun = text.Pattern(`(?i)^(?:build|cache|design|display|document|patch|plan|port|profile|release|review|support|trace) ((?:the|an?|this|my|our|all) |v?\d+\.\d|\S+/)?`)
)

// KindOf tells what kind of work the tag or the verb of the first sentence asks for, if either shows it.
func KindOf(words string) title.Kind {
	if kind, _ := cutTag(words); kind != title.Unknown {
		return kind
	}
	sentence := lead().ReplaceAllString(opening.FirstSentence(words), "")
	kind, noun := title.KindOfVerb(sentence), alsoNoun().FindStringSubmatch(sentence)
	subject := statement().FindStringSubmatch(sentence)
	if subject != nil && !startsObject().MatchString(subject[1]) || kind == title.AnyChange || noOrder().MatchString(sentence) || noun != nil && noun[1] == "" {
		return title.Unknown
	}
	return kind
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

// withoutType keeps "Fix the login" from becoming "Fix｜Fix the login".
func withoutType(words, typeName string) string {
	if kind, rest := cutTag(words); kind != title.Unknown {
		return rest
	}
	verb := regexp.QuoteMeta(strings.TrimSuffix(typeName, "ation")) // "Documentation" stands for "document"
	if strings.ContainsFunc(typeName, title.IsHan) {
		verb = `请?` + verb + `(?:一下)? ?`
	} else {
		verb += ` (?:the |an? |this: )?`
	}
	rest := regexp.MustCompile(`(?i)^`+verb).ReplaceAllString(words, "")
	// In "fix for the crash" and "fix this error" the rest cannot stand alone.
	if next, _, _ := strings.Cut(rest, " "); rest == "" || title.IsFunctionWord(next) {
		return words
	}
	return rest
}

var (
	plainWord = text.Pattern(`^(?:[ai]|\p{Ll}{2,})(?:['’]\p{Ll}+)?[,.]?(?: |$)`)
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
