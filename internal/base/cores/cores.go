// Package cores shares work among the processor's cores.
package cores

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Count is how many cores are used. Each needs memory for its work, so there are no more than eight.
var Count = sync.OnceValue(func() int { return min(runtime.GOMAXPROCS(0), 8) })

// Each does n jobs, and tells each which core has it, from 0 up to Count.
func Each(n int, job func(core, i int)) {
	var workers sync.WaitGroup
	var next atomic.Int64
	for core := range min(Count(), n) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				job(core, i)
			}
		})
	}
	workers.Wait()
}
