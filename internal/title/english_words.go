package title

import (
	"strings"
	"sync"
)

// A verb is a word that can open an order.
type verb struct {
	kind category
	// strength is the most that an order with this verb can have.
	strength strength
	// implied verbs say no more than their category's type does.
	implied bool
}

// markedVerb reads an entry's mark: * is implied, ~ is groundwork, and ? often just qualifies another order.
func markedVerb(kind category, entry string) verb {
	v := verb{kind: kind, strength: stated, implied: strings.HasSuffix(entry, "*")}
	switch entry[len(entry)-1] {
	case '~':
		v.strength = groundwork
	case '?':
		v.strength = partial
	}
	return v
}

var englishVerbs = sync.OnceValue(func() map[string]verb {
	verbs := map[string]verb{}
	for kind, list := range map[category]string{
		feature: `add create build implement write make support enable allow introduce integrate generate develop extend expose provide include
			change update modify edit adjust tweak replace convert port migrate translate localize move switch swap turn set set-up setup hook-up wire wire-up connect
			show display hide render sort filter validate parse import export send store save persist log track limit restrict disable require scaffold bootstrap
			remove delete drop insert cancel append center align animate encrypt sanitize paginate automate schedule embed finish complete apply increase decrease
			raise lower wrap group highlight calculate compute fetch download upload scrape draw plot copy sync backfill seed mock emit retry count print format
			put? use? keep? give? ensure? return? try? get? do? start? open~`,
		design:        `design* redesign plan sketch architect propose brainstorm model prototype outline rethink restyle`,
		fix:           `fix* fix-up* repair* resolve* solve* debug troubleshoot diagnose correct patch address* handle prevent stop avoid restore recover revert undo reproduce track-down unbreak* silence`,
		optimization:  `optimize* optimise* speed-up accelerate improve reduce shrink cache profile tune minimize parallelize benchmark compress cut`,
		refactoring:   `refactor* rewrite upgrade restructure reorganize simplify clean clean-up cleanup tidy tidy-up extract split split-up rename deduplicate dedupe consolidate decouple modernize inline unify get-rid-of`,
		release:       `release* publish deploy ship tag bump package roll-out roll-back`,
		documentation: `document* describe annotate draft proofread reword`,
		research:      `research* investigate* look-into* compare evaluate assess analyze analyse survey study estimate measure recommend choose pick decide figure-out* find-out*`,
		exploration: `explore* explain* understand* learn-about* learn summarize summarise find search locate list trace identify clarify walk-through*
			check-for read~ look-at~ check~ check-out~ see~ view~ go-through~ run? rerun? execute?`,
		review:   `review* audit inspect verify double-check critique`,
		testWork: `test* cover fuzz`,
		chore:    `downgrade install uninstall configure dockerize containerize merge rebase squash cherry-pick pin lint init initialize rotate commit? push?`,
	} {
		for entry := range strings.FieldsSeq(list) {
			verbs[strings.TrimRight(entry, "*~?")] = markedVerb(kind, entry)
		}
	}
	return verbs
})

// verbAt returns the verb that words start with, and how many words it takes.
func verbAt(words []string) (verb, int) {
	for n := min(3, len(words)); n > 0; n-- {
		if v, ok := englishVerbs()[strings.ToLower(withoutEndPunctuation(strings.Join(words[:n], "-")))]; ok {
			return v, n
		}
	}
	return verb{}, 0
}

const (
	greetings = `hi|hii+|hello|hey+|heya|yo|howdy|hiya|greetings|good (?:morning|afternoon|evening)`
	addressee = `there|all|team|again|claude|pi|gpt|codex|assistant|friend|buddy|mate|man|dude|folks|so much|a lot|in advance`
)

var (
	// leadIn is whatever comes before the point.
	leadIn = pattern(`(?i)^(?:(?:` + greetings + `|thanks|thank you|thx)(?: (?:` + addressee + `))?|(?:my )?dude|ok(?:ay)?|alright|all right|so|well|now|and|also|but|then|first(?: of all)?|next(?: up)?|finally|` +
		`um+|uh+|hm+|oh|ah|ugh|omg|omfg|wtf|yes|yeah|yep|sure|btw|by the way|anyway|actually|basically|please|pls|plz|kindly|just|quickly|maybe|simply|today|somehow|for some reason|go ahead and|` +
		`sorry(?: to bother you| for \w+ \w+)?|(?:quick|one more|another|dumb|silly|unrelated|new|next|different|separate) (?:question|one|thing|task|topic)|unrelated|separately|switching gears|moving on|on another note|` +
		`(?:can|could|would|will) (?:you|u|we|someone)(?: possibly)?|(?:would|do) you mind|are you able to|if you (?:can|could|have (?:time|a \w+))|when you (?:get|have) (?:a \w+|time)|` +
		`(?:i|we)(?: really| also| still| just| now)?(?:'d| would)? (?:want|need|like|love|have|plan|got)(?: you| us)? to|(?:i|we) (?:wanna|gotta|should|must|could)|(?:need|want|trying|time) to|you (?:should|need to|can)|` +
		`(?:i'm|im|i am|we're|we are|i've been|i was) (?:trying|going|looking|hoping|planning|supposed) to|let'?s|let us|try (?:to|and)|(?:your|the|my|our) (?:task|job|goal) is to|` +
		`i (?:was wondering|wonder) (?:if|whether)(?: (?:you|we) (?:could|can))?|it(?:'d| would) be (?:great|nice|good|cool|awesome|helpful) (?:if (?:you|we) (?:could|can)|to)|i'd appreciate it if you could|` +
		`(?:is it|would it be) possible to|is there (?:a|any) way to|(?:(?:i|we) need (?:your |some )?)?help(?: me| us)?(?: out)? (?:to|with)|help (?:me|us)|(?:i|we) need (?:your |some )?help|` +
		`(?:(?:we|i)(?: are|'re|'m| am) )?ready to|let me(?: know)?|did you|the (?:thing|problem|issue) is(?: that)?|(?:(?:i|we) )?(?:need|want) a way to|i (?:think|guess|believe|suppose|feel like)(?: that)?|(?:i|we)(?:'ve| have| just)? (?:noticed|found|realized)(?: that)?|(?:it )?(?:seems|looks) (?:like|that)|(?:do you know|any idea|tell me|i (?:don't|do not) (?:understand|know|get))` +
		`)(?:[,:!.]+ ?| [-–—] | |$)`)
	labelled = pattern(`(?i)^(?:(bug|bugfix|fix|feat|feature|docs|perf|refactor|test|chore|hotfix)(?: request| report)?|task|todo|goal|issue|problem|question|context|urgent)(?:\([\w-]+\))?!?: `)

	smallTalk = pattern(`(?i)^(?:how(?: are|'re| r) (?:you|u|things)|how's (?:it going|your)|what's up|sup$|who are you|what can you do|are you (?:there|ready|done|sure)|(?:i )?hope (?:you|all|this|that|your)|nice to|` +
		`(?:no|nope|nah|y|n|k|continue|proceed|resume|go|go on|go ahead|keep going|carry on|retry|try again|again|stop|wait|done|next|lgtm|ping|help|bye|cheers|ty|never ?mind|morning|` +
		`(?:that )?(?:looks|sounds) (?:good|great|fine)|(?:great|good|nice|cool|perfect|awesome)(?: (?:work|job|stuff))?|(?:that|it) work(?:s|ed))$|` +
		`(?:i'm|i am) (?:new|sorry|not sure|a )|(?:i )?(?:have|got) an? (?:\w+ )?(?:question|favor|task|request)|for (?:the|your) help|you(?:'re| are) |(?:don't|do not|never|no need) |forget |(?:i |we )?(?:can'?t|cannot|couldn't) (?:figure|work) (?:it )?out|(?:i have )?no idea|if you (?:have|need) any)`)

	// symptom marks a statement as the report of a fault.
	symptom = pattern(`(?i)\b(?:crash\w*|fail(?:s|ed|ing|ures?)?|br(?:oken|eaks?|oke)|hang(?:s|ing)?|freez\w+|frozen|throw(?:s|ing)?|errors?|\w*exception|[a-z]+error|bug(?:s|gy)?|leak\w*|wrong|incorrect\w*|missing|stuck|flak\w+|` +
		`regress\w+|tim(?:es|ed|ing) out|timeouts?|panics?|segfaults?|deadlocks?|race condition|infinite loop|corrupt\w*|overlap\w*|overflow\w*|flicker\w*|disappear\w*|blank|twice|garbled|misaligned|cut off|off by|typos?|` +
		`not|no longer|never|stopped|cannot|unable|nan|undefined|oom\w*|d(?:ies|ying)|ignor(?:es|ed|ing)|keeps? \w+ing|explode[sd]|does nothing|too (?:\w+)|[45]0\ds?|denied|refused|duplicate[sd]?|instead of|(?:is|are) (?:red|down|off)|silently|in a loop|appears? (?:behind|under)|goes crazy|(?:gets?|is|are) lost|drops|loses|mismatch\w*|hammer(?:s|ing)|spam(?:s|ming)|flood(?:s|ing)|weird|strange|glitch\w*)\b`)
	negation  = pattern(`(?i)\b(?:do|does|did|is|are|was|ca|wo|has|have|would)n'?t\b`)
	slowness  = pattern(`(?i)\b(?:slow\w*|sluggish|lagg?(?:y|s|ing)|takes? (?:forever|ages|too long|(?:over |about |like )?\d+ ?\w+)|too much (?:memory|cpu|ram)|latency|performance|went (?:up )?from \S+ to \d+ ?(?:m?s|seconds|minutes))\b`)
	aboutDocs = pattern(`(?i)\b(?:readme|docs|documentation|docstrings?|jsdoc|godoc|changelog|comments (?:to|in|for)|tutorial|guide|blog post|release notes|contributing)\b`)
	aboutTest = pattern(`(?i)^(?:\S+ ){0,3}?(?:tests?|test cases?|coverage)(?: (?:for|to|of|in|that)\b|$)`)

	// isFinite holds the verbs with which faults are commonly reported.
	isFinite = oneOf(`crashes crashed fail fails failed breaks broke hangs freezes froze throws threw returns returned shows gives leaks panics segfaults dies overlaps overflows flickers disappears
		ignores drops loses times takes sends fires renders redirects resets stops runs uses causes prints logs eats spins loops jumps goes gets says reports exits skips deletes creates appears hammers spams floods reconnects restarts closes opens loads`)
	isCopula = oneOf("is are was were seems seem looks look keeps keep kept started has have been became feels")
)

var doublesLastLetter = pattern(`^(?:[^aeiou]*[aeiou][bdgmnpt]|.*(?:set|mit|run|ccur|lap))$`)

// gerund turns "crashes", "crashed" or "crash" into "crashing".
func gerund(word string) string {
	word = strings.ToLower(word)
	if isFinite(word) {
		irregular := map[string]string{"broke": "break", "froze": "freeze", "threw": "throw", "goes": "go", "crashes": "crash"}
		if base, ok := irregular[word]; ok {
			word = base
		} else {
			word = strings.TrimSuffix(strings.TrimSuffix(word, "s"), "ed")
		}
	}
	switch {
	case word == "panic":
		return "panicking"
	case strings.HasSuffix(word, "ie"):
		return strings.TrimSuffix(word, "ie") + "ying"
	case strings.HasSuffix(word, "e") && !strings.HasSuffix(word, "ee") && word != "be":
		return strings.TrimSuffix(word, "e") + "ing"
	case doublesLastLetter().MatchString(word):
		return word + word[len(word)-1:] + "ing"
	}
	return word + "ing"
}

// baseOf returns the known verb of which word is the gerund, or else word.
func baseOf(word string) string {
	stem, ok := strings.CutSuffix(strings.ToLower(word), "ing")
	if !ok || len(stem) < 2 {
		return word
	}
	for _, base := range []string{stem, stem + "e", stem[:len(stem)-1]} {
		if _, n := verbAt([]string{base}); n > 0 && gerund(base) == stem+"ing" {
			return base
		}
	}
	return word
}
