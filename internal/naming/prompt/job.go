// Package prompt decides what a model is asked for a title, and which of its replies count. It is pure.
package prompt

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Input is what a model's title is made from.
type Input struct {
	Config       config.Naming
	Conversation transcript.Conversation
	Cwd          string
	Current      title.Title
	// Snapshot shows the whole branch and does not offer KEEP or SKIP.
	Snapshot bool
	Hint     string
	// Thinking raises the reply's token limit, for the model's reasoning.
	Thinking bool
}

// mostRetries bounds a job's retries of all kinds together.
const mostRetries = 3

// Job is one attempt to get a title from a model, retries included. It is a value.
type Job struct {
	config config.Naming
	// material is the user message of every request, and sessionText the same in lower case and without our own marks.
	material, sessionText string
	// written is the language that the user writes in, and language the one that a reply must be in.
	written, language                             title.Language
	chineseForm                                   string
	hasTask, isBrief, translates, startsWithSkill bool
	current                                       title.Title
	snapshot, hinted, named, thinking             bool

	retries       int
	enlarged      int      // times the reply's token limit has been doubled
	overLimits    []string // set once a reply has been too long
	askedLanguage bool
	askedKeyWords bool
	correction    string
}

// Reply is what the model sent back.
type Reply struct {
	Text string
	// Truncated is set when the reply stopped at the token limit.
	Truncated bool
}

// OutcomeKind says what to do after a reply.
type OutcomeKind string

// The outcomes of a reply.
const (
	Named  OutcomeKind = "named"  // use Title
	Keep   OutcomeKind = "keep"   // the current name stands, progress included
	Skip   OutcomeKind = "skip"   // there is no task to name yet
	Again  OutcomeKind = "again"  // send the new job's Prompt
	Failed OutcomeKind = "failed" // no retry is left
)

// Outcome is the verdict on a reply.
type Outcome struct {
	Kind  OutcomeKind
	Title title.Title
	// Reason explains Again and Failed in a clause that never quotes the reply.
	Reason string
}

// NewJob prepares a request. It reports false if there is nothing to name from.
func NewJob(in Input) (Job, bool) {
	messages := title.Usable(in.Conversation)
	for i, m := range messages {
		if m.Skill != "" {
			messages[i].Text = "Skill " + m.Skill + ": " + m.Text
		}
	}
	firstOnly := in.Config.Style == config.Imperative && !in.Snapshot
	requests := indexesOf(messages, transcript.User)
	if len(requests) == 0 && !firstOnly {
		requests = indexesOf(messages, transcript.Summary)
	}
	if len(requests) == 0 {
		return Job{}, false
	}
	if firstOnly {
		requests = requests[:1]
	}
	opening, hasTask := in.opening(messages, requests)
	j := Job{
		config:          in.Config,
		current:         in.Current,
		snapshot:        in.Snapshot,
		hinted:          in.Snapshot && strings.TrimSpace(in.Hint) != "",
		named:           in.Current.Topic != "",
		thinking:        in.Thinking,
		hasTask:         hasTask,
		startsWithSkill: messages[requests[0]].Skill != "",
	}
	switch {
	case firstOnly:
		j.material = in.section("user", messages[requests[0]].Text, sectionLimit-tagLength-len(closingLine))
	case in.Config.Style == config.Short:
		j.material = in.shortDigest(messages, opening) + in.section("hint", in.Hint, shortPartLimit)
	case in.Snapshot:
		j.material = in.snapshot(messages, opening)
	default:
		// A very long list of types may not crowd out the conversation.
		budget := max(structuredLimit-title.Length(j.instructions())-correctionLength, structuredLimit/4)
		j.material = in.structuredDigest(messages, opening, budget)
	}
	j.material = strings.TrimSpace(j.material)
	j.sessionText = strings.ToLower(ownMark().ReplaceAllString(j.material, " "))
	var sample []string
	for _, i := range slices.Compact(slices.Sorted(slices.Values(append(last(requests, 5), opening...)))) {
		sample = append(sample, messages[i].Text)
	}
	j.readRequests(sample, title.Excerpt(in.Config, in.Hint, 500))
	return j, j.material != ""
}

func (j Job) offersSkip() bool { return j.config.Style == config.Structured && !j.snapshot }
func (j Job) offersKeep() bool { return j.offersSkip() && j.named }

// Answer judges a reply, and returns the job to go on with if the outcome is Again.
func (j Job) Answer(r Reply) (Job, Outcome) {
	const longestReply = 2000 // bytes; more is no title, and would be slow to clean
	visible := text.Start(withoutReasoning(text.Block(r.Text)), longestReply)
	line := undecorated(visible)
	if r.Truncated || !strings.ContainsFunc(line, title.IsAlphanumeric) {
		j.enlarged++
		return j.retry("the model's reply was empty or cut off", j.correction)
	}
	if verdict := verdictIn(line); verdict != "" {
		switch {
		case j.snapshot || j.config.Style == config.Imperative:
			return j.retry("the model declined to write a title", "A title is required this time.")
		case verdict == Keep && j.named:
			return j, Outcome{Kind: Keep}
		}
		return j, Outcome{Kind: Skip}
	}

	t := j.parse(line)
	if strings.Contains(line, "\n") || remark().MatchString(visible) || !j.isLabel(t) {
		return j.retry("the model replied with something other than a title",
			"Your last reply was not a bare title on one line. Do not answer, explain, refuse or call tools: only name the text.")
	}
	if !j.isInLanguage(t) {
		j.askedLanguage = true
		return j.retry("the model's title was in the wrong language", "Your last reply was in the wrong language. Write in "+j.describeExpectedLanguage()+".")
	}
	respelled, asWritten := j.respelledName(t.Topic)
	if respelled != "" && j.askedKeyWords {
		// The model insists, perhaps because the user made a slip. Their spelling is the one that they will look for.
		t.Topic, respelled = strings.Replace(t.Topic, respelled, asWritten, 1), ""
	}
	if !j.isAboutSession(t) || respelled != "" {
		j.askedKeyWords = true
		return j.retry("the model's title did not match the session's words",
			"Your last reply was not a title for this text. Take its key words from the text, spelled as the user wrote them.")
	}
	if j.config.Style == config.Structured {
		var ok bool
		if t.Type, ok = j.checkedType(t); !ok {
			return j.retry("the model chose a type that is not in the list", "Your last reply did not start with a type from the list and a bar.")
		}
	}
	if limits := title.Exceeded(j.config.Style, t); len(limits) > 0 {
		reason := "the model's title was too long (" + strings.Join(limits, ", and ") + ")"
		if len(j.overLimits) > 0 {
			return j, Outcome{Kind: Failed, Reason: reason}
		}
		j.overLimits = limits
		return j.retry(reason, "")
	}
	return j, Outcome{Kind: Named, Title: t}
}

func (j Job) retry(reason, correction string) (Job, Outcome) {
	if j.retries == mostRetries {
		return j, Outcome{Kind: Failed, Reason: reason}
	}
	j.retries++
	j.correction = correction
	return j, Outcome{Kind: Again, Reason: reason}
}

func (j Job) parse(line string) title.Title {
	t := title.Title{Topic: line}
	if j.config.Style == config.Structured {
		t = segmentsOf(line)
	}
	for _, segment := range []*string{&t.Type, &t.Topic, &t.Progress} {
		*segment = title.WithoutSecrets(j.config, *segment)
	}
	if t.Progress == "KEEP" {
		t.Progress = j.current.Progress
	}
	// Small models make up a figure, such as "100%", when the session shows none.
	isInvented := !strings.ContainsFunc(t.Progress, unicode.IsLetter) && !strings.Contains(j.material, t.Progress)
	isPlaceholder := title.OneOf("skip n/a none progress - 无")(t.Progress) || strings.ContainsAny(t.Progress, `<>{}[]":：`)
	// A progress is never cut, since "Fixed, not applied" would become "Fixed". Nor is it worth a retry.
	if isInvented || isPlaceholder || !title.WantsProgress(j.config) || title.LongerThan(t.Progress, title.LongestProgress) {
		t.Progress = ""
	}
	return t
}

var beforeSeparator = text.Pattern(`^\pL+(?: ?[^\pL\pN ] |：)`)

// checkedType returns t's type as the list spells it, or as translated by the model.
func (j Job) checkedType(t title.Title) (string, bool) {
	types, spoken := j.config.Types, cmp.Or(j.language, title.Detect(t.Topic))
	if t.Type == "" {
		// In "Fix / Login / Done" the segments are there, but not the bars.
		lacksBars := title.KindOfType(beforeSeparator().FindString(t.Topic)) != title.Unknown
		return title.TypeFor(types, title.KindOfVerb(t.Topic), spoken, t.Topic), !lacksBars
	}
	// The exact spelling goes first: C++ and C# are the same when bare.
	for _, form := range []func(string) string{strings.TrimSpace, title.BareType} {
		if i := slices.IndexFunc(types, func(listed string) bool { return strings.EqualFold(form(listed), form(t.Type)) }); i >= 0 {
			return types[i], true
		}
	}
	// A list of emoji has no translation, and nor has one that is in the title's language already.
	list, kind := strings.Join(types, " "), title.KindOfType(t.Type)
	isForeign := !title.WrittenIn(list, spoken.Script) || spoken.Script == title.Latin && spoken.Tag != "en" && (spoken.Tag != "" || kind == title.Unknown)
	isWord := title.SizeOf(t.Type).Within(title.Size{Chinese: 6, Words: 3}) && !title.LongerThan(t.Type, 30) && !speech().MatchString(t.Type) && !strings.ContainsAny(t.Type, ":：")
	if isForeign && isWord && strings.ContainsFunc(list, unicode.IsLetter) && title.WrittenIn(t.Type, spoken.Script) {
		return t.Type, true
	}
	nearest := title.TypeFor(types, kind, spoken, "")
	return nearest, nearest != ""
}
