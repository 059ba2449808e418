package headless

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"os"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const (
	// backlog is how many events may wait while the command is busy with a file.
	backlog      = 1024
	drainTimeout = 3 * time.Second
)

// channel is the line to one host's extension. It is a loopback port, which every platform and both
// runtimes have, and admits only the caller that has read a secret from a private file.
type channel struct {
	listener   *net.TCPListener
	invitation string
	secret     string
	// events closes when the extension's end does, as does drained.
	events  chan protocol.Incoming
	drained chan struct{}
	closing chan struct{}
	// at is the place of the last event that the command has taken.
	at protocol.Place

	mu     sync.Mutex
	socket *net.TCPConn
	conn   *protocol.Conn
}

func listen(invitation string) (*channel, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	c := &channel{
		listener: listener, invitation: invitation, secret: rand.Text(),
		events: make(chan protocol.Incoming, backlog), drained: make(chan struct{}), closing: make(chan struct{}),
	}
	// The host runs this binary once, to have its lock taken.
	binary, _ := os.Executable()
	data, _ := json.Marshal(map[string]any{
		"version": protocol.Version, "binary": binary, "port": listener.Addr().(*net.TCPAddr).Port, "secret": c.secret,
	})
	if err := os.WriteFile(invitation, data, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	go func() {
		for {
			socket, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go c.serve(socket)
		}
	}()
	return c, nil
}

// serve acknowledges each event at once, so that a slow command is not taken for a hung engine.
func (c *channel) serve(socket *net.TCPConn) {
	defer socket.Close()
	conn := protocol.NewConn(socket, socket)
	first := <-conn.Events
	if !c.admit(first.Event, socket, conn) {
		return
	}
	defer close(c.drained)
	defer close(c.events)
	c.send(first.Place, protocol.Welcome{Version: protocol.Version})
	c.events <- first
	for in := range conn.Events {
		c.send(in.Place, protocol.Ack{})
		select {
		case c.events <- in:
		case <-c.closing:
		}
	}
}

func (c *channel) admit(first protocol.Event, socket *net.TCPConn, conn *protocol.Conn) bool {
	hello, _ := first.(protocol.Hello)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil || subtle.ConstantTimeCompare([]byte(hello.Secret), []byte(c.secret)) == 0 {
		return false
	}
	c.socket, c.conn = socket, conn
	c.listener.Close()
	// A host that the agent's tools start inherits this file's path, and must not be able to connect.
	if err := files.Remove(c.invitation); err != nil {
		protocol.Log("the invitation stays", "error", err)
	}
	return true
}

// send ignores a failure: the host has gone, and the end of its events follows.
func (c *channel) send(at protocol.Place, effect protocol.Effect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.conn.Send(at, effect)
}

// close waits for the extension to hang up in turn, which shows that it has read every effect.
func (c *channel) close() {
	c.listener.Close()
	close(c.closing)
	c.mu.Lock()
	socket := c.socket
	c.mu.Unlock()
	if socket != nil && socket.CloseWrite() == nil {
		within(drainTimeout, c.drained)
	}
}
