package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

const valetUsage = "/valet opens the menu, /valet find [WORDS] finds a session, and /valet ask QUESTION has the agent search them."

// choice is a line of a list, and what choosing it does.
type choice struct {
	label string
	do    func()
}

// list is the last one that the host was asked to show.
type list struct {
	id      int
	choices []choice
	// menuFor is set if the list is the menu. It is the state of the turn for which the choices were made up.
	menuFor *turnState
}

// turnState is what the menu's choices about a stopped turn depend on.
type turnState struct {
	failureID string
	waits     bool
	// whyHeld is empty unless only the user can have the turn run.
	whyHeld string
}

func (s *session) turnState() turnState {
	state := turnState{waits: s.waiter.Waiting(), whyHeld: s.changedSinceFailure()}
	if last := s.waiter.LastFailure(); last != nil {
		state.failureID = last.ID
	}
	if outlook := s.waiter.Outlook(); outlook.Stage == recovery.Held {
		state.whyHeld = outlook.Note
	}
	return state
}

// menuEvent handles /valet, and the host's answers to what that asks.
func (s *session) menuEvent(event protocol.Event) {
	switch event := event.(type) {
	case protocol.Command:
		s.stopAwaitingMenu()
		if event.Name == protocol.CommandValet {
			s.valetCommand(strings.TrimSpace(event.Args))
		}
	case protocol.Chosen:
		if event.ID == s.list.id {
			s.takeChoice(event.Index)
		}
	case protocol.Started:
		s.stopAwaitingMenu()
		// What the menu offers is out of date, and OMP would keep the agent's questions waiting behind it.
		if s.list.menuFor != nil {
			s.choose("")
		}
	case protocol.PlansListed, protocol.PlanChecked:
		s.surveyPlans(event)
	case protocol.TerminalReturned:
		s.pickerEnded(event)
	case protocol.NotSwitched:
		s.notSwitched(event)
	default:
	}
}

// takeChoice does not act on a menu that is out of date: "Try again now" is no consent to run a turn that has become held.
func (s *session) takeChoice(index int) {
	shown := s.list
	s.list = list{id: shown.id}
	if index < 0 || index >= len(shown.choices) {
		return
	}
	if shown.menuFor != nil {
		// A wait looks at its files only now and then.
		s.recover(recovery.Tick{})
		if *shown.menuFor != s.turnState() {
			s.say(protocol.Warning("The stopped turn's state has changed since the menu was opened, so nothing was done. Choose again."))
			s.valetCommand("")
			return
		}
	}
	shown.choices[index].do()
}

func (s *session) valetCommand(args string) {
	word := args
	if end := strings.IndexFunc(args, unicode.IsSpace); end >= 0 {
		word = args[:end]
	}
	switch rest := strings.TrimSpace(args[len(word):]); strings.ToLower(word) {
	case "":
		if !s.hasMenu() {
			s.say(protocol.Info(s.overview()))
		} else if s.isAtLimit() {
			s.lookAtOtherPlans()
		} else {
			s.showMenu()
		}
	case "find":
		s.find(rest)
	case "ask":
		s.ask(rest)
	default:
		s.say(protocol.Error(fmt.Sprintf("/valet does not know %q. %s", text.Cut(text.Line(word), 40), valetUsage)))
	}
}

func (s *session) hasMenu() bool {
	return s.opened.Mode == protocol.TUI && !s.opened.Lacks(protocol.ShowLists)
}

func (s *session) say(notice protocol.Notify) { s.perform(notice, namingTag) }

// overview is /valet where there is no menu.
func (s *session) overview() string {
	name, offers := s.namer.Summary(s.namingWorld())
	known := usage.Lines(usage.Known(ledger.Read(), time.Now()), time.Now())
	return strings.Join(slices.Concat([]string{name, naming.CommandsOf(offers)}, s.waitSummary(true), known), "\n")
}

// choose numbers the choices, which gives each a key. OMP cuts the first line of a title, so that is to be short.
func (s *session) choose(title string, choices ...choice) {
	s.show(protocol.Choose{Title: title}, choices)
}

func (s *session) show(effect protocol.Choose, choices []choice) {
	s.list = list{id: s.list.id + 1, choices: choices}
	effect.ID = s.list.id
	for i, c := range choices {
		effect.Options = append(effect.Options, fmt.Sprintf("%d. %s", i+1, c.label))
	}
	s.send(effect)
}

func (s *session) showMenu() {
	name, offers := s.namer.Summary(s.namingWorld())
	var choices []choice
	var advice []string
	atLimit := s.isAtLimit()
	if atLimit {
		choices, advice = s.otherPlanChoices()
	}
	find := []choice{{"Find a session", func() { s.find("") }}}
	if s.waiter.Waiting() || atLimit {
		// Only nine choices get a number key, so those about the name are left out.
		choices = slices.Concat(choices, s.waitChoices(), s.strandedChoices(), find)
	} else {
		// A stray Enter takes the first, so that one changes nothing.
		choices = slices.Concat(find, s.waitChoices(), s.strandedChoices(), s.namingChoices(offers))
	}
	title := strings.Join(slices.Concat([]string{"pi-valet", name}, s.waitSummary(false), advice, briefUsage()), "\n")
	s.show(protocol.Choose{Title: title, IfTyping: s.overview()}, choices)
	s.list.menuFor = new(s.turnState())
}

func (s *session) waitChoices() (choices []choice) {
	offer := func(applies bool, label, command string) {
		if applies && s.noRecovery == "" {
			choices = append(choices, choice{label, func() { s.quotaCommand(command) }})
		}
	}
	left, waits := s.waitToClose(), s.waiter.Waiting()
	offer(left != nil && left.Refusal == "" && !left.InBackground, "Finish in the background if I quit", "background")
	isHeld := s.turnState().whyHeld != ""
	offer(waits && !isHeld, "Try again now", "now")
	offer(!s.waiter.InEpisode() && s.waiter.LastFailure() != nil && !isHeld, "Retry the failed turn", "now")
	offer(!waits && len(usage.Known(ledger.Read(), time.Now())) == 0, "Check the usage", "check")
	offer(waits || s.waiter.Subagents.Describe(time.Now()) != "", "Stop waiting", "cancel")
	offer(isHeld, "Run it now all the same", "now")
	offer(!s.quotaSettings().Enabled, "Resume stopped turns again", "on")
	return choices
}

// changedSinceFailure says what a failed turn whose wait is over would now have that it had not.
func (s *session) changedSinceFailure() string {
	last := s.waiter.LastFailure()
	if last == nil || last.Saved == nil || s.waiter.InEpisode() {
		return ""
	}
	return s.waiter.Check(last.ID, last.Saved.Conditions.FilledFrom(last.Conditions)).Differences()
}

// strandedChoices leaves the checks, and the words for a refusal, to `pi-valet resume`.
func (s *session) strandedChoices() []choice {
	var files []string
	for _, entry := range s.strandedTurns() {
		if entry.Stage == recovery.Left && !slices.Contains(files, entry.File) {
			files = append(files, entry.File)
		}
	}
	if files == nil {
		return nil
	}
	return []choice{{"Finish " + text.Count(len(files), "stopped turn") + " of closed sessions, with tools unattended", func() {
		s.runCommand(append([]string{"resume", "--background"}, files...), func(_ []byte, said string, _ error) {
			if said == "" {
				said = "`" + runner.Command("status") + "` shows what became of them."
			}
			s.say(protocol.Warning(said))
		})
	}}}
}

func (s *session) namingChoices(offers []naming.Offer) (choices []choice) {
	for _, offer := range offers {
		if offer.Label != "" {
			choices = append(choices, choice{offer.Label, func() { s.name(protocol.Command{Name: offer.Command, Using: s.mirror.Using}) }})
		}
	}
	// A name that is set through the host is the user's.
	command := host.Kind(s.hello.Host).Descriptor().NameCommand
	return append(choices, choice{"Type a name", func() { s.send(protocol.Paste{Text: command + " "}) }})
}
