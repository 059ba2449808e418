// Package backfill names closed sessions that have no name or a stale one, through the pipeline that names live ones.
package backfill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/prompt"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/rename"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const skipNoTask rename.Skip = "it states no task to name"

// Options change what the settings say.
type Options struct {
	// Model is config.Local, or provider/id. Unlike the setting, it has no fallback.
	Model string
	// DryRun writes nothing and asks no model.
	DryRun bool
	// Stale renews the automatic names that later runs have outdated, and gives none to an unnamed session.
	Stale bool
}

// Result is what became of one session.
type Result struct {
	Session index.Session
	// Name is empty if there is an error, and in a dry run if a model would have been asked.
	Name string
	// Kept means that a stale name turned out to be right still.
	Kept bool
	// Model is the one that a dry run would have asked.
	Model protocol.Model
	// Note says why the name is a local one, where a model was meant to give it.
	Note string
	// Err is a rename.Skip, or a failure.
	Err error
}

// Reporter takes what there is to tell.
type Reporter interface {
	Warn(problem string)
	Done(Result)
}

// task is a session that can be named. It holds no conversation, so thousands fit in memory.
type task struct {
	session  index.Session
	settings config.Naming
	// old is the stale name, and known what naming knows of it.
	old   rename.Replaced
	known naming.Closed
	// local is zero if the user's own words give no title.
	local title.Title
	// question is nil if no model is to be asked.
	question *naming.Question
}

// Work is what some sessions need to be named.
type Work struct {
	opts   Options
	report Reporter
	tasks  []task
}

// NewWork reads the sessions, and reports at once those that it will leave alone.
func NewWork(ctx context.Context, sessions []index.Session, opts Options, report Reporter) (*Work, error) {
	w := &Work{opts: opts, report: report}
	settingsIn := map[string]config.Naming{}
	for _, s := range sessions {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if _, read := settingsIn[s.AgentDir]; !read {
			settingsIn[s.AgentDir] = w.loadSettings(s.AgentDir)
		}
		// The broken file may be the one that says to send nothing.
		if reason := settingsIn[s.AgentDir].Unusable; reason != "" && opts.Model != config.Local {
			return nil, fmt.Errorf("nothing was named: %s\nMend the file, or add --local to ask no model", strings.TrimSuffix(reason, "."))
		}
		if t, err := w.prepare(s, settingsIn[s.AgentDir]); err != nil {
			report.Done(Result{Session: s, Err: err})
		} else {
			w.tasks = append(w.tasks, t)
		}
	}
	return w, nil
}

func (w *Work) loadSettings(agentDir string) config.Naming {
	settings, problems := config.LoadNaming(agentDir)
	for _, problem := range problems {
		w.report.Warn(problem.Message)
	}
	settings.Model = cmp.Or(w.opts.Model, settings.Model)
	return settings
}

func (w *Work) prepare(s index.Session, settings config.Naming) (task, error) {
	file, err := transcript.ReadFile(s.Path)
	if err != nil {
		return task{}, err
	}
	t := task{session: s, settings: settings, known: naming.ReadClosed(file.Outline, time.Now())}
	if w.opts.Stale {
		t.old, err = rename.Replaced{Name: file.Name, NamedAt: file.NamedAt}, checkStale(file, t.known)
	}
	if err = cmp.Or(err, rename.Check(s, t.old)); err != nil {
		return task{}, err
	}
	t.local, _ = local.Title(settings, file.Conversation)
	if settings.Model != config.Local {
		// The imperative style would otherwise see only the first request, which it has named already.
		whole := w.opts.Stale && settings.Style == config.Imperative
		t.question = w.question(prompt.Input{Config: settings, Conversation: file.Conversation, Cwd: s.Cwd, Current: t.known.Title, Snapshot: whole})
	}
	switch {
	case t.question != nil:
	case t.local == (title.Title{}):
		return task{}, skipNoTask
	case w.opts.Stale && t.wouldStepBack(file):
		return task{}, skipNeedsModel
	}
	return t, nil
}

// question is nil if there is nothing to ask, or nobody: a session that never had a reply has no model of its own.
func (w *Work) question(in prompt.Input) *naming.Question {
	using := protocol.Using{Thinking: "off"}
	for _, message := range in.Conversation {
		if message.Model != "" && w.opts.Model == "" {
			using.Model = protocol.Model{Provider: message.Provider, ID: message.Model}
		}
	}
	q, ok := naming.NewQuestion(in, using)
	q.Models = slices.DeleteFunc(q.Models, func(m protocol.Model) bool { return m == protocol.Model{} })
	if !ok || len(q.Models) == 0 {
		return nil
	}
	return &q
}

// Models lists the models that will be asked, with the number of sessions for each.
func (w *Work) Models() map[protocol.Model]int {
	counts := map[protocol.Model]int{}
	for _, t := range w.tasks {
		if t.question != nil && !w.opts.DryRun {
			counts[t.question.Models[0]]++
		}
	}
	return counts
}

// Run names the sessions. What it has named stays named if it stops, so running again goes on from there.
func (w *Work) Run(ctx context.Context) error {
	var asked []task
	for _, t := range w.tasks {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case t.question == nil:
			w.apply(t, t.local, true, "")
		case w.opts.DryRun:
			w.report.Done(Result{Session: t.session, Model: t.question.Models[0]})
		default:
			asked = append(asked, t)
		}
	}
	var failures []error
	for _, batch := range byLogin(asked) {
		// The next host may work even if this one has failed.
		failures = append(failures, w.ask(ctx, batch))
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return errors.Join(failures...)
}

func (w *Work) apply(t task, found title.Title, isLocal bool, note string) {
	w.write(t, title.Render(t.settings, found, t.session.CreatedAt), found, isLocal, note)
}

// write stores even a name that has not changed, since the time of writing is what tells whether it is stale.
func (w *Work) write(t task, name string, found title.Title, isLocal bool, note string) {
	entry := record.Name{Type: found.Type, Topic: found.Topic, Progress: found.Progress, Local: isLocal, History: t.known.HistoryIfReplaced}
	if name == t.old.Name {
		entry.History = t.known.History
	}
	result := Result{Session: t.session, Name: name, Note: note}
	if !w.opts.DryRun {
		result.Name, result.Err = rename.Automatic(t.session, t.old, name, entry)
	}
	result.Kept = result.Err == nil && result.Name == t.old.Name
	w.report.Done(result)
}
