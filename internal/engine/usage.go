package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// liveUsage is what a session keeps of the figures that come with ordinary responses.
type liveUsage struct {
	gauge usage.Gauge
	store ledger.Store
	// footer is the status on show, and until the reset that outdates it.
	footer string
	until  time.Time
	// secondHand means that the figures are all from other sessions, and so give a footer but no notice.
	secondHand bool
	// refused is whether the last response with figures was an error.
	refused bool
}

// usageEvent keeps the ledger and the usage footer current. It sends no request.
func (s *session) usageEvent(event protocol.Event, news mirror.News) {
	u := &s.usage
	u.gauge.Session = s.opened.SessionID
	switch event := event.(type) {
	case protocol.UsageSeen:
		if event.Login.Failed && s.opened.Mode.HasUI() {
			s.warnOnce("pi-valet cannot tell which login answered, so it does not show its usage: " + text.Line(event.Login.Reason))
		}
		if !event.Login.Failed && (u.gauge.See(event, time.Now()) || (u.refused && !event.Refused)) {
			u.refused, u.secondHand = event.Refused, false
			s.showUsage(&event)
		}
	case protocol.Identified:
		if !event.Failed && event.Model.Provider == s.mirror.Using.Model.Provider {
			u.gauge.UseLogin(event)
		}
		if u.secondHand {
			s.showUsage(nil)
		}
	case protocol.UsageFetched:
		u.secondHand = false
		s.showUsage(nil)
	case protocol.ModelChanged:
		s.showUsage(nil)
		s.lookForExhaustion()
	case protocol.Started, protocol.Settled:
		if u.footer != "" {
			s.showUsage(nil)
		}
	case protocol.Ping:
		s.refreshUsage()
	case protocol.Entries:
		if news.Progressed && !event.Replay && u.footer != "" && u.gauge.HasStop() {
			u.store.Update(func(shared ledger.Ledger, _ time.Time) { u.gauge.Answered(shared, event.Model.ID) })
		}
	default:
	}
}

// refreshUsage keeps an idle session's footer from outlasting its window, or what another process has learnt.
func (s *session) refreshUsage() {
	if u := &s.usage; !u.until.IsZero() && (!time.Now().Before(u.until) || u.store.Changed()) {
		s.showUsage(nil)
	}
}

// lookForExhaustion asks which login is in use if the footer could then warn of it before the first request.
func (s *session) lookForExhaustion() {
	// The recovery must not take the answer for that to a question of its own.
	isFree := !s.waiter.Pending() && s.waiter.WayBack() == nil && !s.opened.Lacks(protocol.ReadLogin)
	provider := s.mirror.Using.Model.Provider
	if isFree && s.opened.Mode.HasUI() && s.usage.gauge.Login().Model.Provider != provider && usage.MayBeExhausted(ledger.Read(), provider, time.Now()) {
		s.usage.secondHand = true
		s.send(protocol.Identify{})
	}
}

// showUsage first records a response's figures, if there are new ones.
func (s *session) showUsage(seen *protocol.UsageSeen) {
	u, model := &s.usage, s.mirror.Using.Model
	// The wait has a footer and a notice of its own.
	shown := s.opened.Mode.HasUI() && !u.refused && !s.waiter.Waiting() && u.gauge.Login().Model.Provider == model.Provider
	var footer string
	var notices []string
	if u.until = (time.Time{}); shown || seen != nil {
		settings := s.quotaSettings()
		u.store.Update(func(shared ledger.Ledger, now time.Time) {
			if seen != nil {
				u.gauge.Record(shared, *seen, now)
			}
			if shown {
				footer, u.until = u.gauge.Footer(shared, model.ID, settings, now)
			}
			if shown && !u.secondHand {
				notices = u.gauge.Warnings(shared, model.ID, settings, now)
			}
		})
	}
	s.warn(notices)
	if footer != u.footer {
		u.footer = footer
		s.perform(protocol.Footer{Key: "usage", Text: footer}, quotaTag)
	}
}

// briefUsage is for the menu, which has to fit a small terminal.
func briefUsage() (lines []string) {
	for _, login := range usage.ByLabel(usage.Known(ledger.Read(), time.Now())) {
		lines = append(lines, login.Brief(time.Now()))
	}
	if lines == nil {
		return []string{"No usage is known yet."}
	}
	return lines
}
