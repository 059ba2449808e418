package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// liveUsage is what a session keeps of the figures that come with ordinary responses.
type liveUsage struct {
	gauge usage.Gauge
	store ledger.Store
	// footer is the status on show.
	footer string
	// refused is whether the last response with figures was an error.
	refused bool
}

// usageEvent keeps the ledger and the usage footer current. It sends no request and sets no timer.
func (s *session) usageEvent(event protocol.Event) {
	u := &s.usage
	u.gauge.Session = s.opened.SessionID
	switch event := event.(type) {
	case protocol.UsageSeen:
		if event.Login.Failed && s.opened.Mode.HasUI() {
			s.warnOnce("pi-valet cannot tell which login answered, so it does not show its usage: " + text.Line(event.Login.Reason))
		}
		if !event.Login.Failed && (u.gauge.See(event, time.Now()) || (u.refused && !event.Refused)) {
			u.refused = event.Refused
			s.showUsage(&event)
		}
	case protocol.Identified:
		if !event.Failed && event.Model.Provider == s.mirror.Using.Model.Provider {
			u.gauge.UseLogin(event)
		}
	case protocol.UsageFetched, protocol.ModelChanged:
		s.showUsage(nil)
	case protocol.Started, protocol.Settled:
		if u.footer != "" {
			s.showUsage(nil)
		}
	default:
	}
}

// showUsage first records a response's figures, if there are new ones.
func (s *session) showUsage(seen *protocol.UsageSeen) {
	u, model := &s.usage, s.mirror.Using.Model
	// The wait has a footer and a notice of its own.
	shown := s.opened.Mode.HasUI() && !u.refused && !s.waiter.Waiting() && u.gauge.Login().Model.Provider == model.Provider
	var footer string
	var notices []string
	if shown || seen != nil {
		// What is wrong with the settings is said by the recovery, which reads the same file.
		settings, _ := config.LoadQuota(s.hello.AgentDir)
		u.store.Update(func(shared ledger.Ledger, now time.Time) {
			if seen != nil {
				u.gauge.Record(shared, *seen, now)
			}
			if shown {
				footer, notices = u.gauge.Footer(shared, model.ID, settings, now), u.gauge.Warnings(shared, model.ID, settings, now)
			}
		})
	}
	s.warn(notices)
	if footer != u.footer {
		u.footer = footer
		s.perform(protocol.Footer{Key: "usage", Text: footer}, quotaTag)
	}
}

// usageSummary describes the usage that is known now, with no request.
func (s *session) usageSummary() []string {
	now := time.Now()
	var lines []string
	for _, login := range usage.ByLabel(usage.Known(ledger.Read(), now)) {
		heading, bars := login.Describe(now)
		lines = append(append(lines, heading+":"), bars...)
	}
	if lines == nil {
		return []string{"No usage is known yet; /quota-resume check asks for it."}
	}
	return lines
}
