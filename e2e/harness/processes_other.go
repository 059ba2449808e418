//go:build !linux

package harness

import (
	"fmt"
	"os/exec"
	"strings"
)

func listProcesses() []processInfo {
	var all []processInfo
	table, _ := exec.Command("ps", "-axo", "pid=,ppid=,state=,command=").Output()
	for line := range strings.Lines(string(table)) {
		var info processInfo
		var state string
		if _, err := fmt.Sscan(line, &info.pid, &info.parent, &state); err == nil && state[0] != 'Z' {
			info.command = strings.Join(strings.Fields(line)[3:], " ")
			all = append(all, info)
		}
	}
	return all
}
