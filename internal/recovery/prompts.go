package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Prompts that are queued behind a stopped turn stay in the host, which starts none of them by itself. Once the turn
// has finished, the next one gets an episode of its own, so that it starts only under the conditions of a retry.

// promptQueue is what the host was last told of those prompts. It is zero while they are the host's own.
type promptQueue struct {
	state      protocol.QueueState
	cannotSave bool
	// waited means that they have been behind a wait that was saved.
	waited bool
}

// steerPrompts is the last part of a step.
func (m *Machine) steerPrompts(event Event) {
	switch q := &m.prompts; {
	case !m.session.Mode.keepsPrompts:
	case m.Waiting() || m.episode.onRecord() || (m.InEpisode() && q.state != ""):
		q.waited = q.waited || m.episode.onRecord()
		m.setPrompts(protocol.QueueKept)
	case q.state == protocol.QueuePaused && (m.Queued == 0 || showsWaitIsOver(event)):
		m.returnPrompts()
	}
}

// showsWaitIsOver reports whether an event rules out that a wait comes back, which a message or another model has ended.
func showsWaitIsOver(event Event) bool {
	switch e := event.(type) {
	case Failed, Cancel:
		return true
	case Reason:
		return e != NewInput
	default:
		return event == CompletedMessage
	}
}

// endPrompts decides what the end of an episode means for the prompts.
func (m *Machine) endPrompts(reason, outcome Reason) {
	switch q := m.prompts; {
	case !m.session.Mode.keepsPrompts || reason == leftOnRecord || reason == Interrupted:
	case m.Queued == 0 || (reason == nothingStopped && !q.waited):
		m.setPrompts(protocol.QueueReleased)
	case (outcome == NewInput || outcome == OtherModel) && !m.episode.failure.Finished:
		m.setPrompts(protocol.QueuePaused)
	case reason == WentOnElsewhere || reason == InCopy:
		m.returnPromptsSaying("prompts may have run")
	default:
		m.returnPrompts()
	}
}

func (m *Machine) returnPrompts() { m.returnPromptsSaying("prompts returned") }

func (m *Machine) returnPromptsSaying(notice Reason) {
	if m.Queued == 0 {
		m.setPrompts(protocol.QueueReleased)
		return
	}
	if m.session.Mode.unattended {
		notice = "prompts not run"
	}
	m.warn(m.line(notice))
	m.setPrompts(protocol.QueueReturned)
	m.Queued = 0
}

// withPrompts adds to a notice of a stopped turn that its prompts will run too.
func (m *Machine) withPrompts(lines ...line) []line {
	if m.Queued == 0 || m.episode.failure.Finished {
		return lines
	}
	return append(lines, m.line("prompts follow"))
}

// IncludesPrompts is the sentence that extends what was said of a stopped turn to the prompts behind it.
func IncludesPrompts(queued int) string {
	return "That includes " + text.Count(queued, "queued prompt") + "."
}

func (m *Machine) setPrompts(state protocol.QueueState) {
	q, cannotSave := &m.prompts, m.Hold.CannotSave != ""
	isNews := state != q.state || cannotSave != q.cannotSave
	if isNews && (state != protocol.QueueReleased || q.state != "") {
		m.emit(protocol.SetQueue{State: state, Count: m.Queued, CannotSave: cannotSave})
	}
	q.state, q.cannotSave = state, cannotSave
	if state == protocol.QueueReleased || state == protocol.QueueReturned {
		m.prompts = promptQueue{}
	}
}

// takeUpPrompts deals with those of a session that was opened with no wait.
func (m *Machine) takeUpPrompts(found PromptsFound) {
	if !found.BehindRun {
		m.returnPrompts()
		return
	}
	m.begin(Failure{})
	m.run(attempt{cause: byUser, progress: CompletedMessage}, "reopened in a run")
	m.setPrompts(protocol.QueueKept)
}

// awaitNextPrompt goes on from a turn that has finished with prompts behind it.
func (m *Machine) awaitNextPrompt() {
	last, outlook := m.episode, m.outlook
	if m.Reply.ID == last.failure.ID {
		m.end(HostRefused)
		return
	}
	if last.onRecord() {
		m.save(Succeeded)
	}
	m.leaveQueue()
	m.begin(m.Reply)
	e := m.episode
	e.notBefore, e.notice, e.inBackground, m.outlook = time.Time{}, reminder, last.inBackground, outlook
	e.finished = []line{m.turnFinished()}
	m.save("")
	m.become(awaitingLogin{}, "a queued prompt is next")
}
