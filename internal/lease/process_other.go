//go:build unix && !linux && !darwin

package lease

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func readSystem() system {
	name, _ := os.Hostname()
	return system{machine: name}
}

// processStart knows no start time here, so a reused PID keeps a lease alive.
func processStart(pid int) (string, error) {
	if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return "", errGone
	}
	return "", nil
}
