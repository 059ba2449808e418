//go:build !linux

package harness

import (
	"os/exec"
	"strconv"
	"strings"
)

func listProcesses() []processInfo {
	const pid, parent, state, started, command = 0, 1, 2, 3, 8 // the start time takes five fields
	var all []processInfo
	table, _ := exec.Command("ps", "-axo", "pid=,ppid=,state=,lstart=,command=").Output()
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) <= command || strings.HasPrefix(fields[state], "Z") {
			continue
		}
		info := processInfo{started: strings.Join(fields[started:command], " "), command: strings.Join(fields[command:], " ")}
		info.pid, _ = strconv.Atoi(fields[pid])
		info.parent, _ = strconv.Atoi(fields[parent])
		all = append(all, info)
	}
	return all
}
