package recovery

import (
	"cmp"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// oldestUsableCheck bounds the age of another session's check that can stand in for our first.
	oldestUsableCheck = 30 * time.Minute
	// hangingAfter is the number of timeouts in a row that speak of the endpoint, and not of a network that is coming back.
	hangingAfter = 3
	// longestUnseenLimit is the longest that a limit which usage does not show is waited for before the turn is tried.
	longestUnseenLimit = 15 * time.Minute
)

// facts are all that a decision rests on. Their methods change nothing.
type facts struct {
	*World
	*episode
	session *Session
	account *ledger.Account
	verdict plans.Verdict
	login   protocol.Identified
	reserve usage.Reserve
	// fallback is zero unless the session runs on one.
	fallback                       record.Fallback
	canCheck, lacksToken, hostBusy bool
}

func (m *Machine) facts() *facts {
	f := &facts{
		World: &m.World, episode: m.episode, session: &m.session, account: m.account(), verdict: m.account().Verdict(m.episode.physical.ID),
		login: m.usage.Login(), canCheck: m.usage.CanCheck(), lacksToken: m.usage.LacksToken(),
	}
	f.reserve = usage.ReserveOf(m.Ledger, f.login, m.Config, m.Now)
	if m.wayBack.active() {
		f.fallback = m.wayBack.Fallback
	}
	if w, ok := m.state.(*waiting); ok {
		f.hostBusy = w.hostBusy
	}
	return f
}

// hasCurrentCheck reports whether the last check speaks for this episode. A check from before it does so
// only if it brought no good news, and another waiting session is keeping it current.
func (f *facts) hasCurrentCheck() bool {
	a, since := f.account, f.reset.exhaustedAt
	if !a.CheckedAt.Before(since) {
		return true
	}
	stillBad := f.verdict.State == plans.Blocked && (f.verdict.ResetAt.IsZero() || f.verdict.ResetAt.After(since))
	if a.Error != "" {
		stillBad = f.reset.best().IsZero() || f.reset.best().After(since)
	}
	return stillBad && a.HasOthers(f.session.Member) && since.Sub(a.CheckedAt) <= max(f.poll(), oldestUsableCheck)
}

// isChecked reports whether usage has told what it can, and isInformed whether the host has described the other models too.
func (f *facts) isChecked() bool {
	// The turn before a queued prompt has used some of the quota.
	needsNone := f.reset.untried && (!f.keepsReserve() || !f.failure.Finished)
	return !f.canCheck || needsNone || f.hasCurrentCheck()
}

func (f *facts) isInformed() bool { return f.isChecked() && !f.awaitsModels() }

// ready reports whether the quota is back and may be used, and gives the reason to think so.
func (f *facts) ready() (Reason, bool) {
	cause, isBack := f.quotaIsBack()
	return cause, isBack && !f.reserve.IsReached()
}

func (f *facts) quotaIsBack() (Reason, bool) {
	statedAt := f.Config.WithSlack(clock.Latest(f.reset.fromError, f.reset.fromUsage))
	trustsStatement := f.Config.ResumeAtHintIfUsageUnavailable && !statedAt.IsZero()
	switch blindAt := f.blindRetryAt(); {
	case f.reset.untried && f.failure.Finished:
		return nextPrompt, true
	case f.reset.untried:
		return otherModel, true
	case f.canCheck && f.verdict.State == plans.Available && !f.account.UsageAt.Before(f.reset.exhaustedAt) && !f.awaitsUnseenLimit():
		return quotaIsBack, true
	case !blindAt.IsZero():
		return blindRetry, !f.Now.Before(blindAt)
	case !f.canCheck:
		return statedResetPassed, trustsStatement && !f.Now.Before(statedAt)
	}
	return statedResetPassed, trustsStatement && f.usageIsUnreadable() && !f.account.CheckedAt.Before(clock.Latest(statedAt, f.reset.exhaustedAt))
}

// awaitsUnseenLimit reports whether the error states a reset soon, for a limit that no check has shown.
func (f *facts) awaitsUnseenLimit() bool {
	r := f.reset
	return r.window == "" && r.fromUsage.IsZero() && f.Config.WithSlack(r.fromError).After(f.Now) && r.fromError.Sub(r.refusedAt) <= longestUnseenLimit
}

// usageIsUnreadable reports whether the last check reached the provider, and yet told nothing.
func (f *facts) usageIsUnreadable() bool {
	a := f.account
	return a.Timeouts >= hangingAfter || (!a.Offline && (a.Error != "" || f.verdict.State == plans.Unknown))
}

// blindRetryAt is when to try a turn whose reset nobody can tell. It is zero unless that is the case, and the user wants it.
func (f *facts) blindRetryAt() time.Time {
	if !f.Config.RetryIfResetUnknown || !f.reset.best().IsZero() || (f.canCheck && (!f.hasCurrentCheck() || !f.usageIsUnreadable())) {
		return time.Time{}
	}
	first := cmp.Or(f.poll(), seconds(config.DefaultQuota().PollMinutes*60))
	return f.reset.refusedAt.Add(clock.Backoff(first, 4*first, f.blindRetries+1))
}

// nothingToWaitFor says why nothing would ever tell us to retry on this model, if that is so.
func (f *facts) nothingToWaitFor() Reason {
	switch isUnknown := f.reset.best().IsZero(); {
	case f.canCheck || f.reset.untried:
	case isUnknown && !f.Config.RetryIfResetUnknown:
		return noResetStated
	case !isUnknown && !f.Config.ResumeAtHintIfUsageUnavailable:
		return statedResetNotUsed
	}
	return ""
}

// startAt is the first moment from t on at which a retry is allowed.
func (f *facts) startAt(t time.Time) time.Time {
	return f.Config.QuietUntil(clock.Latest(t, f.notBefore, f.backoffUntil).In(f.Now.Location()))
}

// resumeAt is when the turn could resume on the selected model, or zero if nothing says.
func (f *facts) resumeAt() time.Time {
	switch _, ready := f.ready(); {
	case ready:
		return f.startAt(f.Now)
	case f.waitsForReserve() && f.reserve.Until.IsZero():
		return time.Time{}
	case f.waitsForReserve():
		return f.startAt(f.Config.WithSlack(f.reserve.Until))
	}
	if reset := clock.Earliest(f.nextReset(), f.blindRetryAt()); !reset.IsZero() && f.nothingToWaitFor() == "" {
		return f.startAt(reset)
	}
	return time.Time{}
}

// usableAt is the reset from which the selected model can be used again, or zero if nothing says.
func (f *facts) usableAt() time.Time {
	if f.waitsForReserve() {
		return f.reserve.Until
	}
	return f.reset.best()
}

// nextReset is the stated reset, with slack, that has yet to be looked at.
func (f *facts) nextReset() time.Time {
	a, reset := f.account, f.Config.WithSlack(f.reset.best())
	if a.Error != "" && !a.CheckedAt.Before(reset) {
		// With no usage to go by, a retry waits for the later of the two statements.
		reset = f.Config.WithSlack(clock.Latest(f.reset.fromError, f.reset.fromUsage))
	}
	if f.canCheck && !a.CheckedAt.Before(reset) {
		return time.Time{}
	}
	return reset
}

// nextCheck is when usage is due to be checked, or zero for never.
func (f *facts) nextCheck() time.Time {
	if !f.hasCurrentCheck() {
		return f.Now
	}
	a, pause := f.account, f.poll()
	switch v := f.verdict; {
	case a.Offline:
		pause = usage.ReconnectDelay(a.Failures)
	case pause == 0:
	case a.Error != "":
		pause = clock.Backoff(2*pause, max(pause, oldestUsableCheck), a.Failures)
	case v.State == plans.Blocked && !v.ResetAt.IsZero() && !v.ResetAt.After(a.CheckedAt):
		pause = f.mismatchBackoff(max(a.Overdue-1, 0))
	}
	reset := clock.Earliest(f.nextReset(), f.deadline())
	if pause == 0 {
		return reset
	}
	return clock.Earliest(reset, a.CheckedAt.Add(pause))
}

// deadline is the end of a subagent's holdHours. Other waits have none.
func (f *facts) deadline() time.Time {
	if !f.session.Mode.HasParent {
		return time.Time{}
	}
	return f.queuedAt.Add(seconds(f.Config.HoldHours * 3600))
}

func (w *World) exceedsLimit(tokens int) bool {
	return w.Config.MaxResumeTokens > 0 && tokens > w.Config.MaxResumeTokens
}
