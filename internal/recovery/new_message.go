package recovery

import "time"

// messageStartTimeout is how long a message may take to start a run. Another extension may have taken it instead.
const messageStartTimeout = 5 * time.Second

// newMessage is a message that has ended a wait. The user hears of that only once its fate is known, since if the
// limit refuses it too, the notice of the new wait says it all. It is zero if there is none.
type newMessage struct {
	sentAt  time.Time
	started bool
}

func (n newMessage) isPending() bool { return !n.sentAt.IsZero() }

// followNewMessage comes after the step's event has been handled.
func (m *Machine) followNewMessage(event Event) {
	n := &m.newMessage
	if !n.isPending() {
		return
	}
	n.started = n.started || event == Started
	_, failed := event.(Failed)
	switch deadline := n.sentAt.Add(messageStartTimeout); {
	case failed && m.InEpisode():
		m.episode.refusedMessage, *n = true, newMessage{}
	case showsWaitIsOver(event) || (!n.started && !m.Now.Before(deadline)):
		m.inform(m.line(NewInput))
		*n = newMessage{}
	case !n.started:
		m.wake(deadline)
	}
}
