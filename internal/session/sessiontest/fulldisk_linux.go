package sessiontest

import (
	"syscall"
	"testing"
)

// WithFileLimit runs f while no file can grow past size, as on a disk that is about to be full.
func WithFileLimit(t *testing.T, size int, f func()) {
	var usual syscall.Rlimit
	Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: usual.Max}))
	defer func() { Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	f()
}

// Roomy is a limit that is large enough to leave room for the log that `go test` keeps of the files a test opens.
const Roomy = 32 << 20
