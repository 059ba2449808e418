package index

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages frees a stretch of the heap that Linux may back with huge pages, for the allocations that follow.
// Otherwise a sixth of a cached search goes on page faults.
func useHugePages() {
	_ = unix.Madvise(make([]byte, 14<<20), unix.MADV_HUGEPAGE)
	runtime.GC()
}
