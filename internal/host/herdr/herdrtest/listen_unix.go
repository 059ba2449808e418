//go:build !windows

package herdrtest

import "net"

func listen(socket string) (net.Listener, error) { return net.Listen("unix", socket) }
