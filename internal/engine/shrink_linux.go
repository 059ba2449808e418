package engine

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// releaseCode unmaps the pages of the binary's code, which Linux can then reclaim first. It maps code far beyond what has
// run, such as the picker's. The pages are never written to, and come back from the file when they are needed.
func releaseCode() {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x r-xp", &start, &end); err == nil {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
			return
		}
	}
}
