//go:build !windows

package doctor

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const stateDir = ".local/state"

func writable(dir string) error { return unix.Access(dir, unix.W_OK|unix.X_OK) }

// reach connects to a Herdr socket, and sends nothing.
func reach(socket string) error {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}
