//go:build unix && !linux && !darwin

package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func readSystem() system {
	name, _ := os.Hostname()
	return system{machine: name}
}

// inspect knows no start time here, so a reused PID passes for the same process.
func inspect(pid int) (facts, error) {
	if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return facts{}, errGone
	}
	return facts{}, nil
}
