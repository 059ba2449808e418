package title

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// strength is how surely a clause states what the session is for.
type strength int

const (
	vague      strength = iota // "fix it": a kind of work at most
	remark                     // any other words
	groundwork                 // "read main.go"
	partial                    // a task, in few words or in passing
	stated                     // an order, a question or a fault, and what it is about
)

// A task is what one clause asks for.
type task struct {
	kind     category
	strength strength
	verb     string
	// implied is set when the type says what the verb says, or the verb is not the user's.
	implied bool
	object  string
	// phrase joins a verb, which may be empty, and the object within a limit.
	phrase func(verb, object string, limit size) string
}

// Local makes a title from the user's own words. It reports false while they have stated no task.
func Local(c config.Naming, conversation transcript.Conversation) (Title, bool) {
	var current reading
	var context []string // what has been said so far
	for _, m := range usable(conversation) {
		if m.Role == transcript.User {
			if next, moved := current.after(c, m.Text, context); moved {
				current = next
			}
			if c.Style == config.Imperative && current.strength >= groundwork {
				break
			}
		}
		if m.Text != "" {
			context = append(context, m.Text)
		}
	}
	if current.strength == vague {
		return Title{}, false
	}
	t := current.title(c)
	return t, strings.ContainsFunc(t.Topic, isAlphanumeric)
}

// A reading is the best task of one request.
type reading struct {
	task
	request  request
	language language
}

func (r reading) title(c config.Naming) Title {
	limit, verb := topicLimit(c.Style), r.verb
	var t Title
	switch c.Style {
	case config.Structured:
		limit = size{chinese: 16, words: 7}
		spoken := r.language
		if tag := forcedTag(c); tag != "" {
			spoken, _ = lookUp(tag)
		} else if spoken.script != kana && sizeOf(r.object).chinese > 2 && detect(r.object).script == han {
			// An error quoted in English can outweigh the sentence around it.
			spoken = detect(r.object)
		}
		t.Type = typeFor(c.Types, r.kind, spoken, strings.Join(r.request.prose, " "))
		if r.implied && categoryOfType(t.Type) == r.kind || strings.EqualFold(verb, t.Type) {
			verb = ""
		}
	case config.Imperative:
		limit.words = 8
	}
	t.Topic = r.phrase(verb, r.object, limit)
	// A short title needs no verb, and has better use for the room.
	if c.Style == config.Short && (r.implied || verb == "Make") {
		if without := r.phrase("", r.object, limit); length(without) > length(t.Topic)-length(verb) && !sizeOf(spaced(verb, without)).within(limit) {
			t.Topic = without
		}
	}
	// Whatever the language's own rules left, the limits hold.
	for words := tokens(t.Topic); len(words) > 1 && len(exceeded(c.Style, t)) > 0; words = words[:len(words)-1] {
		t.Topic = strings.TrimSpace(strings.TrimSuffix(t.Topic, words[len(words)-1]))
	}
	for n := longestTopic; len(exceeded(c.Style, t)) > 0; n-- {
		t.Topic = text.Cut(t.Topic, n)
	}
	t.Topic = balanced(t.Topic)
	if first, _, _ := strings.Cut(t.Topic, " "); !slices.Contains(r.request.code, first) && r.language.script != han {
		t.Topic = capitalized(t.Topic)
	}
	t.Topic = withoutSecrets(c, t.Topic)
	return t
}

func read(r request) reading {
	spoken := detect(strings.Join(r.prose, "\n"))
	tasks := tasksIn(r, spoken)
	var best task
	for _, t := range tasks {
		if t.strength > best.strength {
			best = t
		}
	}
	if best.strength <= groundwork {
		// "Fix this" is about what was pasted or mentioned beside it.
		asked := slices.IndexFunc(tasks, func(t task) bool { return t.strength == vague && t.kind != unknown })
		switch {
		case r.failure != "":
			best = task{kind: fix, strength: stated, verb: "Fix", implied: true, object: r.failure, phrase: englishPhrase}
			if spoken.script == han {
				best.verb = "修复"
			}
		case asked >= 0 && r.defined != "":
			best = tasks[asked]
			best.strength, best.object = partial, r.defined
		case asked >= 0 && best.strength > vague && tasks[asked].verb != "":
			best.kind, best.verb, best.implied, best.strength = tasks[asked].kind, tasks[asked].verb, tasks[asked].implied, partial
		}
	}
	return reading{best, r, spoken}
}

// tasksIn reads each sentence in its own language, since a request may mix them.
func tasksIn(r request, spoken language) (tasks []task) {
	const mostSentences = 60
	english := englishReader{}
	var all []string
	for _, line := range r.prose {
		all = append(all, sentences(line)...)
	}
	if len(all) > mostSentences {
		all = slices.Concat(all[:mostSentences*2/3], all[len(all)-mostSentences/3:])
	}
	for _, sentence := range all {
		sentence = text.Cut(sentence, 600)
		if isForeignCourtesy(sentence) {
			continue
		}
		own := detect(sentence)
		if own.script == "" && chineseGrammar().MatchString(sentence) {
			own.script = han
		}
		if own.script == "" || own.script == spoken.script || own.script == han && spoken.script == kana {
			own = spoken
		}
		switch other := otherLanguage(own); {
		case own.script == han || own.script == "" && strings.ContainsFunc(sentence, isHan):
			tasks = append(tasks, chineseTasks(sentence)...)
		case other != nil:
			tasks = append(tasks, other.tasks(sentence)...)
		default:
			tasks = append(tasks, english.tasks(sentence)...)
		}
	}
	return tasks
}

// categoryOfText is the kind of work that a few words describe.
func categoryOfText(s string) category {
	return cmp.Or(read(request{prose: []string{s}}).kind, exploration)
}
