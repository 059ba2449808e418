package harness

import "syscall"

// The stories do not run on Windows, which has no such signals. They only have to compile there.
const stopSignal, continueSignal = syscall.Signal(-1), syscall.Signal(-1)
