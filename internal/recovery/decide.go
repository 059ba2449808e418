package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/usage"
)

// longestBlindWait is a little over the longest common window, a week.
const longestBlindWait = 8 * 24 * time.Hour

// Hold is why a turn may not resume unasked. It is zero if the turn would run under what it had.
type Hold struct {
	// Permissions says what this host allows that the turn's did not, and Place what else is not as it was.
	Permissions, Place string
	// CannotSave says why the session's file would not take the turn's work.
	CannotSave string
}

func (h Hold) reason() Reason {
	if h.CannotSave != "" {
		return cannotSave
	} else if h != (Hold{}) {
		return conditionsDiffer
	}
	return ""
}

type action int

const (
	wait action = iota
	// retry is done as soon as the account's queue allows.
	retry
	switchModel
	// checkModel comes before a switch, to see what the other model has left.
	checkModel
	// hold is a wait that only the user can bring to a retry.
	hold
	giveUp
)

// decision is what happens next. The timer, the footer, the notices, /valet and `pi-valet status` only render it.
type decision struct {
	action action
	reason Reason
	// at is when the turn is expected to resume, or for a hold when its quota returns. It is zero if nothing says.
	at time.Time
	// model is set if the turn goes on with another than the selected one.
	model option
	// checkAt is the next usage check, if one lies ahead.
	checkAt time.Time
	// reserve is set if that is the reason.
	reserve usage.Reserve
	// advice is what the user should know of other models, such as the one in sooner.
	advice Reason
	sooner option
}

func decide(f *facts) decision {
	cause, ready := f.ready()
	d := decision{at: f.resumeAt()}
	isDue, held := ready && !d.at.After(f.Now), f.held()
	if at := f.nextCheck(); !ready && f.canCheck && at.After(f.Now) {
		d.checkAt = at
	}
	if !ready && held == "" {
		if d.model = f.bestOption(); d.model.isSet() {
			d.at = d.model.at
		}
		switch to := f.modelToSelect(d.model); {
		case !f.isInformed():
		// The check comes before the notice names the model, and again before the switch.
		case d.model.lacksCheck && (to.isSet() || f.others.checkedAt[d.model.Model].IsZero()):
			return decision{action: checkModel, reason: checking, model: d.model}
		case to.isSet():
			return decision{action: switchModel, reason: onOtherModel, at: d.at, model: to}
		}
	}
	if held != "" {
		if d.at = f.reset.best(); ready || !d.at.After(f.Now) {
			d.at = time.Time{}
		}
	}
	switch hopeless := f.hopeless(d, held, isDue); {
	case hopeless != "" && f.isInformed():
		d.action, d.reason = giveUp, hopeless
	case held != "" && f.session.Mode.HasParent, held == "" && !ready && len(f.wantedModels()) > 0 && !f.isInformed():
		// Nothing is promised that the next answer may overturn.
		d.reason, d.at = checking, time.Time{}
	case held != "":
		d.action, d.reason = hold, held
	case ready && f.lacksReserveCheck():
		if d.reason, d.at = checking, (time.Time{}); f.account.Offline {
			d.reason = unreachable
		}
	case isDue:
		d.action, d.reason = retry, cause
	default:
		d.advice, d.sooner = f.advice(d, ready)
		if d.reason, d.at = f.whyWaiting(d, cause, ready); d.reason == inReserve {
			d.reserve = f.reserve
		}
	}
	return d
}

// held says why only the user can have the turn resume, if that is so.
func (f *facts) held() Reason {
	switch {
	case f.Hold != Hold{}:
		return f.Hold.reason()
	case f.Config.Unusable != "":
		return settingsUnusable
	case f.exceedsLimit(f.failure.Tokens):
		return tooLarge
	}
	return ""
}

// hopeless says why a wait cannot lead to a retry, or not in time, if that is so.
func (f *facts) hopeless(d decision, held Reason, isDue bool) Reason {
	switch mode := f.session.Mode; {
	// What differs may yet be undone, so a caller hears of it only when the turn is due.
	case held == tooLarge && mode.hasCaller, held == settingsUnusable && mode.keepsRunOpen, held != "" && mode.HasParent, f.Hold != Hold{} && mode.hasCaller && isDue:
		return held
	case mode.HasParent && f.outlastsDeadline(d.at):
		return pastHoldHours
	case d.model.isSet() || f.reset.untried:
		return ""
	case f.verdict.Cap != "" && f.canCheck && !f.account.UsageAt.Before(f.reset.exhaustedAt):
		return Capped
	case !f.blindRetryAt().IsZero() && f.Now.Sub(f.queuedAt) >= longestBlindWait:
		return refusedForDays
	}
	return f.nothingToWaitFor()
}

// outlastsDeadline reports whether the quota is known not to be back within holdHours. After a sleep, that takes a new check.
func (f *facts) outlastsDeadline(resumeAt time.Time) bool {
	end := f.deadline()
	if !resumeAt.IsZero() {
		return resumeAt.After(clock.Latest(end, f.Now.Add(f.minDelay())))
	}
	return !f.Now.Before(end) && (!f.canCheck || !f.account.CheckedAt.Before(end))
}

// whyWaiting says what a wait is for, and keeps its time if that can be promised.
func (f *facts) whyWaiting(d decision, cause Reason, ready bool) (Reason, time.Time) {
	var noTime time.Time
	switch {
	case f.waitsForReserve() && !d.model.isSet():
		return inReserve, d.at
	case f.hostBusy && f.session.Mode.startsHosts:
		return directoryBusy, noTime
	case f.hostBusy:
		return agentBusy, noTime
	case (f.lacksToken && !d.at.After(f.Now)) || (f.account.Offline && d.at.IsZero()):
		return unreachable, noTime
	case d.model.isSet():
		return onOtherModel, d.at
	case d.at.IsZero() && f.nextCheck().IsZero():
		return checksAreOff, noTime
	case d.at.IsZero() && d.checkAt.IsZero():
		return checking, noTime
	case d.at.IsZero() && f.usageIsUnreadable() && f.reset.best().IsZero():
		return usageUnreadable, noTime
	case d.at.IsZero():
		return resetUnknown, noTime
	case !f.Config.QuietUntil(d.at.Add(-time.Second)).Before(d.at):
		return afterQuietHours, d.at
	case cause == blindRetry || (ready && cause != statedResetPassed):
		return cause, d.at
	case !f.Config.ResumeAtHintIfUsageUnavailable:
		return ifConfirmed, d.at
	case f.reset.fromUsage.IsZero():
		return atStatedReset, d.at
	}
	return atReset, d.at
}
