// Package prompt decides what a model is asked for a title, and which of its replies count. It is pure.
package prompt

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/local"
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
	config   config.Naming
	material string // the user message of every request
	// written is the language that the user writes in, and language the one that a reply must be in.
	written, language                 title.Language
	writtenForm                       form
	hasTask, isBrief, startsWithSkill bool
	current                           title.Title
	snapshot, hinted, named, thinking bool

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
	first := slices.IndexFunc(messages, func(m transcript.Message) bool { return m.Role == transcript.User })
	for i, m := range messages {
		if m.Skill != "" {
			messages[i].Text = "Skill " + m.Skill + ": " + m.Text
		}
	}
	requests := textsOf(messages, transcript.User)
	if len(requests) == 0 && (in.Snapshot || in.Config.Style != config.Imperative) {
		requests = textsOf(messages, transcript.Summary)
	}
	if len(requests) == 0 {
		return Job{}, false
	}
	j := Job{
		config:          in.Config,
		current:         in.Current,
		snapshot:        in.Snapshot,
		hinted:          in.Snapshot && strings.TrimSpace(in.Hint) != "",
		named:           in.Current.Topic != "",
		thinking:        in.Thinking,
		startsWithSkill: first >= 0 && messages[first].Skill != "",
	}
	switch {
	case in.Snapshot && in.Config.Style == config.Short:
		j.material = in.shortDigest(messages) + in.section("hint", in.Hint, shortPartLimit)
	case in.Snapshot:
		j.material = in.snapshot(messages)
	case in.Config.Style == config.Imperative:
		requests = requests[:1]
		j.material = in.section("user", requests[0], sectionLimit-tagLength-len(closingLine))
	case in.Config.Style == config.Short:
		j.material = in.shortDigest(messages)
	default:
		// A very long list of types may not crowd out the conversation.
		budget := max(structuredLimit-title.Length(j.instructions())-correctionLength, structuredLimit/4)
		j.material = in.structuredDigest(messages, budget)
	}
	j.material = strings.TrimSpace(j.material)
	prose := userProse(in.Config, requests)
	j.written, j.writtenForm = title.Detect(prose), formOfText(prose)
	j.isBrief = isBrief(prose)
	j.language = expectedLanguage(in, j.written)
	_, j.hasTask = local.Title(in.Config, messages)
	return j, j.material != ""
}

func (j Job) offersSkip() bool { return j.config.Style == config.Structured && !j.snapshot }
func (j Job) offersKeep() bool { return j.offersSkip() && j.named }

// Answer judges a reply, and returns the job to go on with if the outcome is Again.
func (j Job) Answer(r Reply) (Job, Outcome) {
	visible := withoutThinking(r.Text, j.material)
	if r.Truncated || !strings.ContainsFunc(visible, title.IsAlphanumeric) {
		j.enlarged++
		return j.retry("the model's reply was empty or cut off", j.correction)
	}
	line, ok := titleLine(visible)
	if verdict := verdictIn(line); ok && verdict != "" {
		switch {
		case j.snapshot || j.config.Style == config.Imperative:
			return j.retry("the model declined to write a title", "A title is required this time.")
		case verdict == Keep && j.named:
			return j, Outcome{Kind: Keep}
		}
		return j, Outcome{Kind: Skip}
	}

	t := j.parse(line)
	if !ok || !j.isLabel(t) {
		return j.retry("the model replied with something other than a title",
			"Your last reply was not a title. Do not answer, refuse or call tools: only name the text.")
	}
	if fit := j.languageFit(t); fit == wrongLanguage || fit == unsure && !j.askedLanguage {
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
		if t.Type, ok = j.checkedType(t); !ok {
			return j.retry("the model chose a type that is not in the list", "Your last reply's type was not in the list.")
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

// bareFigure matches a progress such as "100%". Small models make one up when the session shows none.
var bareFigure = text.Pattern(`^\PL*\d\PL*$`)

func (j Job) parse(line string) title.Title {
	t := title.Title{Topic: line}
	if j.config.Style == config.Structured {
		t = segmentsOf(line, j.config.Types)
	}
	switch {
	case t.Progress == "KEEP":
		t.Progress = j.current.Progress
	case t.Progress == "SKIP", strings.ContainsAny(t.Progress, `<>{}[]"`), bareFigure().MatchString(t.Progress) && !strings.Contains(j.material, t.Progress):
		t.Progress = ""
	}
	for _, segment := range []*string{&t.Type, &t.Topic, &t.Progress} {
		*segment = title.WithoutSecrets(j.config, *segment)
	}
	// A long progress costs no retry. It is cut only between clauses, since "Tests not" would mislead.
	if at := strings.IndexAny(t.Progress, ",;(，；（"); at > 0 && title.LongerThan(t.Progress, title.LongestProgress) {
		t.Progress = strings.TrimSpace(t.Progress[:at])
	}
	if !title.WantsProgress(j.config) || title.LongerThan(t.Progress, title.LongestProgress) {
		t.Progress = ""
	}
	return t
}

// checkedType returns t's type as the list spells it, or as translated by the model.
func (j Job) checkedType(t title.Title) (string, bool) {
	types, spoken := j.config.Types, j.language
	if spoken.Script == "" {
		spoken = title.Detect(t.Topic)
	}
	if t.Type == "" {
		return title.TypeFor(types, local.KindOf(t.Topic), spoken, t.Topic), true
	}
	// The exact spelling goes first: C++ and C# are the same when bare.
	for _, form := range []func(string) string{strings.TrimSpace, title.BareType} {
		if i := slices.IndexFunc(types, func(listed string) bool { return strings.EqualFold(form(listed), form(t.Type)) }); i >= 0 {
			return types[i], true
		}
	}
	if isTranslation(t.Type, types, spoken) {
		return t.Type, true
	}
	kind := title.KindOfType(t.Type)
	nearest := title.TypeFor(types, kind, spoken, "")
	return nearest, kind != title.Unknown && nearest != ""
}

// isTranslation reports whether name can be one of types, put into the title's language.
func isTranslation(name string, types []string, spoken title.Language) bool {
	if !title.SizeOf(name).Within(title.Size{Chinese: 6, Words: 3}) || title.LongerThan(name, 30) || !strings.ContainsFunc(name, unicode.IsLetter) {
		return false
	}
	if !strings.ContainsFunc(strings.Join(types, ""), unicode.IsLetter) {
		return false // emoji have no translation
	}
	if spoken.Script == "" {
		return !title.WrittenIn(name, title.Latin) || title.KindOfType(name) == title.Unknown
	}
	if !title.WrittenIn(name, spoken.Script) {
		return false
	}
	listedInIt := slices.ContainsFunc(types, func(listed string) bool { return title.WrittenIn(listed, spoken.Script) })
	return !listedInIt || spoken.Script == title.Latin && spoken.Tag != "en" && (spoken.Tag != "" || title.KindOfType(name) == title.Unknown)
}
