package harness

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func listProcesses() []processInfo {
	const state, parent, started = 0, 1, 19 // fields of /proc/PID/stat, after the name
	var all []processInfo
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		data, _ := os.ReadFile(dir + "/stat") // empty if the process has just gone
		stat := string(data)
		fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
		if len(fields) <= started || fields[state] == "Z" {
			continue
		}
		command, _ := os.ReadFile(dir + "/cmdline")
		info := processInfo{started: fields[started], command: strings.ReplaceAll(string(command), "\x00", " ")}
		info.pid, _ = strconv.Atoi(filepath.Base(dir))
		info.parent, _ = strconv.Atoi(fields[parent])
		info.dir, _ = os.Readlink(dir + "/cwd")
		all = append(all, info)
	}
	return all
}
