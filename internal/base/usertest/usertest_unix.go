//go:build !windows

package usertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

// NotAsRoot runs a top-level test's body as an ordinary user, since no mode stops root. For root it runs the whole test again
// in a child process, which may be unable to read the checkout: embed any test data.
func NotAsRoot(t *testing.T, body func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		body()
		return
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Root's own temporary directory may be closed to others, as it is on macOS.
	home, err := os.MkdirTemp("/tmp", "valet-user-")
	must(err)
	t.Cleanup(func() { os.RemoveAll(home) })
	if err := os.Chown(home, nobody, nobody); err != nil {
		t.Skipf("this system has no other user to run as: %v", err)
	}
	self, err := os.Executable()
	must(err)
	program := filepath.Join(home, filepath.Base(self))
	must(exec.Command("install", "-m", "755", self, program).Run())

	cmd := exec.Command(program, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Errorf("as user %d: %v\n%s", nobody, err, output)
	}
}
