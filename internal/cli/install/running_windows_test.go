package install

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/host"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// TestMain lets the test binary stand in for an engine, which runs until its input closes.
func TestMain(m *testing.M) {
	if usertest.ProgramName() == Name {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func TestARunningBinaryIsReplacedAndRemoved(t *testing.T) {
	binary, err := OwnBinary()
	Must(t, err)
	// No file can be moved to a folder that is missing, just as to another drive.
	for name, temp := range map[string]string{"by way of the temporary folder": t.TempDir(), "in its own folder": filepath.Join(t.TempDir(), "missing")} {
		t.Run(name, func(t *testing.T) {
			target := Target{host.Pi, t.TempDir()}
			t.Setenv("TMP", temp)
			want := func(want Outcome) func(Outcome, error) {
				return func(got Outcome, err error) {
					if t.Helper(); got != want || err != nil {
						t.Fatalf("got %v, %v; want %v", got, err, want)
					}
				}
			}
			startEngine := func() (stop func()) {
				engine := exec.Command(target.Binary())
				input, err := engine.StdinPipe()
				Must(t, errors.Join(err, engine.Start()))
				return func() { Must(t, errors.Join(input.Close(), engine.Wait())) }
			}
			want(Created)(target.Install(binary))
			stopOld := startEngine()
			want(Updated)(target.Install(append(binary, 0)))
			stopNew := startEngine()
			want(Removed)(target.Uninstall())
			if running := ClearOldBinaries(target.Binary()); len(running) != 2 || files.Exists(target.Binary()) {
				t.Errorf("%v were set aside", running)
			}
			_, err := target.Install(binary)
			Must(t, err)

			stopOld()
			stopNew()
			want(Removed)(target.Uninstall())
			if left, _ := os.ReadDir(temp); len(left) > 0 || files.Exists(target.Folder()) {
				t.Errorf("the folder or %v is left", left)
			}
		})
	}
}
