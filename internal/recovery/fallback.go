package recovery

import (
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// A stopped turn can go on with another model: one of fallbackModels, one of the host's own fallback chain, or the
// user's own after such a move. While all are exhausted, the session waits on the user's own model, and moves when
// another one's reset comes first.

const (
	// hostTimeout is how long the host gets to describe models, or to switch.
	hostTimeout = 45 * time.Second
	// usableContext is the share of a model's window that the conversation may fill. The rest is for the reply.
	usableContext = 0.9
	// fallbackPatience is how often a fallback model's provider may be down before the next model is tried.
	fallbackPatience = 2
	// unknownResetPause is how long a fallback model is left alone if nothing says when it will work again.
	unknownResetPause = 2 * time.Hour
)

// otherModels is what an episode knows of the models that are not selected.
type otherModels struct {
	// exhausted are those that have refused the turn.
	exhausted []record.OtherModel
	// wanted were asked about at askedAt. Usable is the answer, once answered is set.
	wanted   []protocol.Model
	askedAt  time.Time
	usable   []protocol.UsableModel
	answered bool
	// justSwitched is set while the selected model has not been tried, and is not known to be exhausted.
	justSwitched bool
}

// option is a model that the turn could go on with, and when.
type option struct {
	protocol.Model
	at      time.Time
	resetAt time.Time
	// exhausted means that its quota is not back yet.
	exhausted bool
	onKey     bool
}

func (o *otherModels) find(model protocol.Model) (record.OtherModel, bool) {
	i := slices.IndexFunc(o.exhausted, func(other record.OtherModel) bool { return other.Model == model })
	if i < 0 {
		return record.OtherModel{Model: model}, false
	}
	return o.exhausted[i], true
}

func (o *otherModels) note(model record.OtherModel) {
	old, _ := o.find(model.Model)
	model.InChain, model.ResetAt = model.InChain || old.InChain, model.ResetAt.UTC()
	o.exhausted = append(slices.DeleteFunc(o.exhausted, func(other record.OtherModel) bool { return other.Model == model.Model }), model)
}

// noteChain remembers the models that the host's own fallback went through before this failure.
func (m *Machine) noteChain(f Failure) {
	if len(f.Chain) == 0 {
		return
	}
	for _, left := range append(slices.Clone(f.Chain), record.OtherModel{Model: f.Model, ResetAt: f.ResetAt, InChain: true}) {
		m.episode.others.note(left)
	}
	if first := f.Chain[0]; !m.fallback.active() && first.Model != f.Model && m.session.CanSwitchModel {
		m.fallback.Fallback = record.Fallback{
			V: record.Version, Own: protocol.Using{Model: first.Model, Thinking: f.Thinking}, Since: f.At.UTC(), ResetAt: first.ResetAt.UTC(),
		}
	}
	if m.fallback.active() {
		m.fallback.Model = f.Model
		m.saveFallback()
	}
}

// wantedModels are the models that the turn may be moved to, in order of preference.
func (m *Machine) wantedModels() (models []protocol.Model) {
	if !m.session.CanSwitchModel || m.session.Mode == InPrintMode {
		return nil
	}
	add := func(model protocol.Model) {
		if login := m.usage.Login(); model != login.Model && model != login.Routed && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	if m.fallback.active() {
		add(m.fallback.Own.Model)
	}
	for _, other := range m.episode.others.exhausted {
		if other.InChain {
			add(other.Model)
		}
	}
	for _, listed := range m.Config.FallbackModels {
		provider, id, _ := strings.Cut(listed, "/")
		add(protocol.Model{Provider: provider, ID: id})
	}
	return models
}

// knowsOtherModels reports whether the host has said which of the wanted models it can use. If not, it sees that it is asked.
func (m *Machine) knowsOtherModels() bool {
	o := &m.episode.others
	if wanted := m.wantedModels(); !slices.Equal(wanted, o.wanted) {
		o.wanted, o.askedAt, o.usable, o.answered = wanted, m.Now, nil, false
		if len(wanted) > 0 {
			m.emit(protocol.DescribeModels{Models: wanted})
		}
	}
	return len(o.wanted) == 0 || o.answered || m.Now.Sub(o.askedAt) >= hostTimeout
}

func (m *Machine) modelsDescribed(answer ModelsDescribed) {
	if e := m.episode; e != nil {
		e.others.usable, e.others.answered = answer.Models, true
	}
}

// optionFor says when the turn could go on with a model. That time is zero if the model is exhausted with no known reset.
func (m *Machine) optionFor(usable protocol.UsableModel) option {
	e, login := m.episode, usable.Login
	refusal, refused := e.others.find(login.Model)
	o := option{Model: login.Model, resetAt: refusal.ResetAt, onKey: !login.Subscription}
	if m.fallback.active() && o.Model == m.fallback.Own.Model {
		o.resetAt, refused = m.fallback.ResetAt, true
	}
	account := m.Ledger.Account(m.Ledger.Find(login.Account))
	switch verdict := account.Verdict(o.ID); {
	case verdict.State == plans.Available && account.UsageAt.After(e.reset.refusedAt):
		o.resetAt, refused = time.Time{}, false
	case verdict.State == plans.Blocked && verdict.ResetAt.After(m.Now):
		o.resetAt, refused = verdict.ResetAt, true
	case !refused && account.Refusal.Model == o.ID && account.Refusal.ResetAt.After(m.Now):
		o.resetAt, refused = account.Refusal.ResetAt, true
	}
	if o.exhausted = refused; refused && o.resetAt.IsZero() {
		return o
	}
	backAt := m.Config.WithSlack(o.resetAt)
	o.at, o.exhausted = m.Config.QuietUntil(clock.Latest(m.Now, e.notBefore, backAt).In(m.Now.Location())), backAt.After(m.Now)
	return o
}

func (m *Machine) options() (options []option) {
	for _, usable := range m.episode.others.usable {
		if login := usable.Login; login.Model != m.episode.model && float64(m.episode.failure.Tokens) <= usable.ContextWindow*usableContext {
			options = append(options, m.optionFor(usable))
		}
	}
	return options
}

// needsNoListing reports whether a model is the user's own or one of the host's chain, and so costs nothing new.
func (m *Machine) needsNoListing(model protocol.Model) bool {
	known, _ := m.episode.others.find(model)
	return known.InChain || (m.fallback.active() && model == m.fallback.Own.Model)
}

// plannedSwitch returns the model that the turn will go on with, unless waiting for the selected one is about as quick.
func (m *Machine) plannedSwitch() (best option, ok bool) {
	options := slices.DeleteFunc(m.options(), func(o option) bool { return o.at.IsZero() })
	if len(options) == 0 {
		return option{}, false
	}
	if _, ready := m.ready(); ready || m.heldBack() {
		return option{}, false
	}
	firstAt := m.ownResumeAt()
	if m.resetIsOverdue() {
		options = slices.DeleteFunc(options, func(o option) bool { return o.exhausted })
	}
	for _, o := range options {
		if m.needsNoListing(o.Model) && (firstAt.IsZero() || o.at.Before(firstAt)) {
			best, ok, firstAt = o, true, o.at
		}
	}
	// A listed model may cost money, so it has to save more than fallbackAfterMinutes.
	withoutList := firstAt
	for _, o := range options {
		from := o.at
		if !o.exhausted {
			from = m.Config.QuietUntil(m.Now)
		}
		worthIt := withoutList.IsZero() || withoutList.Sub(from) > seconds(m.Config.FallbackAfterMinutes*60)
		if worthIt && (firstAt.IsZero() || o.at.Before(firstAt)) {
			best, ok, firstAt = o, true, o.at
		}
	}
	return best, ok
}

// resetIsOverdue reports whether the selected model may be back any moment, although no check has shown that yet.
func (m *Machine) resetIsOverdue() bool {
	reset := m.episode.reset.best()
	return (!reset.IsZero() && !reset.After(m.Now)) || (m.account().Offline && m.ownResumeAt().IsZero())
}

// awaitsModels reports whether another model may yet turn out to come first, so that no time should be promised.
func (m *Machine) awaitsModels() bool {
	o := &m.episode.others
	wanted := m.wantedModels()
	answerIsDue := !slices.Equal(wanted, o.wanted) || (!o.answered && m.Now.Sub(o.askedAt) < hostTimeout)
	return len(wanted) > 0 && !o.justSwitched && (answerIsDue || (m.usage.CanCheck() && !m.hasCurrentCheck()))
}
