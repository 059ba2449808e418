package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
)

// tellOfStrandedTurns speaks of other sessions' stops as the host starts, if nobody has been told of one of them yet.
func (s *session) tellOfStrandedTurns() {
	if s.lookedForStranded || s.opened.Restarted {
		return
	}
	s.lookedForStranded = true
	stranded := s.strandedTurns()
	if !waitlist.MarkTold(stranded) {
		return
	}
	turns := text.Count(len(stranded), "stopped turn")
	remedy := "To finish that work: `" + runner.Command("resume", "--all", "--background") + "`"
	if slices.ContainsFunc(stranded, func(e waitlist.Entry) bool { return e.Stage != recovery.Left }) {
		remedy = "`" + runner.Command("status") + "` says how to finish that work."
	} else if s.hasMenu() {
		remedy += ", or /valet"
	}
	s.send(protocol.Warning(fmt.Sprintf("Nothing is watching %s. %s", turns, remedy)))
}

func (s *session) strandedTurns() []waitlist.Entry {
	return waitlist.Stranded(time.Now(), func(id string) bool {
		holders, _ := s.leases.Holders(id)
		return len(holders) > 0
	})
}

func (s *session) directoryEvent(event protocol.Event) {
	switch event := event.(type) {
	case protocol.Ping, protocol.Started:
		s.tellOfBackgroundTurn()
	case protocol.GuardsChanged:
		s.watchDirectory(event.Cwd)
	default:
	}
}

// watchDirectory has the host send a Ping when a background turn starts in the session's directory, so that no timer is needed.
func (s *session) watchDirectory(path string) {
	if !s.opened.Mode.HasUI() {
		return
	}
	if dir, err := waitlist.DirectoryOf(path); err == nil && dir != s.directory {
		s.directory = dir
		s.send(protocol.WatchFile{Path: dir.TurnFile()})
		s.tellOfBackgroundTurn()
	}
}

func (s *session) tellOfBackgroundTurn() {
	if s.directory == "" {
		return
	}
	turn := s.directory.Turn()
	if turn != s.backgroundTurn && turn.Session != "" && turn.Session != s.opened.SessionID {
		s.send(protocol.Warning(fmt.Sprintf("The stopped turn of %s is running in this directory, and may change its files. `%s` shows how it goes.",
			text.Line(turn.Title), runner.Command("status"))))
	}
	s.backgroundTurn = turn
}
