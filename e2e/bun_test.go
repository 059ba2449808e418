//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestUnderBunNoPackageIsLookedUp(t *testing.T) {
	onHosts(t, []harness.Host{harness.Pi, harness.OldPi}, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		w.RunUnderBun()
		w.Valet("install")
		code, findings := doctorOn(w, "loading")
		expect(t, "exit code", code, 0)
		expectText(t, "the findings", findings, "ok: ")
		_, err := os.Stat(filepath.Join(w.Home, ".bun", "install", "cache"))
		expect(t, "Bun's cache of packages is absent", os.IsNotExist(err), true)
	})
}
