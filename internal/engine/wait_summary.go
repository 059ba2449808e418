package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
)

// waitSummary is the wait's part of /valet. The menu has choices in place of the commands.
func (s *session) waitSummary(withCommands bool) (lines []string) {
	hint := func(command string) string {
		if withCommands {
			return command
		}
		return ""
	}
	switch outlook := s.waiter.Outlook(); {
	case s.noRecovery != "":
		lines = []string{s.noRecovery}
	case !s.quotaSettings().Enabled:
		lines = []string{"Wait: quota recovery is off." + hint(" /quota-resume on turns it on.")}
	case outlook.Stage == recovery.WillResume:
		lines = []string{"Wait: the stopped turn resumes " + outlook.When(time.Now()) + "." + hint("\n  /quota-resume check, now, cancel or background steers it.")}
	case outlook.Stage == recovery.Held:
		lines = []string{"Wait: " + outlook.Note}
	case outlook.Stage == recovery.Running:
		lines = []string{"Wait: over; the turn is running again."}
	case s.waiter.LastFailure() != nil:
		lines = []string{"Wait: none, but the last turn failed." + hint(" /quota-resume now retries it.")}
	default:
		lines = []string{"Wait: none."}
	}
	if changed := s.changedSinceFailure(); changed != "" {
		lines = append(lines, "  It would not run as it did: "+text.Line(changed)+".")
	}
	if why := s.waiter.Outlook().Reserve; why != "" {
		lines = append(lines, "  It keeps the reserve: "+why+"."+hint(" /quota-resume now spends it."))
	}
	if last, ok := waitlist.LastEnded(s.opened.SessionID, time.Now()); ok && !s.waiter.InEpisode() {
		lines = append(lines, "Last wait: "+last.HowItWent(time.Now())+".")
		if last.Fallback != "" {
			lines = append(lines, "  It ran on the fallback "+text.Line(last.Fallback)+".")
		}
	}
	if fallback := s.waiter.WayBack(); fallback != nil {
		lines = append(lines, text.Line("Model: the fallback "+fallback.Model.String()+", in place of "+fallback.Own.Model.String()+"."))
	}
	if s.waiter.Queued > 0 {
		lines = append(lines, "Queue: "+text.Count(s.waiter.Queued, "prompt")+" queued.")
	}
	if s.waiter.Waiting() && s.opened.FollowUpKey != "" {
		lines = append(lines, "  "+text.Line(s.opened.FollowUpKey)+" queues a prompt for afterwards.")
	}
	if line := s.waiter.Subagents.Describe(time.Now()); line != "" {
		lines = append(lines, line)
	}
	if s.waiter.KeepsAwake() {
		lines = append(lines, recovery.KeptAwake)
	}
	return lines
}
