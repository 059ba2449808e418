package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// episode lasts from a quota failure until a run succeeds, or something else ends the wait.
type episode struct {
	state   state
	failure Failure
	// model is the one waited for. It is zero until the host has named it.
	model protocol.Model
	// physical is the model whose quota counts. It differs only if model is a virtual one of Pi's.
	physical protocol.Model
	// account is the ledger's key for that model's login.
	account string
	// queuedAt is our place in the account's queue: the time of the first failure since the agent last made progress.
	queuedAt time.Time
	reset    resetTimes
	// notBefore keeps the minimum delay after a failure.
	notBefore time.Time
	// backoffUntil delays a retry that usage alone would allow, after the provider has contradicted it.
	backoffUntil time.Time
	// attempts counts accepted retries since the last completed message. Those that never reached a working
	// provider, and those made with no known reset, are counted apart and do not use one up.
	attempts, lostRetries, blindRetries int
	// others is what is known of the other models that the turn could go on with.
	others otherModels
	// confirmed is set once the login is known to have a quota worth waiting for. From then on the wait is on record.
	confirmed bool
	notice    notice
}

// notice is what the user has yet to be told of a wait.
type notice int

const (
	// limitNotice is due once the first check has told when the turn resumes.
	limitNotice notice = iota
	// reminder is that notice for a stop that is no news, and so raises no alert.
	reminder
	// reopeningNotice is due at once, so that someone who only wants to read the session can cancel in time.
	reopeningNotice
	noNotice
)

// resetTimes is what is known of when the quota comes back.
type resetTimes struct {
	// exhaustedAt is when we last learnt that the quota was used up. Only a later check can show that it is back.
	exhaustedAt time.Time
	// refusedAt is when the provider last refused a request.
	refusedAt time.Time
	// fromError is the reset that the error stated, and fromUsage the one that usage last showed, for window.
	fromError, fromUsage time.Time
	window               string
}

// best prefers usage to the error's statement, which is often rounded.
func (r resetTimes) best() time.Time {
	if !r.fromUsage.IsZero() {
		return r.fromUsage
	}
	return r.fromError
}

// state is where an episode stands. Any state can also be left by the end of the episode.
//
//sumtype:decl
type state interface{ episodeState() }

// checkingCause means that the error speaks of money, and usage is asked whether a window is behind it.
// The failure is then taken up in the state before, which is nil if the episode began with it.
type checkingCause struct {
	failed Failed
	since  time.Time
	// model is the one being checked, once the host has named its login.
	model  protocol.Model
	before state
}

// awaitingLogin means that the error looks like a quota limit. We ask the host which login is in use, and then wait.
type awaitingLogin struct{}

// waiting is left for retrying when the quota is back and we are first in the queue, or for running if someone else starts a run.
type waiting struct {
	// readySince is when only the queue began to hold us back.
	readySince time.Time
	// hostBusy means that the host was not idle for the last retry.
	hostBusy bool
	// loginCheckedAt is when the host last said which login is in use.
	loginCheckedAt time.Time
}

// switching means that the host has been asked to select another model. Its answer leads to awaitingLogin.
type switching struct {
	to option
	// leftUntil is when the model that we leave is worth trying again, or zero for never.
	leftUntil time.Time
	askedAt   time.Time
}

// retrying means that the host has been asked to retry. Its answer leads to running, or back to waiting.
type retrying struct{ attempt }

// running is left when the run settles: for awaitingLogin if it hit a limit again, or for waiting if the request was lost.
type running struct{ attempt }

func (*checkingCause) episodeState() {}
func (*awaitingLogin) episodeState() {}
func (*waiting) episodeState()       {}
func (*switching) episodeState()     {}
func (*retrying) episodeState()      {}
func (*running) episodeState()       {}

// attempt is one run of the stopped turn.
type attempt struct {
	cause    cause
	askedAt  time.Time
	progress progress
	// cancelled is set when the user cancels meanwhile. A new failure then starts no new wait.
	cancelled bool
}

// cause is why a turn is retried.
type cause int

const (
	quotaIsBack cause = iota
	statedResetPassed
	// blindRetry is a try at an interval, as nobody can tell the reset.
	blindRetry
	// otherModel is the first try on a model that the turn was just moved to.
	otherModel
	// byUser also covers a run that another extension starts.
	byUser
)

// usesAttempt reports whether a retry counts against maxResumesPerEpisode.
func (c cause) usesAttempt() bool { return c == quotaIsBack || c == statedResetPassed }

// progress is how far an attempt has come.
type progress int

const (
	notStarted progress = iota
	runStarted
	gaveOutput
	completedMessage
)

// attempt returns the attempt under way, or nil.
func (e *episode) attempt() *attempt {
	if e == nil {
		return nil
	}
	switch s := e.state.(type) {
	case *retrying:
		return &s.attempt
	case *running:
		return &s.attempt
	case *checkingCause, *awaitingLogin, *waiting, *switching:
	}
	return nil
}

// isIn reports whether there is an episode, and it is in the state S.
func isIn[S state](e *episode) bool {
	if e == nil {
		return false
	}
	_, ok := e.state.(S)
	return ok
}

// routed is the model that stands in for a virtual one, or zero.
func (e *episode) routed() protocol.Model {
	if e.physical == e.model {
		return protocol.Model{}
	}
	return e.physical
}
