package herdr

import (
	"bufio"
	"encoding/json"
	"io"
	"time"
)

const source = "user:pi-valet"

// connection is a Unix socket or a named pipe.
type connection interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// request leaves out agent, applies_to_source and seq, any of which can make Herdr drop a report silently.
func (p *Pane) request(r report) map[string]any {
	params := map[string]any{"pane_id": p.id, "source": source}
	switch {
	case r.subject == sessionName && r.value == "":
		params["tokens"] = map[string]any{"session_name": nil}
	case r.subject == sessionName:
		params["tokens"] = map[string]any{"session_name": r.value}
	case r.value == "":
		params["clear_state_labels"] = true
	default:
		// To Herdr a waiting Pi is idle, or done until its pane has been looked at, and a waiting OMP is blocked.
		params["state_labels"] = map[string]any{"idle": r.value, "done": r.value, "blocked": r.value}
		params["ttl_ms"] = r.ttl.Milliseconds()
	}
	return map[string]any{"id": "1", "method": "pane.report_metadata", "params": params}
}

func (p *Pane) send(r report) {
	line, err := json.Marshal(p.request(r))
	if err != nil {
		return
	}
	deadline := time.Now().Add(timeout)
	conn, err := dial(p.socket, deadline)
	if err != nil {
		return
	}
	defer conn.Close()
	if conn.SetDeadline(deadline) != nil {
		return
	}
	if _, err := conn.Write(append(line, '\n')); err == nil {
		// Waiting for the reply keeps the next report from overtaking this one.
		_, _ = bufio.NewReader(conn).ReadSlice('\n')
	}
}
