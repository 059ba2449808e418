package recovery

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// simModel is a model with an account of its own.
type simModel struct {
	name          string
	login         protocol.Identified
	contextWindow float64
	blockedUntil  time.Time
	turns         string
	week          simWeek
}

// simWeek is a weekly window, of which each answered turn uses 2%.
type simWeek struct {
	used    int
	resetAt time.Time
}

func weekUsed(percent string, now time.Time) (simWeek, error) {
	used, err := strconv.Atoi(percent)
	return simWeek{used, now.Add(96 * time.Hour)}, err
}

func (w simWeek) at(now time.Time) (used int, resetAt time.Time) {
	if now.Before(w.resetAt) {
		return w.used, w.resetAt
	}
	return 0, now.Add(7 * 24 * time.Hour)
}

func usualLogin() protocol.Identified {
	return protocol.Identified{
		Model: protocol.Model{Provider: "openai-codex", ID: "gpt"}, BaseURL: "https://chatgpt.com/backend-api", Subscription: true, Account: "one",
	}
}

// otherSimModels has usage checks for claude and for spare, which is a second Codex login. Key and small are paid by use.
func otherSimModels() map[string]*simModel {
	models := map[string]*simModel{}
	add := func(name, provider, id, baseURL string, subscription bool, contextWindow float64) {
		login := protocol.Identified{Model: protocol.Model{Provider: provider, ID: id}, BaseURL: baseURL, Subscription: subscription, Account: "account of " + name}
		models[name] = &simModel{name: name, login: login, contextWindow: contextWindow}
	}
	add("claude", "anthropic", "claude", "https://api.anthropic.com", true, 1e6)
	add("spare", "openai-codex", "gpt", "https://chatgpt.com/backend-api", true, 1e6)
	add("qwen", "alibaba", "qwen", "https://qwen.example", true, 1e6)
	add("key", "openai", "key", "https://api.openai.com/v1", false, 1e6)
	add("small", "openai", "small", "https://api.openai.com/v1", false, 200_000)
	return models
}

func (m *simModel) usageReplies(now time.Time) []protocol.UsageReply {
	percent, reset := 10, now.Add(5*time.Hour)
	if now.Before(m.blockedUntil) {
		percent, reset = 100, m.blockedUntil
	}
	body := fmt.Sprintf(`{"five_hour":{"utilization":%d,"resets_at":%q},"seven_day":{"utilization":10}}`, percent, reset.Format(time.RFC3339))
	if used, reset := m.week.at(now); m.week != (simWeek{}) {
		body = strings.Replace(body, `{"utilization":10}}`, fmt.Sprintf(`{"utilization":%d,"resets_at":%q}}`, used, reset.Format(time.RFC3339)), 1)
	}
	if m.name == "spare" {
		body = fmt.Sprintf(`{"rate_limit":{"primary_window":{"used_percent":%d,"limit_window_seconds":18000,"reset_at":%d}}}`, percent, reset.Unix())
	}
	return []protocol.UsageReply{{Status: 200, Body: body}}
}

// changeModel plays "model NAME blocked-for DURATION", "model NAME week-used PERCENT" and "model NAME turns HOW".
func (s *sim) changeModel(words []string) (err error) {
	if len(words) != 3 || s.others[words[0]] == nil {
		return fmt.Errorf("no such model or change: %q", words)
	}
	if words[1] == "turns" {
		s.others[words[0]].turns = words[2]
		return nil
	}
	if words[1] == "week-used" {
		s.others[words[0]].week, err = weekUsed(words[2], s.now)
		return err
	}
	d, err := time.ParseDuration(words[2])
	s.others[words[0]].blockedUntil = s.now.Add(d)
	return err
}

// otherModel is nil for the login that sessions start with.
func (s *sim) otherModel(login protocol.Identified) *simModel {
	for _, other := range s.others {
		if other.login.Account == login.Account {
			return other
		}
	}
	return nil
}

func (s *sim) loginNamed(name string) protocol.Identified {
	if other := s.others[name]; other != nil {
		return other.login
	}
	return usualLogin()
}

func (s *sim) loginOf(who *simSession, model *protocol.Model) protocol.Identified {
	if model == nil || *model == who.login.Model {
		return who.login
	}
	return s.loginNamed(model.ID)
}

func (s *sim) blockedUntilOf(login protocol.Identified) time.Time {
	if other := s.otherModel(login); other != nil {
		return other.blockedUntil
	}
	return s.blockedUntil
}

func (s *sim) limitError(login protocol.Identified) string {
	if left := s.blockedUntilOf(login).Sub(s.now); s.hints && left > 0 {
		return fmt.Sprintf("%s Try again in %.0f seconds.", limitText, math.Ceil(left.Seconds()))
	}
	return limitText
}

func (s *sim) describeModels(who *simSession, wanted []protocol.Model) {
	var answer protocol.ModelsDescribed
	for _, model := range wanted {
		usable := protocol.UsableModel{Login: s.loginOf(who, &model), ContextWindow: 1e6}
		if other := s.otherModel(usable.Login); other != nil {
			usable.ContextWindow = other.contextWindow
		}
		if usable.Login.Model == model {
			answer.Models = append(answer.Models, usable)
		}
	}
	if who.host != "ignores-models" {
		s.after(who.delay(), who, func() { s.step(who, answer) })
	}
}

func (s *sim) switchModel(who *simSession, to protocol.Using) {
	if who.host != "fails-to-switch" {
		who.login, who.thinking = s.loginNamed(to.Model.ID), to.Thinking
		s.say(who, "SWITCH to %s, thinking %s", to.Model, to.Thinking)
		if who.login.Model.ID == "qwen" {
			// A host lowers the level for a model that cannot think.
			who.thinking = "off"
		}
	}
	s.step(who, protocol.ModelSwitched{Using: protocol.Using{Model: who.login.Model, Thinking: who.thinking}})
}

func (s *sim) returnIfDue(who *simSession) {
	if back := who.wayBack; back.At != nil && !s.now.Before(*back.At) {
		who.wayBack = protocol.ReturnToModel{}
		s.switchModel(who, back.Using)
	}
}

// failThroughChain has the host's own fallback go from the selected model through some others, all of which refuse.
func (s *sim) failThroughChain(who *simSession, names []string) {
	for _, name := range names {
		who.refusal.Chain = append(who.refusal.Chain, protocol.FailedModel{Model: who.login.Model, Error: cmp.Or(s.chainError, s.limitError(who.login)), At: s.now})
		who.login = s.loginNamed(name)
	}
	if other := s.otherModel(who.login); other != nil && other.turns == "400" {
		s.refuse(who)
		return
	}
	s.fail(who, s.limitError(who.login))
}

// work starts a task of the user's that makes a request each minute.
func (s *sim) work(who *simSession, length time.Duration) {
	s.step(who, NewInput)
	s.add(who, transcript.Message{Role: transcript.User})
	who.running = true
	s.step(who, Started)
	end := s.now.Add(length)
	var request func()
	request = func() {
		if s.refuse(who) {
			return
		}
		s.add(who, transcript.Message{Role: transcript.Assistant, Stop: "stop"})
		s.step(who, CompletedMessage)
		if s.now.Before(end) {
			s.after(time.Minute, who, request)
			return
		}
		s.say(who, "task done on %s", who.login.Model)
		who.running = false
		s.step(who, Succeeded)
	}
	s.after(time.Second/2, who, request)
}
