package title

import (
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// mostRetries bounds a job's retries of all kinds together.
const mostRetries = 3

// Job is one attempt to get a title from a model, retries included. It is a value.
type Job struct {
	config                            config.Naming
	material                          string // the user message of every request
	language                          language
	current                           Title
	snapshot, hinted, named, thinking bool

	retries       int
	enlarged      int      // times the reply's room has been doubled
	overLimits    []string // set once a reply has been too long
	askedLanguage bool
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
	Title Title
	// Reason explains Again and Failed in a clause that never quotes the reply.
	Reason string
}

// NewJob prepares a request. It reports false if there is nothing to name from.
func NewJob(in Input) (Job, bool) {
	messages := usable(in.Conversation)
	requests := textsOf(messages, transcript.User)
	if len(requests) == 0 && (in.Snapshot || in.Config.Style != config.Imperative) {
		requests = textsOf(messages, transcript.Summary)
	}
	if len(requests) == 0 {
		return Job{}, false
	}
	j := Job{
		config:   in.Config,
		current:  in.Current,
		snapshot: in.Snapshot,
		hinted:   in.Snapshot && strings.TrimSpace(in.Hint) != "",
		named:    in.Current.Topic != "",
		thinking: in.Thinking,
	}
	switch {
	case in.Snapshot:
		j.material = in.snapshot(messages)
	case in.Config.Style == config.Imperative:
		requests = requests[:1]
		j.material = excerpt(in.Config, requests[0], sectionLimit)
	case in.Config.Style == config.Short:
		j.material = in.shortDigest(messages)
	default:
		// A very long list of types may not crowd out the conversation.
		room := max(structuredLimit-length(j.instructions())-correctionRoom, structuredLimit/4)
		j.material = in.structuredDigest(messages, room)
	}
	j.material = strings.TrimSpace(j.material)
	j.language = expectedLanguage(in, requests)
	return j, j.material != ""
}

func (j Job) offersSkip() bool { return j.config.Style == config.Structured && !j.snapshot }
func (j Job) offersKeep() bool { return j.offersSkip() && j.named }

// Answer judges a reply, and returns the job to go on with if the outcome is Again.
func (j Job) Answer(r Reply) (Job, Outcome) {
	visible := withoutThinking(r.Text, j.material)
	if r.Truncated || !strings.ContainsFunc(visible, isAlphanumeric) {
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
	if !ok || !isName(t, j.material) || isSpeech(t.Type) && !slices.Contains(j.config.Types, t.Type) {
		return j.retry("the model replied with something other than a title",
			"Your last reply was not a title. Do not answer, refuse or call tools: only name the text.")
	}
	if fit := j.language.fit(t, j.material); fit == wrongScript || fit == doubtful && !j.askedLanguage {
		j.askedLanguage = true
		return j.retry("the model's title was in the wrong language", "Your last reply was in the wrong language. Write in "+j.language.describe()+".")
	}
	if j.config.Style == config.Structured {
		if t.Type, ok = j.checkedType(t); !ok {
			return j.retry("the model chose a type that is not in the list", "Your last reply's type was not in the list.")
		}
	}
	if limits := exceeded(j.config.Style, t); len(limits) > 0 {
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

func (j Job) parse(line string) Title {
	t := Title{Topic: line}
	if j.config.Style == config.Structured {
		t = segmentsOf(line, j.config.Types)
	}
	if t.Progress == "KEEP" {
		t.Progress = j.current.Progress
	}
	if !wantsProgress(j.config) {
		t.Progress = ""
	}
	for _, segment := range []*string{&t.Type, &t.Topic, &t.Progress} {
		*segment = withoutSecrets(j.config, *segment)
	}
	return t
}

// checkedType returns t's type as the list spells it, or as translated by the model.
func (j Job) checkedType(t Title) (string, bool) {
	types, spoken := j.config.Types, j.language
	if spoken.script == "" {
		spoken = detect(t.Topic)
	}
	if t.Type == "" {
		return typeFor(types, categoryOfText(t.Topic), spoken, t.Topic), true
	}
	// The exact spelling goes first: C++ and C# are the same when bare.
	for _, form := range []func(string) string{strings.TrimSpace, bareType} {
		if i := slices.IndexFunc(types, func(listed string) bool { return strings.EqualFold(form(listed), form(t.Type)) }); i >= 0 {
			return types[i], true
		}
	}
	if isTranslation(t.Type, types, spoken) {
		return t.Type, true
	}
	kind := categoryOfType(t.Type)
	nearest := typeFor(types, kind, spoken, "")
	return nearest, kind != unknown && nearest != ""
}
