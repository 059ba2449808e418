package local

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

// rank is how surely some words state what a session is for.
type rank int

const (
	nothing    rank = iota // a greeting, or "fix it"
	background             // who the user is, a rule to follow, a file to read first
	statement              // anything else that names a subject
	request                // an order, a wish, a question or a fault
	headline               // an issue's title, or what a brief labels as its goal
)

// A task is the user's words from some clause to the end of its sentence.
type task struct {
	words string
	skill string
	rank  rank
	kind  title.Kind
	// isPasted means that the words are from a paste, for want of any of the user's own.
	isPasted bool
}

var (
	// A label is a heading, a tag, or a few words before a colon.
	label     = text.Pattern(`^(?:\[([\pL ]{2,20})\] ?|([\pL][\pL' -]{1,24}|\pL+\([\w-]+\))(?:: |:$|：))`)
	goalLabel = text.Pattern(`(?i)^(?:(?:your|the|my|main|real|research|coding) )?(?:task|goal|objective|job|mission|assignment|request|title|summary|problem|issue|question|todo|任务|目标|需求)$`,
		`(?i)^(?:bug|feature)(?: re(?:port|quest))?$|^describe the \w+$|^is your feature request related `)
	otherLabel = text.Pattern(`(?i)^(?:context|background|constraints?|rules|requirements|notes?|important|role|audience|tone|environment|steps.*|labels|背景|要求|注意)$`)
	// laterLabel matches a label in the middle of a line, as in "Context: a shop. Task: add a banner".
	laterLabel = text.Pattern(`\. (\p{Lu}\p{Ll}+: )`)
	// bugReportLabel matches the headings of a bug report's form.
	bugReportLabel = text.Pattern(`(?i)^(?:describe the )?bug(?: report| description)?$|\breproduc|^(?:expected|actual) (?:behaviou?r|result)`)
	clauseEnd      = text.Pattern(`[,:] | [-–—]+ |[，：]`)

	// opening matches what comes before the point: greetings, fillers and the start of a polite question.
	opening = text.Pattern(
		`(?i)^(?:(?:hi|hello|hey|yo|good (?:morning|afternoon|evening)|ok(?:ay)?|alright|so|well|oh|ugh|wait,? (?:no )?but|hmm*(?:,? wait)?|um+|and|also|but|now|then|first|next|instead|yes|yeah|thanks|btw|`+
			`please|pls|just|actually|maybe|quickly|quick (?:one|question)|go ahead and|try to|have a go at|(?:i'?m|i am|we're|we are) (?:getting|seeing)|i (?:get|see|keep getting)|there(?:'s| is)|i think|(?:i|we) (?:[^,]{0,60} )?(?:noticed|reali[sz]ed)(?: that)?|(?:i'm )?not sure [^,]{0,60} but|it (?:seems|looks)(?: like| that)?|`+
			`hallo|bitte|hola|por favor|bonjour|salut|olá|ciao|привет|пожалуйста)(?:[,.!:]* |[,.!:]+$)|#\d+:? |[¿¡ ])+`,
		`^(?:(?:你|您|早上|[上下]午|晚上)好|请问|请你?|請|麻烦你?|能不能|可以|帮我|幫我|帮忙|给我|我想要?|我需要|我们需要|现在|然后|好的|こんにちは|[，。！、 ])+`)
	// describesNext matches an opening word that may describe the word after it, as in "next button" and "hello world".
	describesNext = text.Pattern(`(?i)^(?:(?:first|next) (\pL+)|hello (world))\b`)
	// asking matches the words that introduce an order or a wish, wherever they stand.
	asking = text.Pattern(`(?i)(?:^| )(?:(?:can|could|would|will) (?:you|u)(?: mind)?|you (?:could|can|should|need to)|let'?s|help me(?: to| with)?|we should|your (?:task|job|goal) is to|` +
		`(?:(?:i|we)(?:'d| would| really| also| just| still)* )(?:want|need|like|love|have to|wanna)(?: you| us)?(?: to)?|(?:i'm|i am|we're|we are) trying to|would be (?:nice|great|good) (?:to|if)|^need(?: to)?|^want to|kannst du|puedes|necesito(?: que)?|peux-tu|puoi) `)
	makeItSo = text.Pattern(`(?i)^make it so(?: that)? `)
	closing  = text.Pattern(`(?i)(?:[, ]+(?:please|pls|thanks|thank you|thx|for me|por favor|if you can)|[，, ]*(?:谢谢|好吗|可以吗|吧|呢|啊|ください|주세요)|[.!?。！？ ])+$`)

	question = text.Pattern(`(?i)^(?:how|what'?s?|why|where|which|who|is|are|does|do (?:we|i|you)|did|should|can (?:we|i)|wie|warum|wo|cómo|dónde|por qué|comment|pourquoi|как|почему|где) `,
		`[?？]$|为什么|怎么|如何|什么|哪|吗$`)
	// setting matches clauses about the user, the agent or the way to work, and not about the task.
	setting = text.Pattern(`(?i)^(?:you(?:'re| are| will)|act as|as an? |i(?:'m|m|'ve| am| was| have| had| know)?\b|sorry|hope |don'?t|do not|never|always|no |be |keep|only|follow|make sure|remember|`+
		`note|stop after|report back|work in|think|per |see |let me know|pull|git \w+$|cd |ls\b|here(?:'s| is| are)|this is|that|wrong )`,
		`(?i)\b(?:are you|you are|before i)\b`, `^(?:你是|我[是刚剛]|不要|别|注意)`)
	groundwork  = text.Pattern(`(?i)^(?:read|look (?:at|in|through)|take a look|open)\b|^先[看读]`)
	prohibition = text.Pattern(`(?i)^(?:don'?t|do not|never|sorry|wrong|you|make sure)\b`)
	// aboutSelf matches a negation that tells of the user, and so reports no fault.
	aboutSelf = text.Pattern(`(?i)^i(?:'ve| have)? (?:never|know|don'?t know)\b|^i(?:'m| am) not\b|\b(?:is not|isn'?t) my\b`)
	// groundworkFirst matches the start of "read a.go and then add a flag".
	groundworkFirst = text.Pattern(`(?i)^(?:read|open|check out|pull) .{1,80}? and (?:then )?`)
	// dependent matches a clause that needs the next one.
	dependent  = text.Pattern(`(?i)^(?:when|whenever|if|after|since|once|in|on|for|with) `, `(?:时|时候|后|中|里)$`)
	refersBack = text.Pattern(`(?i)\b(?:it|this|that|these|those|them)\b`, `(?i)(?:^| )(?:das|ça|cela|es[ot]o?|isso|это)(?:$|[ ?.!])`)
	// seeksCause matches an order to find the cause of a fault that it does not name.
	seeksCause = text.Pattern(`(?i)^\w+ (?:out |down )?the (?:\w+ )?(?:cause|reason|culprit)(?:\W*$| and )`)
	inProgress = text.Pattern(`(?i)^(?:we're|we are|i'm|i am) (\w+ing )`)
)

// bestTask picks the first of the clauses that state a task most surely.
func bestTask(r message) task {
	const mostLines = 60
	var lines []string
	for _, line := range r.prose {
		lines = append(lines, strings.Split(laterLabel().ReplaceAllString(line, ".\n$1"), "\n")...)
	}
	if len(lines) > mostLines {
		lines = slices.Concat(lines[:mostLines*2/3], lines[len(lines)-mostLines/3:])
	}
	var best task
	var shown title.Kind // for a task that shows no kind itself
	underGoal := false
	for i, line := range lines {
		name, rest := cutLabel(line)
		if heading := cmp.Or(name, line); len(strings.Fields(heading)) <= 3 && bugReportLabel().MatchString(heading) {
			shown = title.Fix
		}
		isGoal := goalLabel().MatchString(name) || underGoal
		if underGoal = rest == "" && isGoal; rest == "" {
			continue
		}
		firstWord, _, _ := strings.Cut(strings.Replace(name, "(", " ", 1), " ")
		labelled := title.KindOfType(firstWord)
		all := sentences(rest)
		isHeadline := i == 0 && len(r.prose) > 1 && r.startsWithHeadline && len(all) == 1
		for _, sentence := range all {
			for _, t := range tasksIn(text.Cut(sentence, 400)) {
				switch {
				case t.rank == nothing:
				case isGoal || isHeadline && name == "" && (t.rank > background || len(strings.Fields(rest)) == 1):
					t.rank = headline
				case name != "" && labelled == title.Unknown && t.rank < request, otherLabel().MatchString(name):
					t.rank = background
				case t.rank == statement && strings.HasSuffix(sentence, ":"):
					t.rank = background // it only introduces what follows
				}
				if labelled == title.Fix || labelled == title.Feature {
					t.kind = labelled
				}
				if t.rank == nothing || t.rank == request && (t.kind == title.Fix || t.kind == title.Feature) {
					shown = cmp.Or(shown, t.kind)
				}
				if t.rank > best.rank {
					best = t
				}
			}
		}
	}
	if best.rank <= background && r.pasted != "" {
		// "Fix this" is about what was pasted with it. A paste alone may yet be followed by the task.
		best = task{words: r.pasted, rank: background, isPasted: true}
		if len(lines) > 0 {
			best.rank = statement
		}
	}
	if r.hasError && best.kind == title.Unknown {
		best.kind = title.Fix
	}
	// A question that follows a statement may ask for anything: "any ideas?"
	if shown != title.Exploration || best.isPasted {
		best.kind = cmp.Or(best.kind, shown)
	}
	return best
}

// cutLabel takes a label off a line. Words that give an order are no label, even before a colon.
func cutLabel(line string) (name, rest string) {
	if bare := strings.TrimRight(line, ":："); goalLabel().MatchString(bare) || otherLabel().MatchString(bare) {
		return bare, ""
	}
	match := label().FindStringSubmatch(line)
	if match == nil {
		return "", line
	}
	name = match[1] + match[2]
	if n := len(strings.Fields(name)); !goalLabel().MatchString(name) && (n > 2 || n == 2 && title.KindOfVerb(name) != title.Unknown) {
		return "", line
	}
	return name, line[len(match[0]):]
}

// tasksIn offers each clause of a sentence as the start of the task.
func tasksIn(sentence string) (tasks []task) {
	start := 0
	for _, end := range append(clauseEnd().FindAllStringIndex(sentence, 8), []int{len(sentence), len(sentence)}) {
		clause, asked := withoutOpening(sentence[start:end[0]])
		if end[0] < len(sentence) && dependent().MatchString(clause) {
			continue
		}
		t := rankClause(clause, asked)
		t.words = closing().ReplaceAllString(clause+sentence[end[0]:], "")
		// In "read a.go, then b.go", the second clause goes on with the first.
		if n := len(tasks); n > 0 && t.rank == statement && groundwork().MatchString(tasks[n-1].words) {
			t.rank, t.words = background, tasks[n-1].words
		}
		// In "on the phone app, uploads fail", the first clause belongs to the fault.
		if n := len(tasks); n > 0 && tasks[n-1].rank == statement && t.rank == request && !asked && title.KindOfVerb(clause) == title.Unknown {
			tasks[n-1].rank, tasks[n-1].kind = request, t.kind
		}
		tasks, start = append(tasks, t), end[1]
	}
	return tasks
}

// withoutOpening returns a clause from where its point starts, and whether the words before asked for something.
func withoutOpening(clause string) (rest string, asked bool) {
	for {
		rest = opening().ReplaceAllString(clause, "")
		if match := describesNext().FindStringSubmatch(clause); match != nil && isSubject(match[1]+match[2]) ||
			strings.HasPrefix(clause, "#") && len(title.Terms(rest)) == 0 { // in "#482 fix this", only the ticket says what
			rest = clause
		}
		if at := asking().FindStringIndex(rest); at != nil && !question().MatchString(rest[:at[1]]) &&
			(len(title.Terms(rest[:at[0]])) <= 1 || setting().MatchString(rest)) {
			rest, asked = rest[at[1]:], true
		}
		if at := groundworkFirst().FindStringIndex(rest); at != nil && title.KindOfVerb(rest[at[1]:]) != title.Unknown &&
			len(title.Terms(rest[at[1]:])) >= 2 && !refersBack().MatchString(rest[at[1]:]) {
			rest = rest[at[1]:]
		}
		if at := makeItSo().FindStringIndex(rest); at != nil {
			rest, asked = rest[at[1]:], true
		}
		if at := inProgress().FindStringSubmatchIndex(rest); at != nil && !slices.Contains([]title.Kind{title.Unknown, title.AnyChange}, verbOf(rest[at[2]:])) {
			rest, asked = rest[at[2]:], true
		}
		if rest == clause {
			return rest, asked
		}
		clause = rest
	}
}

// isSubject reports whether a word can name what a task is about.
func isSubject(word string) bool {
	return !title.IsEnglishGrammar(word) && len(title.Terms(word)) == 1 && !asking().MatchString(word+" ")
}

func rankClause(clause string, asked bool) task {
	terms := len(title.Terms(clause))
	ordered := orderIn(clause) != title.Unknown
	t := task{rank: statement, kind: kindOf(clause, asked)}
	switch {
	case terms == 0, goalLabel().MatchString(strings.TrimRight(clause, ".!")):
		t.rank = nothing
	case aboutSelf().MatchString(clause) && !asked:
		t.rank, t.kind = background, title.Unknown
	case (setting().MatchString(clause) || groundwork().MatchString(clause)) && !asked && (t.kind != title.Fix || prohibition().MatchString(clause)):
		t.rank = background
	case ordered && terms == 1 && refersBack().MatchString(clause):
		t.rank = background // "finish them" says less than whatever came before
	case (ordered || asked) && (terms == 1 || terms == 2 && refersBack().MatchString(clause) || seeksCause().MatchString(clause)):
		// "Find out why" leans on an earlier sentence, which is then the better title.
	case ordered || asked || t.kind == title.Fix:
		t.rank = request
	case terms == 1 && !strings.HasPrefix(strings.ToLower(clause), "wh"):
		t.rank = background
	case t.kind != title.Unknown:
		t.rank = request
	}
	return t
}
