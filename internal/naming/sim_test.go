package naming

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

var start = time.Date(2027, time.March, 10, 23, 30, 0, 0, time.UTC)

// sim is a host and a clock around one machine.
type sim struct {
	now          time.Time
	config       config.Naming
	session      Session
	conversation transcript.Conversation
	// exhausted is a provider whose quota is known to be used up.
	exhausted string
	// standingReply, if any, answers every request at once.
	standingReply string
	// lagging makes the next SetName cross with the next event.
	lagging bool
	// behind means that another process has carried the session on.
	behind      bool
	awaitsQuota bool

	machine *Machine
	asked   []protocol.Complete
	crossed *protocol.SetName
	log     []string
	// onSet sees each name just before the host takes it.
	onSet func(protocol.SetName)
}

func newSim() *sim {
	s := &sim{now: start, config: config.DefaultNaming(), onSet: func(protocol.SetName) {}}
	s.config.TimeZone = "UTC"
	s.session.Opened = protocol.Opened{
		Mode: protocol.TUI, Stored: true, CreatedAt: start, Cwd: "/src/shop",
		Using: protocol.Using{Model: protocol.Model{Provider: "openai-codex", ID: "own"}, Thinking: "off"},
	}
	return s
}

func (s *sim) logf(format string, args ...any) {
	s.log = append(s.log, "    "+strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n          "))
}

func (s *sim) open(restarted bool) {
	s.session.Restarted, s.session.Before = restarted, Left{}
	s.session.Busy = restarted && len(s.conversation) > 0 && s.conversation.State() == transcript.Unanswered
	if !restarted {
		s.session.HadHistory = len(s.conversation) > 0
	}
	if s.machine != nil && !restarted {
		s.session.Before = s.machine.Close()
	}
	s.machine, s.asked, s.crossed = New(s.session), nil, nil
	s.step(Opened{})
}

func (s *sim) world() World {
	return World{
		Now: s.now, Config: s.config, Conversation: s.conversation, Using: s.session.Using, AwaitsQuota: s.awaitsQuota,
		Exhausted: func(m protocol.Model) bool { return m.Provider == s.exhausted },
	}
}

// step gives the machine an event, and plays the host for its effects.
func (s *sim) step(event Event) {
	crossed := s.crossed
	s.crossed = nil
	effects := s.machine.Step(s.world(), event)
	var answers []Event
	if crossed != nil {
		answers = append(answers, s.setName(*crossed, true))
	}
	for _, effect := range effects {
		if answer := s.perform(effect, crossed != nil); answer != nil {
			answers = append(answers, answer)
		}
	}
	for _, answer := range answers {
		s.step(answer)
	}
}

func (s *sim) perform(effect protocol.Effect, stale bool) (answer Event) {
	switch e := effect.(type) {
	case protocol.Notify:
		s.logf("%s: %s", e.Level, e.Text)
	case protocol.Append:
		s.store(e)
		s.logf("store %s", describe(e))
	case protocol.Cancel:
		s.logf("cancel #%d", e.ID)
	case protocol.Complete:
		s.asked = append(s.asked, e)
		s.logf("ask #%d %v, thinking %s, %d tokens", e.ID, e.Models, e.Thinking, e.MaxTokens)
		if s.standingReply != "" {
			return protocol.Completed{ID: e.ID, Model: e.Models[0], Text: s.standingReply}
		}
	case protocol.SetName:
		if s.lagging {
			s.lagging, s.crossed = false, &e
			return nil
		}
		return s.setName(e, stale)
	default:
	}
	return nil
}

func (s *sim) setName(e protocol.SetName, stale bool) protocol.NameSet {
	result := "set"
	switch {
	case s.behind:
		result = "behind"
	case s.session.Name != e.Expect:
		result = "taken"
	case stale:
		result = "stale"
	default:
		s.onSet(e)
		s.store(e.Record)
		s.session.SessionName = protocol.SessionName{Name: e.Name}
	}
	s.logf("%s %s", strings.ToUpper(result), describe(e.Record))
	return protocol.NameSet{ID: e.ID, Result: result, SessionName: s.session.SessionName}
}

func (s *sim) store(e protocol.Append) {
	data, _ := json.Marshal(e.Data)
	s.session.Records = append(s.session.Records, transcript.Entry{Type: "custom", CustomType: e.CustomType, Data: data})
}

func describe(e protocol.Append) string {
	record := e.Data.(record.Name)
	out := fmt.Sprintf("%q", record.Name)
	if record.Local {
		out += " local"
	}
	if record.Locked {
		out += " locked"
	}
	return out
}

// wait lets time pass, and wakes the machine whenever it has asked to be.
func (s *sim) wait(d time.Duration) {
	end := s.now.Add(d)
	for at := s.machine.WakeAt(); !at.IsZero() && !at.After(end); at = s.machine.WakeAt() {
		s.now = slices.MaxFunc([]time.Time{at, s.now}, time.Time.Compare)
		s.logf("(woken at %s)", s.now.Sub(start))
		s.step(Tick{})
		if s.machine.WakeAt().Equal(at) {
			panic("the machine asks for the same Tick again")
		}
	}
	s.now = end
}
