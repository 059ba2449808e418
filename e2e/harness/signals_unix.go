//go:build !windows

package harness

import "syscall"

const stopSignal, continueSignal = syscall.SIGSTOP, syscall.SIGCONT
