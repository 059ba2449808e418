package protocol

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"reflect"
)

// Place says where a message stands in the stream.
type Place struct {
	// Seq counts the host's events. An effect has the Seq of the last event that the engine had seen,
	// so the host can refuse one that was decided too early.
	Seq int `json:"seq"`
	// Epoch counts the sessions that the host has opened. The host drops effects meant for an earlier one.
	Epoch int `json:"epoch"`
}

// Incoming is an event and its place.
type Incoming struct {
	Place
	Event Event
}

type frame[P any] struct {
	Place
	Method string `json:"method"`
	Params P      `json:"params"`
}

// Method is the wire name of an event or effect.
func Method(message any) string { return reflect.TypeOf(message).Name() }

// Conn is the engine's end of a stream of JSON lines. Every message is one-way, and order is kept.
type Conn struct {
	// Events closes when the host's end does, or sends something unreadable. Err then says which.
	Events <-chan Incoming
	out    *json.Encoder
	log    *slog.Logger
	err    error
}

// NewConn starts reading events from r.
func NewConn(r io.Reader, w io.Writer) *Conn {
	events := make(chan Incoming)
	log, _ := openLog()
	c := &Conn{Events: events, out: json.NewEncoder(w), log: log}
	go func() {
		defer close(events)
		lines := bufio.NewReader(r)
		for {
			var line []byte
			var in Incoming
			if line, c.err = lines.ReadBytes('\n'); c.err != nil {
				return
			}
			if in, c.err = decode(line); c.err != nil {
				return
			}
			c.record("event", in.Place, in.Event)
			events <- in
		}
	}()
	return c
}

// Err is why Events closed: io.EOF when the host has gone.
func (c *Conn) Err() error { return c.err }

// Send writes one effect. It is not safe for concurrent use.
func (c *Conn) Send(at Place, effect Effect) error {
	c.record("effect", at, effect)
	return c.out.Encode(frame[Effect]{Place: at, Method: Method(effect), Params: effect})
}

func decode(line []byte) (Incoming, error) {
	var f frame[json.RawMessage]
	if err := json.Unmarshal(line, &f); err != nil {
		return Incoming{}, err
	}
	for _, known := range Events {
		if Method(known) == f.Method {
			event := reflect.New(reflect.TypeOf(known))
			err := json.Unmarshal(f.Params, event.Interface())
			return Incoming{Place: f.Place, Event: event.Elem().Interface().(Event)}, err
		}
	}
	return Incoming{}, fmt.Errorf("unknown event %q", f.Method)
}
