package index

import (
	"sync"

	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// worthRelaying is how much of one file must be unread for a second core to help with it.
const worthRelaying = 4 << 20

// relay passes text on to a sink that runs on another core. finish returns once the sink has had all of it.
func relay(sink transcript.Sink) (_ transcript.Sink, finish func()) {
	calls := make(chan func(), 128)
	var caller sync.WaitGroup
	caller.Go(func() {
		for call := range calls {
			call()
		}
	})
	return func(kind transcript.Kind, piece string, last bool) { calls <- func() { sink(kind, piece, last) } }, func() {
		close(calls)
		caller.Wait()
	}
}
