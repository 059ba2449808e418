// Package herdrtest is a fake Herdr on a Unix socket, or a named pipe on Windows.
// It fails the test when a request breaks the protocol, or is one that Herdr could drop silently.
package herdrtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const paneID = "w1:p2"

// State is what the sidebar shows for the pane.
type State struct {
	// Name is the session_name token.
	Name string
	// Label is the state text of a waiting agent.
	Label string
	// NameTTL and LabelTTL are what the last reports asked for. The fake expires nothing.
	NameTTL, LabelTTL time.Duration
}

// Server is a fake Herdr with one pane.
type Server struct {
	socket string

	mu      sync.Mutex
	state   State
	history []State
	silent  bool
}

type connection interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	// A socket's path is limited to about 100 bytes, which t.TempDir can exceed.
	dir, err := os.MkdirTemp("", "herdr")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Server{socket: filepath.Join(dir, "herdr.sock")}
	listener, err := listen(s.socket)
	if err != nil {
		t.Fatal(err)
	}

	var serving sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer conn.Close()
				if err := s.serve(conn); err != nil {
					t.Errorf("fake Herdr: %v", err)
				}
			})
		}
	})
	return s
}

// Env returns the variables, as NAME=value, that put a process inside the pane.
func (s *Server) Env() []string {
	return []string{"HERDR_ENV=1", "HERDR_SOCKET_PATH=" + s.socket, "HERDR_PANE_ID=" + paneID}
}

// State returns what the sidebar shows now.
func (s *Server) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// History returns the state after each report, oldest first.
func (s *Server) History() []State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.history)
}

// StopReplying makes the server take reports without ever answering, like a Herdr that hangs.
func (s *Server) StopReplying() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = true
}

// request has only the fields that are safe to send, so agent, applies_to_source and seq fail to decode.
type request struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Params struct {
		PaneID      string             `json:"pane_id"`
		Source      string             `json:"source"`
		Tokens      map[string]*string `json:"tokens"`
		StateLabels map[string]string  `json:"state_labels"`
		ClearLabels bool               `json:"clear_state_labels"`
		TTL         *int64             `json:"ttl_ms"`
	} `json:"params"`
}

func (s *Server) serve(conn connection) error {
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	buffer := make([]byte, 64<<10)
	n, _ := conn.Read(buffer)
	if n == 0 {
		return nil // a client may connect only to see that Herdr is there
	}
	r, err := parse(buffer[:n])
	reply := map[string]any{"id": r.ID, "result": map[string]string{"type": "ok"}}
	if err != nil {
		reply = map[string]any{"id": r.ID, "error": map[string]string{"code": "invalid_request", "message": err.Error()}}
		err = fmt.Errorf("%w: %q", err, buffer[:n])
	}
	if err != nil || s.apply(r) {
		_ = json.NewEncoder(conn).Encode(reply)
	}
	if n, _ := conn.Read(buffer); n > 0 {
		return errors.Join(err, errors.New("a second request on one connection"))
	}
	return err
}

func parse(line []byte) (r request, err error) {
	if bytes.IndexByte(line, '\n') != len(line)-1 {
		return r, errors.New("a request is one newline-ended line, written in one call")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, err
	}
	p := r.Params
	switch labels := p.StateLabels != nil; {
	case r.ID == "" || r.Method != "pane.report_metadata":
		err = errors.New("a request needs an id, and the method pane.report_metadata")
	case p.PaneID != paneID:
		err = errors.New("no such pane")
	case !strings.HasPrefix(p.Source, "user:"):
		err = errors.New("the source must be a user's")
	case p.TTL != nil && (*p.TTL < 1 || *p.TTL > (24*time.Hour).Milliseconds()):
		err = errors.New("ttl_ms must be from 1 ms to 24 h")
	case (p.Tokens != nil) == (labels || p.ClearLabels) || labels && p.ClearLabels:
		err = errors.New("a report has one of tokens, state_labels and clear_state_labels")
	case labels && (p.StateLabels["idle"] == "" || p.StateLabels["idle"] != p.StateLabels["blocked"] || p.StateLabels["idle"] != p.StateLabels["done"]):
		err = errors.New("a label must cover idle, done and blocked")
	}
	return r, err
}

// apply records a report, and says whether to answer it.
func (s *Server) apply(r request) (answer bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ttl time.Duration
	if r.Params.TTL != nil {
		ttl = time.Duration(*r.Params.TTL) * time.Millisecond
	}
	if r.Params.Tokens == nil {
		s.state.Label, s.state.LabelTTL = cut(r.Params.StateLabels["idle"]), ttl
	} else if name, ok := r.Params.Tokens["session_name"]; ok {
		s.state.Name, s.state.NameTTL = "", ttl
		if name != nil {
			s.state.Name = cut(*name)
		}
	}
	s.history = append(s.history, s.state)
	return !s.silent
}

// cut keeps 80 code points, as Herdr does.
func cut(value string) string { return fmt.Sprintf("%.80s", value) }
