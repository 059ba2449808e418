package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

// listedMatches is as many as have a key of their own in the host's list.
const listedMatches = 9

// finding is a /valet find that waits for the host.
type finding struct {
	words string
	// target is the chosen session, and argument what a command must be given to mean it.
	target   index.Session
	argument string
}

func (s *session) find(words string) {
	if !s.opened.Mode.HasUI() || s.opened.Lacks(protocol.ShowLists) {
		s.say(protocol.Warning("/valet find has no list to show here. `" + runner.Command("search") + " WORDS` does the same in a shell."))
		return
	}
	s.finding = finding{words: words}
	binary, _ := os.Executable()
	s.send(protocol.LendTerminal{Command: []string{binary, protocol.PickCommand, "--", s.opened.SessionID, words}})
}

func (s *session) pickerEnded(end protocol.TerminalReturned) {
	var picked protocol.Picked
	switch {
	case !end.Lent:
		s.listMatches(s.finding.words)
	case end.Failed || json.Unmarshal([]byte(end.Stderr), &picked) != nil:
		s.say(protocol.Warning("The picker has failed: " + text.Cut(text.Line(end.Stderr), 300)))
	case picked.None:
		s.say(protocol.Info("There is no other session yet."))
	case picked.Path != "":
		s.take(picked)
	}
}

// listMatches stands in for the picker, in the host's own list.
func (s *session) listMatches(words string) {
	// One more is asked for, since this session may be among them.
	limit := fmt.Sprint("--limit=", listedMatches+1)
	command, title := append([]string{"search", "--json", limit, "--"}, strings.Fields(words)...), "The best matches"
	if words == "" {
		command, title = []string{"ls", "--all", "--json", limit}, "The latest sessions. /valet find WORDS searches all."
	}
	s.runCommand(command, func(out []byte, said string, err error) {
		var found []index.Session
		if json.Unmarshal(out, &found) != nil {
			s.say(protocol.Warning("The search has failed: " + cmp.Or(said, fmt.Sprint(err))))
			return
		}
		found = slices.DeleteFunc(found, func(other index.Session) bool { return other.ID == s.opened.SessionID })
		var choices []choice
		for _, other := range found[:min(len(found), listedMatches)] {
			row := fmt.Sprintf("%s · %s · %s · %s", strings.Trim(other.Mention(), `"`), other.Project(), other.Host, other.Age(time.Now()))
			choices = append(choices, choice{row, func() {
				s.choose(other.Mention(),
					choice{"Switch to it", func() { s.take(protocol.Picked{Path: other.Path, Argument: other.ID}) }},
					choice{"Mention it in the editor", func() { s.take(protocol.Picked{Path: other.Path, Argument: other.ID, Mention: true}) }})
			}})
		}
		if choices == nil {
			s.say(protocol.Info("No other session was found."))
			return
		}
		s.choose(strings.TrimSpace(title+"\n"+said), choices...)
	})
}

// take reads the session again, as the list may be old, and a file that Pi cannot open would end it.
func (s *session) take(picked protocol.Picked) {
	target, err := index.Resolve(picked.Path)
	if err != nil {
		s.say(protocol.Warning("That session cannot be read: " + text.Line(err.Error())))
		return
	}
	s.finding.target, s.finding.argument = target, shortID(picked.Argument)
	switch obstacle := s.obstacleTo(target); {
	case picked.Mention:
		s.send(protocol.Paste{Text: fmt.Sprintf("the session %s (`%s`) ", target.Mention(), runner.Command("show", s.finding.argument))})
	case obstacle != "":
		s.giveCommand(obstacle)
	default:
		s.confirmSwitch(target)
	}
}

// obstacleTo says why this host must not open a session, if that is so.
func (s *session) obstacleTo(target index.Session) string {
	kind := host.Kind(s.hello.Host)
	switch _, err := os.Stat(target.Cwd); {
	case target.Host != kind:
		// Pi would crash, and OMP would append to it.
		return "is a session of " + target.Host.Descriptor().Name + "'s"
	case target.AgentDir != "" && !index.IsSameDir(target.AgentDir, s.hello.AgentDir):
		return "belongs to another profile, with its own logins and settings"
	case !s.opened.Stored:
		return "would take the place of this session, which is not saved"
	case s.opened.Lacks(protocol.ReloadSession):
		return "cannot be switched to in this host"
	case kind == host.OMP && err != nil:
		return "was in a directory that is gone"
	}
	return ""
}

func (s *session) giveCommand(why string) {
	s.say(protocol.Warning(fmt.Sprintf("%s %s. In a shell, this opens it:\n`%s`", s.finding.target.Mention(), why, runner.Command("open", s.finding.argument))))
}

// confirmSwitch asks first if work could be lost, there or here. `pi-valet resume` hands a session over by itself.
func (s *session) confirmSwitch(target index.Session) {
	var risks []string
	if holders, err := s.leases.Holders(target.ID); err != nil || slices.ContainsFunc(holders, func(h lease.Holder) bool { return !h.Headless }) {
		risks = append(risks, target.Mention()+" is open elsewhere, and a second host can lose work.")
	}
	if left := s.waitToClose(); left != nil && !left.InBackground {
		risks = append(risks, "The stopped turn here will not resume while its session is closed.")
	}
	if s.waiter.Subagents.LeftUnfinished() {
		risks = append(risks, "A subagent that waits for its quota here would be cut off.")
	}
	s.switchIfAgreed(strings.Join(risks, "\n"), false)
}

func (s *session) switchIfAgreed(risk string, mayAbort bool) {
	target := s.finding.target
	order := protocol.SwitchSession{Path: target.Path, MayAbort: mayAbort}
	if !index.IsSameDir(target.Cwd, s.opened.Cwd) && host.FindsByID(target.Host, target.AgentDir, target.Path, target.ID) && s.finding.argument != target.Path {
		order.ResumeID = target.ID
	}
	if risk == "" {
		s.send(order)
		return
	}
	s.choose("Switch sessions?\n"+risk, choice{"Stay here", func() {}}, choice{"Switch all the same", func() { s.send(order) }})
}

func (s *session) notSwitched(answer protocol.NotSwitched) {
	if answer.Busy {
		s.switchIfAgreed("Going to "+s.finding.target.Mention()+" aborts any turn or command that runs here.\nQueued prompts go back to the editor.", true)
	} else {
		s.giveCommand("was not opened here")
	}
}
