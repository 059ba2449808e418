// Package proc says whether a process that we know of is still running.
//
// The answer comes from a lock that the process holds and the kernel releases, which works across containers, reboots
// and changes of the host name. For a process that could take no lock, it comes from the process id.
package proc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// Process tells a process from every other that has had, or will have, its id. An empty field could not be read.
type Process struct {
	PID int `json:"pid"`
	// Lock names the file in the state directory that the process keeps locked.
	Lock string `json:"lock,omitempty"`
	// Namespace stands for the machine and its PID namespace: where PID means this process.
	Namespace string `json:"realm,omitempty"`
	// Machine and Boot show that a process is from before a reboot, whatever its namespace.
	Machine string `json:"machine,omitempty"`
	Boot    string `json:"boot,omitempty"`
	// Started is the process's start time, in the system's own terms.
	Started string `json:"started,omitempty"`
}

// State is what can be told of a process from here.
type State int

// The states of a process.
const (
	Running State = iota
	Ended
	// Unknown is a process with no lock, on another machine or in another container.
	Unknown
)

// system is what the operating system says of where this process runs.
type system struct{ machine, boot, namespace string }

// facts are what the operating system says of a process. Started is empty where it does not tell.
type facts struct {
	started string
	parent  int
}

// errGone is inspect's error for a process that has certainly ended.
var errGone = errors.New("the process has ended")

var here = sync.OnceValue(func() Process {
	s := readSystem()
	return Process{Namespace: Digest(s.machine + "\n" + s.namespace), Machine: Digest(s.machine), Boot: s.boot}
})

// Of describes a process in our own namespace. The lock counts only if it is really held.
func Of(pid int, lock string) Process {
	p := here()
	known, _ := inspect(pid)
	p.PID, p.Started = pid, known.started
	if held, _ := isLocked(lock); held {
		p.Lock = lock
	}
	return p
}

// Self describes this process. The first call takes its lock, which it keeps until it exits.
var Self = sync.OnceValue(func() Process { return Of(os.Getpid(), takeLock()) })

// State looks whether the process is still running.
func (p Process) State() State {
	held, err := isLocked(p.Lock)
	elsewhere := differ(p.Namespace, here().Namespace)
	switch {
	case held:
		return Running
	// A lock file is removed once nobody holds it.
	case err == nil, elsewhere && errors.Is(err, fs.ErrNotExist):
		return Ended
	case p.PID <= 0, p.Machine == here().Machine && differ(p.Boot, here().Boot):
		return Ended
	case elsewhere:
		return Unknown
	}
	if known, err := inspect(p.PID); errors.Is(err, errGone) || differ(p.Started, known.started) {
		return Ended
	}
	return Running
}

// Alive reports whether the process may still be running. If we cannot check it, it counts as running.
func (p Process) Alive() bool { return p.State() != Ended }

// Is reports whether both describe one process.
func (p Process) Is(other Process) bool { return p == other || (p.Lock != "" && p.Lock == other.Lock) }

// Lineage returns a token for a process and for each of its nearest ancestors, the process first.
func Lineage(pid int) (tokens []string) {
	const longest = 6
	for pid > 0 && len(tokens) < longest {
		known, err := inspect(pid)
		if err != nil {
			break
		}
		tokens = append(tokens, Digest(fmt.Sprint(here().Namespace, here().Boot, pid, " ", known.started))[:12])
		pid = known.parent
	}
	return tokens
}

// differ reports two values that are both known and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// Digest makes any text safe as part of a file name.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}
