package lease

import (
	"errors"
	"sync"
)

// identity tells a process from every other that has had, or will have, its PID.
// An empty field is one that could not be read.
type identity struct {
	// Realm stands for the machine and the PID namespace: where the PID means this process.
	Realm string `json:"realm"`
	// Machine and Boot show that a lease is from before a reboot, whatever its namespace.
	Machine string `json:"machine,omitempty"`
	Boot    string `json:"boot,omitempty"`
	// Started is the process's start time, in the system's own terms.
	Started string `json:"started,omitempty"`
}

// system is what the operating system says of where this process runs.
type system struct{ machine, boot, namespace string }

// errGone is processStart's error for a process that has certainly ended.
var errGone = errors.New("the process has ended")

var here = sync.OnceValue(func() identity {
	s := readSystem()
	return identity{Realm: digest(s.machine + "\n" + s.namespace), Machine: digest(s.machine), Boot: s.boot}
})

func identify(pid int) identity {
	id := here()
	id.Started, _ = processStart(pid)
	return id
}

// Alive reports whether a holder's process may still be running. One that cannot be seen from here counts as alive.
func Alive(h Holder) bool {
	if h.Machine == here().Machine && differ(h.Boot, here().Boot) {
		return false
	}
	if differ(h.Realm, here().Realm) {
		return true
	}
	if h.PID <= 0 {
		return false
	}
	started, err := processStart(h.PID)
	return !errors.Is(err, errGone) && !differ(h.Started, started)
}

// differ reports two values that are both known and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// Running reports whether some process has this id. It may not be the one that had it before.
func Running(pid int) bool {
	_, err := processStart(pid)
	return pid > 0 && !errors.Is(err, errGone)
}
