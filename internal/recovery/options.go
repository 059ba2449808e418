package recovery

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage"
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
	// longWait is from when a notice mentions that another model would go on at once.
	longWait = time.Hour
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
	// checkedAt has when a check of each one's reserve last ended, with or without an answer.
	checkedAt map[protocol.Model]time.Time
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

// option is a model that the turn could go on with, and when. That time is zero if it is exhausted with no known reset.
type option struct {
	protocol.Model
	at      time.Time
	resetAt time.Time
	// exhausted means that its quota is not back yet.
	exhausted bool
	// inReserve means that it counts as exhausted because of reservePercent, and lacksCheck that a check must tell.
	inReserve, lacksCheck bool
	onKey                 bool
}

func (o option) isSet() bool { return o.Model != protocol.Model{} }

// wantedModels are the models that the turn may be moved to, in order of preference.
func (f *facts) wantedModels() (models []protocol.Model) {
	if !f.session.CanSwitchModel || f.session.Mode.exits {
		return nil
	}
	add := func(model protocol.Model) {
		if model != (protocol.Model{}) && model != f.login.Model && model != f.login.Routed && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	add(f.fallback.Own.Model)
	for _, other := range f.others.exhausted {
		if other.InChain {
			add(other.Model)
		}
	}
	for _, listed := range f.Config.Fallbacks() {
		add(listed)
	}
	return models
}

// awaitsModels reports whether the host has yet to say which of the wanted models it can use.
func (f *facts) awaitsModels() bool {
	return len(f.others.wanted) > 0 && !f.others.answered && f.Now.Sub(f.others.askedAt) < hostTimeout
}

func (f *facts) options() (options []option) {
	for _, usable := range f.others.usable {
		if usable.Login.Model != f.model && FitsContext(float64(f.failure.Tokens), usable) {
			options = append(options, f.optionFor(usable.Login))
		}
	}
	return options
}

func (f *facts) optionFor(login protocol.Identified) option {
	refusal, refused := f.others.find(login.Model)
	o := option{Model: login.Model, resetAt: refusal.ResetAt, onKey: !login.Subscription}
	if o.Model == f.fallback.Own.Model {
		o.resetAt, refused = f.fallback.ResetAt, true
	}
	account := f.Ledger.Account(f.Ledger.Find(login.Account))
	switch verdict := account.Verdict(o.ID); {
	case verdict.State == plans.Available && account.UsageAt.After(f.reset.refusedAt):
		o.resetAt, refused = time.Time{}, false
	case verdict.State == plans.Blocked && verdict.ResetAt.After(f.Now):
		o.resetAt, refused = verdict.ResetAt, true
	case !refused && account.Refusal.Model == o.ID && account.Refusal.ResetAt.After(f.Now):
		o.resetAt, refused = account.Refusal.ResetAt, true
	}
	if reserve := usage.ReserveOf(f.Ledger, login, f.Config, f.Now); reserve.IsReached() && (reserve.Until.IsZero() || !reserve.Until.Before(o.resetAt)) {
		o.resetAt, refused, o.inReserve = reserve.Until, true, reserve.Left > 0
	}
	if o.exhausted = refused; refused && o.resetAt.IsZero() {
		return o
	}
	backAt := f.Config.WithSlack(o.resetAt)
	o.at, o.exhausted = f.Config.QuietUntil(clock.Latest(f.Now, f.notBefore, backAt).In(f.Now.Location())), backAt.After(f.Now)
	o.lacksCheck = !o.exhausted && f.lacksCheckOf(login)
	return o
}

// isLong reports whether a wait between two times is worth a listed model, which may cost money.
func (f *facts) isLong(from, until time.Time) bool {
	return until.IsZero() || until.Sub(from) > seconds(f.Config.FallbackAfterMinutes*60)
}

// bestOption is the model that the turn will go on with. It is not set if waiting for the selected one is about as quick.
func (f *facts) bestOption() (best option) {
	options := slices.DeleteFunc(f.options(), func(o option) bool { return o.at.IsZero() || (o.exhausted && f.resetIsOverdue()) })
	firstAt := f.resumeAt()
	// The user's own model and those of the host's chain cost nothing new.
	for _, o := range options {
		if known, _ := f.others.find(o.Model); (known.InChain || o.Model == f.fallback.Own.Model) && (firstAt.IsZero() || o.at.Before(firstAt)) {
			best, firstAt = o, o.at
		}
	}
	withoutList := firstAt
	for _, o := range options {
		from := o.at
		if !o.exhausted {
			from = f.Config.QuietUntil(f.Now)
		}
		if f.isLong(from, withoutList) && (firstAt.IsZero() || o.at.Before(firstAt)) {
			best, firstAt = o, o.at
		}
	}
	return best
}

// modelToSelect is set if the host should switch now.
func (f *facts) modelToSelect(best option) option {
	if best.isSet() && !best.at.After(f.Now) {
		return best
	}
	// A wait that is long on every model is done on the user's own, whose early recovery then shows.
	for _, o := range f.options() {
		if o.Model == f.fallback.Own.Model && !f.resetIsOverdue() && (!best.isSet() || best.exhausted) && (best.Model == o.Model || f.isLong(f.Now, f.resumeAt())) {
			return o
		}
	}
	return option{}
}

// resetIsOverdue reports whether the selected model may be back any moment, although no check has shown that yet.
func (f *facts) resetIsOverdue() bool {
	reset := f.usableAt()
	return (!reset.IsZero() && !reset.After(f.Now)) || (f.account.Offline && f.resumeAt().IsZero())
}

// worthTryingAt is when to come back to the selected model if we leave it now, or zero for never.
func (f *facts) worthTryingAt() time.Time {
	if reset := f.usableAt(); reset.After(f.Now) {
		return reset
	}
	if f.canCheck || f.Config.RetryIfResetUnknown {
		return f.Now.Add(unknownResetPause)
	}
	return time.Time{}
}

// advice says why no other model is used, or how one could be.
func (f *facts) advice(d decision, ready bool) (Reason, option) {
	sooner := slices.IndexFunc(f.others.exhausted, func(o record.OtherModel) bool {
		return o.Model != f.model && !o.ResetAt.IsZero() && (d.at.IsZero() || o.ResetAt.Before(d.at))
	})
	spared := slices.IndexFunc(f.options(), func(o option) bool { return o.inReserve })
	switch listed := len(f.Config.FallbackModels) > 0; {
	case d.model.isSet() || ready:
	case sooner >= 0 && !f.session.CanSwitchModel:
		return "select it yourself", option{Model: f.others.exhausted[sooner].Model, at: f.others.exhausted[sooner].ResetAt}
	case listed && !f.isLong(f.Now, d.at):
	case listed && !f.session.CanSwitchModel:
		return "host cannot switch", option{}
	case slices.ContainsFunc(f.options(), func(o option) bool { return !o.exhausted }):
	case spared >= 0:
		return otherInReserve, f.options()[spared]
	case listed:
		return "no usable fallback", option{}
	case !f.session.Mode.unattended && !f.waitsForReserve() && (d.at.IsZero() || d.at.Sub(f.Now) >= longWait):
		return "select another model", option{}
	}
	return "", option{}
}
