package recovery

import (
	"fmt"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/text"
)

const (
	noRetry       = "Usage limit reached. This host cannot retry a turn without adding a message, so nothing will be sent."
	hostRefused   = "The host will not retry the stopped turn, as after a compaction, a shell command or an extension's message. Send a message to go on."
	turnedOff     = "Quota recovery is off: `enabled` is false in quota-auto-continue.json."
	noWindow      = "The host uses an API key for this model, and a key has no usage window to wait for."
	superseded    = "This session was carried on in another process, so its stopped turn will not resume here. Open it again to see that work."
	sharedSession = "This session was already open in another process, so its stopped turn will not resume here."
)

func incurable(kind quota.Kind) string {
	return fmt.Sprintf("Waiting will not cure this failure: %s.", kind.Describe())
}

// byHand says how the user can retry the turn.
func (m *Machine) byHand() string {
	if m.session.Setting == InHost {
		return "/quota-resume now retries it"
	}
	return "Open the session and type /quota-resume now to retry it"
}

func (m *Machine) tooOld(failedAt time.Time) string {
	return fmt.Sprintf("The last turn stopped on a usage limit %s ago, too long to resume by itself. %s.",
		text.Span(m.Now.Sub(failedAt)), m.byHand())
}

func (m *Machine) nothingToWaitFor() string {
	why := "it states no reset and its usage cannot be checked"
	if !m.episode.resetAt().IsZero() {
		why = "its usage cannot be checked and resumeAtHintIfUsageUnavailable is off"
	}
	return fmt.Sprintf("The turn stopped on a usage limit, but %s. %s.", why, m.byHand())
}

func (m *Machine) otherModel() string {
	return fmt.Sprintf("The last turn stopped on the usage limit of %s, which is not the selected model. %s.",
		text.Line(m.episode.model.String()), m.byHand())
}

func (m *Machine) fewerGuards(lost []string) string {
	return fmt.Sprintf("The stopped turn will resume here without %s. To keep its guards, quit and run `pi-valet resume %s`; /quota-resume cancel stops the wait.",
		strings.Join(lost, " and "), text.Line(m.session.Session))
}

func (m *Machine) otherError() string {
	return "The resumed turn failed for another reason, so the wait has ended. " + m.byHand() + "."
}

func (m *Machine) youStopped() string {
	return "You stopped the host's retry, so the turn will not resume by itself. " + m.byHand() + "."
}

func (m *Machine) outOfTries() string {
	return fmt.Sprintf("The turn is still refused after %s, so the wait has ended. %s.",
		text.Count(m.episode.attempts, "attempt"), m.byHand())
}

func (m *Machine) printModeNotice() string {
	reset := "The reset time is unknown"
	if at := m.episode.resetAt(); !at.IsZero() {
		reset = "It resets " + m.when(at)
	}
	if m.session.Unsaved {
		return fmt.Sprintf("Usage limit reached. %s.", reset)
	}
	return fmt.Sprintf("Usage limit reached. %s. `pi-valet resume %s` waits for it and finishes the turn.", reset, text.Line(m.session.Session))
}

// notice is the one message of an episode.
func (m *Machine) notice() string {
	e := m.episode
	limit := "Usage limit reached"
	if e.window != "" {
		limit += " (" + e.window + ")"
	}
	parts := []string{limit, m.outlook()}
	if e.failure.Tokens > 0 && !m.tooLarge() {
		parts = append(parts, "Resuming resends "+m.contextSize())
	}
	if m.session.Setting == InHost && !m.tooLarge() {
		parts = append(parts, "/quota-resume cancel stops the wait")
	}
	return strings.Join(parts, ". ") + "."
}

// outlook says what happens next.
func (m *Machine) outlook() string {
	at := m.resumeAt()
	ready, onHint := m.ready()
	switch {
	case m.tooLarge():
		reset := ""
		if !ready && !at.IsZero() {
			reset = "It resets " + m.when(m.episode.resetAt()) + ". "
		}
		return fmt.Sprintf("%sThe turn would resend %s, more than maxResumeTokens, so it will not resume by itself. %s",
			reset, m.contextSize(), m.byHand())
	case at.IsZero() && m.account().Offline:
		return "The provider cannot be reached; the turn resumes when a check finds room"
	case at.IsZero() && m.nextCheck().IsZero():
		return "The reset time is unknown and periodic checks are off; /quota-resume check looks again"
	case at.IsZero():
		return "The reset time is unknown; the turn resumes when a check finds room, the next being " + m.when(m.nextCheck())
	}
	outlook := "The turn resumes " + m.when(at)
	switch {
	case !m.Config.QuietUntil(at.Add(-time.Second)).Before(at):
		outlook += ", when quiet hours end"
	case ready && !onHint:
		outlook += ", as usage shows room"
	case !m.Config.ResumeAtHintIfUsageUnavailable:
		outlook += ", if usage then shows room"
	case m.episode.observed.IsZero():
		outlook += ", going by the error's reset hint"
	}
	return outlook
}

func (m *Machine) resuming() string {
	switch e := m.episode; {
	case e.byUser:
		return "Retrying the failed turn."
	case e.onHint:
		return "Resuming the stopped turn on the reset hint; usage could not be confirmed."
	}
	return "Resuming the stopped turn: usage shows room."
}

func (m *Machine) contextSize() string {
	tokens := m.episode.failure.Tokens
	if tokens >= 1000 {
		return fmt.Sprintf("about %dk tokens", (tokens+500)/1000)
	}
	return "about " + text.Count(tokens, "token")
}

func (m *Machine) when(t time.Time) string {
	return fmt.Sprintf("at %s (%s)", text.Clock(t, m.Now), m.countdown(t))
}

func (m *Machine) countdown(t time.Time) string { return "in " + text.Span(t.Sub(m.Now)) }

func (m *Machine) showFooter() {
	var footer protocol.Footer
	switch e := m.episode; {
	case e == nil || e.phase == running:
	case e.phase == waiting:
		footer = m.waitingFooter()
	case m.probe.tokenFailures > 0:
		footer = status("quota: cannot reach the provider")
	default:
		footer = m.footer
	}
	if footer != m.footer {
		m.footer = footer
		m.emit(footer)
	}
}

func status(s string) protocol.Footer { return protocol.Footer{Text: s, Brief: s} }

func (m *Machine) waitingFooter() protocol.Footer {
	switch at := m.resumeAt(); {
	case m.tooLarge():
		return status("quota: waits for /quota-resume now")
	case m.episode.hostBusy:
		return status("resumes when idle")
	case !at.IsZero() && !at.After(m.Now) && m.probe.tokenFailures == 0:
		return status("resumes shortly")
	case at.After(m.Now):
		brief := "resumes " + text.Clock(at, m.Now)
		return protocol.Footer{Text: brief + " · " + m.countdown(at), Brief: brief}
	case m.account().Offline || m.probe.tokenFailures > 0:
		return status("quota: cannot reach the provider")
	case m.nextCheck().After(m.Now):
		return status("quota: next check " + text.Clock(m.nextCheck(), m.Now))
	case m.nextCheck().IsZero():
		return status("quota: waits for /quota-resume check")
	}
	return status("quota: checking usage")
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
	}
	switch e := m.episode; {
	case e == nil:
		lines = append(lines, "No turn is waiting.")
	case e.phase == nominated:
		lines = append(lines, "A turn stopped on a usage limit.")
	case e.phase == waiting:
		lines = append(lines, m.outlook()+".", fmt.Sprintf("Attempts used: %d of %d.", e.attempts, m.Config.MaxResumesPerEpisode))
		if ready, _ := m.ready(); !ready && m.probe.hasEndpoint && m.nextCheck().After(m.Now) {
			lines = append(lines, "The next check is "+m.when(m.nextCheck())+".")
		}
	default:
		lines = append(lines, "The stopped turn has been resumed.")
	}
	return strings.Join(append(lines, m.usageReport()...), "\n")
}

func (m *Machine) usageReport() []string {
	switch {
	case m.probe.tokenFailures > 0:
		return []string{"The host has no fresh token: check the network, or log in again."}
	case !m.probe.hasEndpoint:
		return []string{"Usage can be checked only for a Codex or Claude subscription."}
	}
	a := m.account()
	lines := []string{"No usage is known yet; /quota-resume check asks for it."}
	if !a.UsageAt.IsZero() {
		lines = []string{"Usage at " + text.Clock(a.UsageAt, m.Now) + ":"}
		for _, usage := range a.Usages {
			lines = append(lines, usage.Bars(m.Now)...)
		}
	}
	if a.Error != "" {
		lines = append(lines, fmt.Sprintf("The last check, at %s, failed: %s.", text.Clock(a.CheckedAt, m.Now), a.Error))
	}
	return lines
}
