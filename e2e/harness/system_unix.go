//go:build !windows

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pi-valet/pi-valet/internal/base/program"
)

const stopSignal, continueSignal = syscall.SIGSTOP, syscall.SIGCONT

// addCommand puts a host in Bin.
func (w *World) addCommand(host Host) {
	runtime, script, err := host.program()
	w.must(err)
	w.writeCommand(host, runtime, script)
}

// RunUnderBun has Bun run the world's host, as it does for those who installed Pi with Bun.
func (w *World) RunUnderBun() {
	_, script, err := w.Host.program()
	w.must(err)
	runtime, err := bun()
	w.must(err)
	w.writeCommand(w.Host, runtime, script)
}

func (w *World) writeCommand(host Host, runtime, script string) {
	wrapper := fmt.Sprintf("#!/bin/sh\nexec %s %s \"$@\"\n", program.Quote(runtime), program.Quote(script))
	w.must(writeExecutable(filepath.Join(w.Bin, host.Command()), wrapper))
}

func (w *World) systemEnv() map[string]string {
	// These come first on the PATH, so that no story keeps the real machine awake.
	for _, command := range []string{"systemd-inhibit", "caffeinate"} {
		w.must(writeExecutable(filepath.Join(w.Bin, command), "#!/bin/sh\necho 'not in a test' >&2\nexit 1\n"))
	}
	return map[string]string{"HOME": w.Home, "TMPDIR": w.Temp, "PATH": w.Bin + ":/usr/bin:/bin", "SHELL": "/bin/bash"}
}

// writeExecutable keeps forks out while the file is open: one that inherited it would make exec fail.
func writeExecutable(path, content string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(content), 0o755)
}
