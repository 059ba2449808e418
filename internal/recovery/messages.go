package recovery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

const (
	noRetry            = "Usage limit reached. This host cannot retry a turn without adding a message, so nothing will be sent. Send a message when the quota is back."
	hostRefused        = "The host will not retry the stopped turn. Send a message to go on."
	turnedOff          = "Quota recovery is off: `enabled` is false in quota-auto-continue.json."
	noWindow           = "The host uses an API key for this model, and a key has no usage window to wait for."
	wentOnElsewhere    = "This session was carried on in another process, so its stopped turn will not resume here. Open it again to see that work."
	sharedSession      = "This session was already open in another process, so its stopped turn will not resume here."
	turnOrModelChanged = "The model or the last turn has changed, so the wait has ended."
	checksAreOff       = "The reset time is unknown and periodic checks are off; /quota-resume check looks again"
	cancelHint         = "/quota-resume cancel stops the wait"
)

// longWait is from when a notice mentions that another model would go on at once.
const longWait = time.Hour

func shown(model protocol.Model) string { return text.Line(model.String()) }

func incurable(f Failure) string {
	if f.usageUnreadable {
		return fmt.Sprintf("Usage could not be checked. Going by the error, waiting will not cure this failure: %s.", f.Kind.Describe())
	}
	return fmt.Sprintf("Waiting will not cure this failure: %s.", f.Kind.Describe())
}

// byHand says how the user can retry the turn.
func (m *Machine) byHand() string {
	switch {
	case m.session.Mode == InHost:
		return "/quota-resume now retries it"
	case m.session.Mode == InSubagent || m.session.Unsaved:
		return "Run the task again when the quota is back"
	}
	return "Open the session and type /quota-resume now to retry it"
}

// endingNotice is the line for a wait that something outside has ended. It is empty if there is nothing to say.
func (m *Machine) endingNotice(reason Ended) string {
	switch waiting := m.Waiting(); {
	case reason == Unfinished:
		return "The resumed turn ended on a tool call with no reply after it, so it may be unfinished. Send a message to go on."
	case reason == Aborted:
		return "The resumed turn was stopped, and will not resume again. Send a message to go on."
	case reason == NewInput && waiting:
		return "A new message has ended the wait. The stopped turn goes on with it, and waits again if the limit still holds."
	case reason == Navigated && waiting:
		return "You have moved away from the stopped turn, so the wait has ended. If you return to it, /quota-resume now retries it."
	case reason == TurnedOff && waiting:
		return turnedOff + " The wait has ended. " + m.byHand() + "."
	}
	return ""
}

func (m *Machine) takenUpInCopy(sessionID string) string {
	return fmt.Sprintf("The stopped turn was taken up in a copy of this session, %s, so it will not resume here too. %s all the same.",
		text.Line(sessionID), m.byHand())
}

func (m *Machine) tooOld(failedAt time.Time) string {
	return fmt.Sprintf("The last turn stopped on a usage limit %s ago, too long to resume by itself. %s.",
		text.Span(m.Now.Sub(failedAt)), m.byHand())
}

const blindRetryHint = `"retryIfResetUnknown": true in quota-auto-continue.json tries such a turn at growing intervals`

func (m *Machine) noKnownReset() string {
	if !m.episode.reset.best().IsZero() {
		return "The turn stopped on a usage limit, but its usage cannot be checked and resumeAtHintIfUsageUnavailable is off. " + m.byHand() + "."
	}
	return "The turn stopped on a usage limit, but it states no reset and its usage cannot be checked. " + m.byHand() + "; " + blindRetryHint + "."
}

func (m *Machine) modelNotSelected() string {
	return fmt.Sprintf("The last turn stopped on the usage limit of %s, which is not the selected model. %s.", shown(m.episode.model), m.byHand())
}

func (m *Machine) modelWasChanged() string {
	return fmt.Sprintf("The model has changed, so the wait has ended. /quota-resume now retries the turn on the selected model; "+
		"selecting %s again brings the wait back.", shown(m.episode.model))
}

func (m *Machine) widerPermissions(lost []string) string {
	return fmt.Sprintf("The stopped turn will resume here without %s. To keep the tools and permissions that it had, quit and run `%s`; %s.",
		strings.Join(lost, " and "), m.session.ResumeCommand, cancelHint)
}

func (m *Machine) otherError(f Failure) string {
	if f.Kind.Incurable() {
		return incurable(f)
	}
	return "The resumed turn failed for another reason, so the wait has ended. " + m.byHand() + "."
}

func (m *Machine) youStopped() string {
	return "You stopped the host's retry, so the turn will not resume by itself. " + m.byHand() + "."
}

func (m *Machine) outOfTries() string {
	return fmt.Sprintf("The turn is still refused after %s, so the wait has ended. %s.", text.Count(m.episode.attempts, "attempt"), m.byHand())
}

func (m *Machine) blindTooLong() string {
	return "The turn has been refused for eight days with no known reset, so the wait has ended. " + m.byHand() + "."
}

func (m *Machine) capped(limit string) string {
	return fmt.Sprintf("Waiting will not cure this failure: %s. Once its administrator has lifted that, retry the turn. %s.", limit, m.byHand())
}

func (m *Machine) holdTooLong() string {
	back := "is not back"
	if at := m.resumeAt(); at.After(m.Now) {
		back = "comes back " + when(at, m.Now) + ", which is not"
	}
	return fmt.Sprintf("A subagent has failed on the usage limit of %s. The quota %s within holdHours (%g). %s.",
		shown(m.episode.model), back, m.Config.HoldHours, m.byHand())
}

func (m *Machine) printModeNotice() string {
	reset := "The reset time is unknown"
	if at := m.written.FirstReset(); !at.IsZero() {
		reset = "It resets " + when(at, m.Now)
	}
	if m.session.Unsaved {
		return fmt.Sprintf("Usage limit reached. %s.", reset)
	}
	return fmt.Sprintf("Usage limit reached. %s. `%s` waits for it and finishes the turn.", reset, m.session.ResumeCommand)
}

func (m *Machine) reopened() string {
	if m.heldBack() {
		return "This session's last turn stopped on a usage limit. " + m.heldBackReason() + "."
	}
	return fmt.Sprintf("This session's last turn stopped on a usage limit. It resumes by itself, tools included, once the quota is back, "+
		"and %s at the earliest. %s.", countdown(m.startAt(m.Now), m.Now), cancelHint)
}

// limitReached is the one notice of an episode.
func (m *Machine) limitReached() string {
	e := m.episode
	limit := "Usage limit reached"
	if e.reset.window != "" {
		limit += " (" + e.reset.window + ")"
	}
	parts := []string{limit, m.whatNext()}
	if m.heldBack() {
		return strings.Join(parts, ". ") + "."
	}
	if e.failure.Tokens > 0 {
		parts = append(parts, "Resuming resends "+m.contextSize())
	}
	parts = append(parts, m.otherModelAdvice()...)
	if m.session.Mode == InHost {
		parts = append(parts, cancelHint)
	}
	return strings.Join(parts, ". ") + "."
}

func (m *Machine) otherModelAdvice() []string {
	_, planned := m.plannedSwitch()
	_, ready := m.ready()
	at, listed := m.resumeAt(), len(m.Config.FallbackModels) > 0
	sooner := slices.IndexFunc(m.episode.others.exhausted, func(o record.OtherModel) bool {
		return o.Model != m.episode.model && !o.ResetAt.IsZero() && (at.IsZero() || o.ResetAt.Before(at))
	})
	switch wait := at.Sub(m.Now); {
	case planned || ready:
	case sooner >= 0 && !m.session.CanSwitchModel:
		other := m.episode.others.exhausted[sooner]
		return []string{fmt.Sprintf("%s is back at %s; to go on with it then, select it and type /quota-resume now",
			shown(other.Model), text.Clock(other.ResetAt, m.Now))}
	case listed && !at.IsZero() && wait <= seconds(m.Config.FallbackAfterMinutes*60):
	case listed && !m.session.CanSwitchModel:
		return []string{"fallbackModels is not used, as this host cannot switch models without changing your saved default"}
	case slices.ContainsFunc(m.options(), func(o option) bool { return !o.exhausted }):
	case listed:
		return []string{"No model of fallbackModels has a login, quota and a large enough context"}
	case m.session.Mode == InHost && (at.IsZero() || wait >= longWait):
		return []string{"To go on at once, select another model and type /quota-resume now"}
	}
	return nil
}

func (m *Machine) heldBackReason() string {
	if m.Config.Unusable != "" {
		return fmt.Sprintf("The turn will not resume by itself while %s. Mend that file. %s", m.Config.Unusable, m.byHand())
	}
	return fmt.Sprintf("The turn would resend %s, more than maxResumeTokens, so it will not resume by itself. %s", m.contextSize(), m.byHand())
}

// whatNext says what happens next.
func (m *Machine) whatNext() string {
	at := m.resumeAt()
	why, ready := m.ready()
	next, switches := m.plannedSwitch()
	switch {
	case m.heldBack() && !ready && m.episode.reset.best().After(m.Now):
		return "It resets " + when(m.episode.reset.best(), m.Now) + ". " + m.heldBackReason()
	case m.heldBack():
		return m.heldBackReason()
	case switches:
		return fmt.Sprintf("The turn resumes %s on %s", when(at, m.Now), next.describe())
	case at.IsZero():
		return m.unknownReset()
	}
	resumes := "The turn resumes " + when(at, m.Now)
	switch {
	case !m.Config.QuietUntil(at.Add(-time.Second)).Before(at):
		resumes += ", when quiet hours end"
	case why == blindRetry:
		resumes += ", on the chance that the quota is back, since nothing tells its reset"
	case ready && why != statedResetPassed:
		resumes += ", as the quota is back"
	case !m.Config.ResumeAtHintIfUsageUnavailable:
		resumes += ", if a check then shows that the quota is back"
	case m.episode.reset.fromUsage.IsZero():
		resumes += ", going by the error's reset hint"
	}
	return resumes
}

func (m *Machine) unknownReset() string {
	switch next := m.nextCheck(); {
	case m.account().Offline:
		return "The provider cannot be reached; the turn resumes when a check shows that the quota is back"
	case next.IsZero():
		return checksAreOff
	case m.usageIsUnreadable() && m.hasCurrentCheck() && m.episode.reset.best().IsZero():
		return "The reset time is unknown and usage cannot be read; the next check is " + when(next, m.Now) + ". " + blindRetryHint
	default:
		return "The reset time is unknown; the turn resumes when a check shows that the quota is back, the next being " + when(next, m.Now)
	}
}

func (m *Machine) switched(to option) string {
	from, own := shown(m.episode.model), m.fallback.Own.Model
	switch {
	case to.Model == own && to.exhausted:
		return fmt.Sprintf("Back on %s for now: %s cannot go on.", shown(own), from)
	case to.Model == own:
		return fmt.Sprintf("Back on %s: its quota has returned.", shown(own))
	}
	wayBack := "It returns to " + shown(own) + " when that one's quota is back."
	if m.fallback.Unwatchable {
		wayBack = "pi-valet cannot tell when " + shown(own) + " has quota again; select it yourself when it does."
	}
	return fmt.Sprintf("%s has no quota, so the turn goes on with %s. %s", from, to.describe(), wayBack)
}

func (o option) describe() string {
	if o.onKey {
		return shown(o.Model) + ", on an API key"
	}
	return shown(o.Model)
}

func resuming(why cause) string {
	switch why {
	case byUser:
		return "Retrying the failed turn."
	case statedResetPassed:
		return "Resuming the stopped turn on the reset hint; usage could not be confirmed."
	case blindRetry:
		return "Trying the stopped turn again; nothing tells whether the quota is back."
	case quotaIsBack, otherModel:
	}
	return "Resuming the stopped turn: the quota is back."
}

func (m *Machine) contextSize() string {
	tokens := m.episode.failure.Tokens
	if tokens >= 1000 {
		return fmt.Sprintf("about %dk tokens", (tokens+500)/1000)
	}
	return "about " + text.Count(tokens, "token")
}

// report answers /quota-resume status and check.
func (m *Machine) report() string {
	checks := "only at a known reset"
	if m.poll() > 0 {
		checks = fmt.Sprintf("every %g min", m.Config.PollMinutes)
	}
	lines := []string{"Quota recovery is on; a waiting turn checks usage " + checks + "."}
	if !m.Config.Enabled {
		lines = []string{"Quota recovery is off; /quota-resume on turns it on."}
	} else if m.Config.Unusable != "" {
		lines = []string{"Quota recovery is held while " + m.Config.Unusable + "."}
	}
	switch e := m.episode; {
	case e == nil:
		lines = append(lines, "No turn is waiting.")
	case isIn[*waiting](e):
		lines = append(lines, m.whatNext()+".", fmt.Sprintf("Attempts used: %d of %d.", e.attempts, m.Config.MaxResumesPerEpisode))
		if _, ready := m.ready(); !ready && m.usage.CanCheck() && m.nextCheck().After(m.Now) {
			lines = append(lines, "The next check is "+when(m.nextCheck(), m.Now)+".")
		}
	case m.Waiting():
		lines = append(lines, "A turn stopped on a usage limit.")
	default:
		lines = append(lines, "The stopped turn has been resumed.")
	}
	if m.commands.subagents != "" {
		lines = append(lines, m.commands.subagents)
	}
	return strings.Join(append(lines, m.usage.Report()...), "\n")
}
