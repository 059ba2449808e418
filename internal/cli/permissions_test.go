package cli

import (
	_ "embed"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

//go:embed testdata/permissions.txtar
var permissionsScript []byte

func TestFilesThatCannotBeReadOrWritten(t *testing.T) {
	usertest.NotAsRoot(t, func() {
		script := filepath.Join(t.TempDir(), "permissions.txtar")
		if err := os.WriteFile(script, permissionsScript, 0o600); err != nil {
			t.Fatal(err)
		}
		testscript.Run(t, testscript.Params{
			Files:               []string{script},
			RequireExplicitExec: true,
			Setup: func(env *testscript.Env) error {
				env.Setenv("HOME", env.WorkDir)
				return nil
			},
			Cmds: map[string]func(*testscript.TestScript, bool, []string){"expand": expand, "exits": exits},
		})
	})
}
