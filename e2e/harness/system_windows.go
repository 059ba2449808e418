package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

// Only the story in e2e/wine runs here, and it needs no signals.
const stopSignal, continueSignal = syscall.Signal(-1), syscall.Signal(-1)

// hostVariable holds the command line that starts the host, one word to a line.
const hostVariable = "TEST_HOST_COMMAND"

// Under the name of a host, the test binary starts that host. A batch file like npm's would not do:
// behind Wine 8's cmd.exe, Node never sees the end of its input.
func init() {
	if usertest.ProgramName() == Pi.Command() {
		words := append(strings.Split(os.Getenv(hostVariable), "\n"), os.Args[1:]...)
		host := exec.Command(words[0], words[1:]...)
		host.Stdin, host.Stdout, host.Stderr = os.Stdin, os.Stdout, os.Stderr
		_ = host.Run()
		os.Exit(host.ProcessState.ExitCode())
	}
}

// addCommand puts a host in Bin.
func (w *World) addCommand(host Host) {
	_, script, err := host.program()
	w.must(err)
	node, err := tool("windows-node", "env/node.exe")
	w.must(err)
	// Under Wine 8, a socket with that option cannot connect.
	patch := w.WriteFile(filepath.Join(w.Root, "wine.cjs"), `require("node:net").Socket.prototype.setKeepAlive = function () { return this; };`)
	w.Env[hostVariable] = strings.Join([]string{node, "--require", patch, script}, "\n")
	w.must(usertest.AddProgram(w.Bin, host.Command()))
}

func (w *World) systemEnv() map[string]string {
	env := usertest.HomeVariables(w.Home)
	env["TEMP"], env["TMP"], env["PATH"], env["SystemRoot"] = w.Temp, w.Temp, w.Bin, os.Getenv("SystemRoot")
	return env
}
