package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
)

// waitSummary is the wait's part of the /valet screen.
func (s *session) waitSummary() (lines []string) {
	settings, _ := config.LoadQuota(s.hello.AgentDir)
	switch outlook := s.waiter.Outlook(); {
	case s.noRecovery != "":
		lines = []string{s.noRecovery}
	case !settings.Enabled:
		lines = []string{"Wait: quota recovery is off. /quota-resume on turns it on."}
	case outlook.Stage == recovery.WillResume:
		lines = []string{"Wait: the stopped turn resumes " + outlook.When(time.Now()) + ".", "  /quota-resume check, now, cancel or background steers it."}
	case outlook.Stage == recovery.Held:
		lines = []string{"Wait: " + outlook.Note}
	case outlook.Stage == recovery.Running:
		lines = []string{"Wait: over; the turn is running again."}
	case s.waiter.LastFailure() != nil:
		lines = []string{"Wait: none, but the last turn failed. /quota-resume now retries it."}
	default:
		lines = []string{"Wait: none."}
	}
	if why := s.waiter.Outlook().Reserve; why != "" {
		lines = append(lines, "  It keeps the reserve: "+why+". /quota-resume now spends it.")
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
