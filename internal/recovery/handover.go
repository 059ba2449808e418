package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

const (
	// InputBlocked is shown in place of taking input during a handover.
	InputBlocked = "`pi-valet resume` is handing this session over. Send that again in a moment."
	// HandoverPoll is the time between two calls of Poll.
	HandoverPoll = 100 * time.Millisecond
	// longestHandover limits the wait for `pi-valet resume` to stop, and longestReload the wait for the host to reload.
	longestHandover = 30 * time.Second
	longestReload   = 15 * time.Second
)

// Handover is for a person who has opened a session that `pi-valet resume` is running. That command sees their lease
// and stops. Their host loaded the file before it did, so it must write nothing until it has loaded it again.
type Handover struct {
	// pollsLeft counts down, so that setting the clock cannot stretch the wait.
	pollsLeft int
	canReload bool
	// Reloading means that the host has been asked to open the session anew, which ends the handover.
	Reloading bool
}

// StartHandover keeps the host's input back.
func StartHandover(canReload bool) (*Handover, []protocol.Effect) {
	return &Handover{pollsLeft: int(longestHandover / HandoverPoll), canReload: canReload},
		[]protocol.Effect{protocol.BlockInput{Text: InputBlocked}, protocol.Footer{Text: "taking over from pi-valet resume…", Waiting: true}}
}

// Poll is told whether the command still has the session. It reports whether the handover has failed, and is over.
func (h *Handover) Poll(stillRuns bool) (effects []protocol.Effect, failed bool) {
	switch h.pollsLeft--; {
	case h.pollsLeft > 0 && (stillRuns || h.Reloading):
		return nil, false
	case h.Reloading || !h.canReload:
		return []protocol.Effect{protocol.BlockInput{}, protocol.Footer{}, protocol.Notify{Level: "warning", Code: "not reloaded",
			Text: "Another process has worked in this session, and the host did not read it again. Open it again before you type, or that work will be hidden."}}, true
	}
	notice := "Took this session over from `pi-valet resume`. Its finished work is here; a step in progress was aborted."
	if stillRuns {
		notice = "`pi-valet resume` has not let go of this session, and may still write to it. End that command before you type; `pi-valet doctor` names a lease that is stuck."
	}
	h.Reloading, h.pollsLeft = true, int(longestReload/HandoverPoll)
	return []protocol.Effect{protocol.Reload{Notice: notice}}, false
}
