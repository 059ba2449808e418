package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMB is a finished process's largest resident size. Linux starts it at that of the parent.
func peakMB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / 1e6
	}
	return peak * 1024 / 1e6
}
