// Package local makes a title with no model. It chooses the clause in which the user states
// their task, and trims it; it never rewrites their words. It is pure.
package local

import (
	"cmp"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// opener is how many bytes of a later message are searched for a change of subject.
const opener = 160

// changeOfSubject matches the words with which people leave one task for another.
var changeOfSubject = text.Pattern(
	`(?i)\b(?:(?:new|next|another|different|separate|unrelated|other|real) (?:task|topic|question|subject|thing|job|issue|problem|feature|bug)|next up|up next|`+
		`^(?:\w+\W+)?(?:unrelated|separately)|switch(?:ing)? (?:gears|topics?)|moving on|on (?:another|a different) note|something (?:else|(?:completely )?different)|change of plans?|`+
		`(?:forget(?: about)?|scrap|scratch|done with) (?:that|it|this|all that)|never ?mind)(?: today| now)?(?:$|[,.:;!]| -| —)`,
	`(?i)\b(?:never ?mind|forget(?: about)?) the [^,.]+[,.]`,
	`(?:换一?个|另外?一个|下一个|新的?)(?:问题|任务|需求|话题)|先不管[^，。]*|別件|話は変わ\S*?[、。]`)

var (
	lastClause = text.Pattern(`[\pL\pN' ]*$`)
	// sameSubject matches the start of a clause that builds on what was said before.
	sameSubject = text.Pattern(`(?i)^(?:when|once|before|after|if|that|it|is|was|try)\b`)
)

// Title makes a title from the user's own words. It reports false while they have stated no task.
func Title(c config.Naming, conversation transcript.Conversation) (title.Title, bool) {
	const mostTries = 10 // after so many requests, even a weak start stands
	var current task
	tries := 0
	for _, m := range title.Usable(conversation) {
		if m.Role != transcript.User {
			continue
		}
		if tries++; current.rank == nothing || current.rank < statement && tries <= mostTries {
			// A start that names a subject, however weakly, gives way to a request but not to a passing remark.
			next := taskOf(c, m)
			holds := next.rank < request && !current.isPasted && len(title.Terms(current.words)) >= 3
			if next.rank > current.rank && !holds {
				current = next
			}
		} else if c.Style == config.Imperative {
			break
		} else if next, isNew := newTaskIn(c, m); isNew {
			current = next
		}
	}
	t := current.title(c)
	return t, current.rank > nothing && strings.ContainsFunc(t.Topic, title.IsAlphanumeric)
}

// newTaskIn returns the task of a later message, if that says that it leaves the one before.
func newTaskIn(c config.Naming, m transcript.Message) (next task, isNew bool) {
	if !changeOfSubject().MatchString(m.Text[:min(len(m.Text), opener)]) {
		return task{}, false
	}
	// Redaction goes first, since the cut could part a secret from its label.
	m.Text = title.Excerpt(c, m.Text, reach)
	if all := changeOfSubject().FindAllStringIndex(m.Text[:min(len(m.Text), opener)], -1); all != nil {
		if staysOnTask(m.Text[:all[0][0]]) {
			return task{}, false
		}
		m.Text = strings.TrimLeft(m.Text[all[len(all)-1][1]:], " ,:，：")
	}
	next = taskOf(c, m)
	amends := refersBack().MatchString(next.words) && len(title.Terms(next.words)) <= 2
	return next, next.rank >= statement && !amends
}

// staysOnTask is given the text before words like "done with that". It reports whether their clause is still about the
// task at hand, as in "when you are done with that" and "write tests for the new feature".
func staysOnTask(before string) bool {
	start := opening().ReplaceAllString(lastClause().FindString(before), "")
	verb := title.KindOfVerb(start)
	return sameSubject().MatchString(start) || verb != title.Unknown && verb != title.AnyChange
}

// taskOf reads one message. A skill is a task whatever its arguments say.
func taskOf(c config.Naming, m transcript.Message) task {
	var t task
	if m.Skill == "" || !m.SkillBody {
		t = bestTask(readRequest(c, m.Text))
	}
	if m.Skill != "" {
		t.skill, t.rank = text.Cut(text.Line(m.Skill), 64), request
		words := strings.NewReplacer("-", " ", "_", " ").Replace(t.skill)
		t.kind = cmp.Or(t.kind, KindOf(words), title.KindOfType(words[strings.LastIndexByte(words, ' ')+1:]))
	}
	return t
}

func (t task) title(c config.Naming) title.Title {
	var made title.Title
	words := t.words
	if c.Style == config.Structured {
		spoken := title.Detect(words)
		if tag := title.ForcedTag(c); tag != "" {
			spoken, _ = title.LookUp(tag)
		}
		made.Type = title.TypeFor(c.Types, t.kind, spoken, words)
		words = withoutType(words, made.Type)
	}
	first, _, _ := strings.Cut(words, " ")
	switch {
	case t.skill == "":
		words = capitalized(words)
	case words == "" || title.IsConnective(first):
		words = t.skill + " " + words
	default:
		words = t.skill + ": " + words
	}
	made.Topic = trim(title.WithoutSecrets(c, words), c.Style)
	return made
}

// withoutType keeps "Fix the login" from becoming "Fix｜Fix the login".
func withoutType(words, typeName string) string {
	if typeName == "Documentation" {
		typeName = "Document"
	}
	if typeName == "" || len(words) <= len(typeName) || !strings.EqualFold(words[:len(typeName)], typeName) {
		return words
	}
	rest := words[len(typeName):]
	if rest[0] != ' ' && !strings.ContainsFunc(typeName, title.IsHan) {
		return words
	}
	rest = strings.TrimPrefix(strings.TrimSpace(rest), "一下")
	first, after, _ := strings.Cut(rest, " ")
	// In "release notes" and "design for the editor" the word is no verb.
	switch {
	case title.IsConnective(first), first == "notes", len(title.Terms(rest)) == 0:
		return words
	case title.IsArticle(first):
		return after
	}
	return rest
}
