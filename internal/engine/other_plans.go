package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// menuPatience is how long the menu waits for the other subscriptions' usage.
	menuPatience = 2 * time.Second
	// recentCheck is the age up to which a check is not made again for the menu.
	recentCheck = time.Minute
)

// otherPlans are the subscriptions, beside the one at its limit, that the host has a login for.
type otherPlans struct {
	models []protocol.UsableModel
	survey *usage.Survey
	// menuAt is when the menu is shown even if some have not answered. It is zero unless the menu waits for them.
	menuAt time.Time
}

func (s *session) isAtLimit() bool {
	last := s.waiter.LastFailure()
	return s.noRecovery == "" && s.quotaSettings().Enabled && s.waiter.CanGoOnElsewhere(last) &&
		(s.waiter.InEpisode() || s.exhausted(s.mirror.Using.Model) && s.changedSinceFailure() == "")
}

// lookAtOtherPlans comes before the menu. Of each plan it prefers a model that the user has listed, and then the last used.
func (s *session) lookAtOtherPlans() {
	prefer := s.quotaSettings().Fallbacks()
	for _, account := range ledger.Read() {
		if account.LastModel.ID != "" {
			prefer = append(prefer, account.LastModel)
		}
	}
	s.plans = otherPlans{menuAt: time.Now().Add(menuPatience)}
	s.send(protocol.Footer{Key: "menu", Text: "checking your other subscriptions…"}, protocol.ListPlans{ForTurn: true, Prefer: prefer})
}

func (s *session) surveyPlans(answer protocol.Event) {
	p, events := &s.plans, []protocol.Event{nil}
	if listed, ok := answer.(protocol.PlansListed); ok {
		p.models = slices.DeleteFunc(listed.Models, func(m protocol.UsableModel) bool {
			return plans.SourceFor(m.Login).Plan == "" || m.Login.Model.Provider == s.mirror.Using.Model.Provider
		})
		p.survey = usage.NewSurvey(ledger.MemberFor(s.opened.SessionID), p.models, "", time.Now().Add(-recentCheck))
	} else if checked, ok := answer.(protocol.PlanChecked); ok && p.survey != nil {
		events[0] = checked.UsageFetched
	} else {
		return
	}
	new(ledger.Store).Update(func(shared ledger.Ledger, now time.Time) {
		for ; len(events) > 0; events = events[1:] {
			questions, _ := p.survey.Step(events[0], shared, now)
			for _, question := range questions {
				if check, ok := question.(protocol.FetchUsage); ok {
					s.send(protocol.CheckPlan{FetchUsage: check})
				} else if asked, ok := question.(protocol.Identify); ok {
					// The host has just named each login.
					events = append(events, p.models[slices.IndexFunc(p.models, func(m protocol.UsableModel) bool { return m.Login.Model == *asked.Model })].Login)
				}
			}
		}
	})
	if p.survey.Done() {
		s.showAwaitedMenu()
	}
}

func (s *session) showAwaitedMenu() {
	if s.stopAwaitingMenu() {
		s.showMenu()
	}
}

// stopAwaitingMenu reports whether the menu was waiting for the other plans.
func (s *session) stopAwaitingMenu() bool {
	if s.plans.menuAt.IsZero() {
		return false
	}
	s.plans.menuAt = time.Time{}
	s.send(protocol.Footer{Key: "menu"})
	return true
}

// otherPlanChoices also returns a line for each plan that has room and cannot be offered.
func (s *session) otherPlanChoices() (choices []choice, advice []string) {
	shared, listed := ledger.Read(), s.quotaSettings().Fallbacks()
	for _, other := range s.plans.models {
		model, name := other.Login.Model, plans.SourceFor(other.Login).Plan.Name()
		used, hasRoom := usage.Room(shared, other.Login, time.Now())
		switch plan := fmt.Sprintf("%s (%s)", name, used); {
		case !hasRoom:
		case !recovery.FitsContext(other.Login.ContextTokens, other):
			advice = append(advice, plan+" has room, but this conversation is too long for "+text.Line(model.ID)+".")
		case !s.opened.CanSwitchModel:
			advice = append(advice, plan+" has room: select one of its models, and retry. This host would save a switch as your default.")
		default:
			choices = append(choices, choice{"Go on with " + plan + " this once, on " + text.Line(model.ID), func() { s.goOnWith(model) }})
			if !slices.Contains(listed, model) {
				choices = append(choices, choice{"Always go on with " + name + " at a limit", func() { s.alwaysGoOnWith(model) }})
			}
		}
	}
	return choices, advice
}

func (s *session) goOnWith(model protocol.Model) {
	s.recover(recovery.GoOnWith{Model: model, Selected: s.mirror.Using.Model, Failure: s.waiter.LastFailure()})
}

func (s *session) alwaysGoOnWith(model protocol.Model) {
	if err := config.AddFallbackModel(s.hello.AgentDir, model); err != nil {
		s.say(protocol.Warning("Not saved, so this is for once: " + text.Line(err.Error())))
	} else {
		s.say(protocol.Warning(text.Line(model.String()) + " is saved among the fallbackModels in quota-auto-continue.json."))
	}
	s.goOnWith(model)
}
