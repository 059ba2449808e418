package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func listProcesses() []processInfo {
	var all []processInfo
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		// A process can vanish at any step; it then fails the scan below.
		data, _ := os.ReadFile(dir + "/stat")
		stat := string(data)
		var info processInfo
		var state string
		fields := filepath.Base(dir) + stat[strings.LastIndex(stat, ")")+1:]
		if _, err := fmt.Sscan(fields, &info.pid, &state, &info.parent); err != nil || state == "Z" {
			continue
		}
		command, _ := os.ReadFile(dir + "/cmdline")
		info.command = strings.ReplaceAll(string(command), "\x00", " ")
		info.dir, _ = os.Readlink(dir + "/cwd")
		all = append(all, info)
	}
	return all
}
