package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func readSystem() system {
	read := func(path string) string {
		data, _ := os.ReadFile(path)
		return strings.TrimSpace(string(data))
	}
	// Cloned machines share an id and unrelated ones a name, so it takes both.
	name, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return system{machine: read("/etc/machine-id") + " " + name, boot: read("/proc/sys/kernel/random/boot_id"), namespace: namespace}
}

// inspect gives the start in clock ticks since boot, which setting the clock does not move.
func inspect(pid int) (facts, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		// /proc can hide other users' processes, or be absent.
		if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			return facts{}, errGone
		}
		return facts{}, err
	}
	return parseStat(string(data))
}

func parseStat(stat string) (facts, error) {
	// Fields are counted from the end of the command's name, which can hold spaces and brackets.
	const state, parent, threads, startTime = 0, 1, 17, 19
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startTime {
		return facts{}, errors.New("unknown format of /proc/PID/stat")
	}
	// A process whose main thread alone has ended also shows as a zombie.
	if fields[state] == "X" || fields[state] == "Z" && (fields[threads] == "0" || fields[threads] == "1") {
		return facts{}, errGone
	}
	parentPID, _ := strconv.Atoi(fields[parent])
	return facts{started: fields[startTime], parent: parentPID}, nil
}
