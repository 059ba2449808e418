package engine

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
)

const quotaUsage = "Usage: /quota-resume status | check | now | cancel | background | interval MINUTES | on | off"

func (s *session) quotaCommand(args string) {
	if s.noRecovery != "" {
		s.sayOfQuota(protocol.Warning(s.noRecovery))
		return
	}
	words := strings.Fields(strings.ToLower(args))
	if len(words) == 2 && words[0] == "interval" {
		s.setInterval(words[1])
		return
	}
	subagents := s.waiter.Subagents.Describe(time.Now())
	switch command := strings.Join(words, " "); command {
	case "", "status", "check":
		s.recover(recovery.Status{Check: command == "check", Subagents: subagents})
	case "background":
		s.recover(recovery.Background{Wait: s.waitToClose()})
	case "cancel":
		if !s.waiter.Pending() && subagents == "" && len(s.acquireLease()) > 0 {
			s.sayOfQuota(protocol.Warning("Another process had this session open first, and any wait is its own. Cancel it there."))
			return
		}
		s.recover(recovery.Cancel{Failure: s.waiter.LastFailure(), SubagentsWait: subagents != ""})
	case "now":
		s.recover(recovery.Now{Failure: s.waiter.LastFailure(), Shared: len(s.otherHolders()) > 0})
	case "on":
		s.setQuota("enabled", true, "Quota recovery is on.")
	case "off":
		// This session's wait ends even if the setting cannot be saved.
		s.recover(recovery.TurnedOff)
		s.setQuota("enabled", false, "Quota recovery is off, in every session.")
	default:
		s.sayOfQuota(protocol.Warning(quotaUsage))
	}
}

func (s *session) setInterval(typed string) {
	minutes, err := strconv.ParseFloat(typed, 64)
	switch {
	case err != nil:
		s.sayOfQuota(protocol.Warning("The interval is a number of minutes: 0.25 to 60, or 0 for no periodic checks."))
	case minutes == 0:
		s.setQuota("pollMinutes", 0, "Periodic usage checks are off. A known reset is still checked.")
	default:
		s.setQuota("pollMinutes", minutes, fmt.Sprintf("A waiting turn now checks usage every %g min.", minutes))
	}
}

func (s *session) setQuota(key string, value any, done string) {
	if err := config.SetQuota(s.hello.AgentDir, key, value); err != nil {
		s.sayOfQuota(protocol.Warning("Not saved: " + text.Line(err.Error())))
		return
	}
	s.sayOfQuota(protocol.Info(done))
	s.recover(recovery.Tick{})
}

func (s *session) sayOfQuota(notice protocol.Notify) { s.perform(notice, quotaTag) }
