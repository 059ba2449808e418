//go:build !windows

package herdr

import (
	"net"
	"time"
)

func dial(socket string, deadline time.Time) (connection, error) {
	return (&net.Dialer{Deadline: deadline}).Dial("unix", socket)
}
