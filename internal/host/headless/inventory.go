package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/extension"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/host"
)

// Entry is an extension's script. Of one that came in a package, Pi also tells the package's source and folder.
type Entry struct{ Script, Source, Folder string }

// Inventory is what a host is set to load: in any directory, and in one project. The second list repeats the first.
type Inventory struct{ User, Project []Entry }

// TakeInventory has a host load extension/inventory.ts, and no other extension.
func TakeInventory(ctx context.Context, kind host.Kind, agentDir, project string) (found Inventory, err error) {
	scratch, err := os.MkdirTemp("", "pi-valet-")
	if err != nil {
		return found, err
	}
	defer os.RemoveAll(scratch)
	if err := extension.Write(scratch); err != nil {
		return found, err
	}
	args := []string{"--mode", "rpc", "-e", filepath.Join(scratch, "extension", "inventory.ts")}
	cmd, err := host.NewCmd(kind, agentDir, slices.Concat(args, kind.Descriptor().HeadlessArgs, kind.Descriptor().TrialArgs)...)
	if err != nil {
		return found, err
	}
	cmd.Dir, cmd.Env = scratch, append(cmd.Env, "PI_VALET_PROJECT="+project)
	// With no input, the host exits once it has started. It may fail after it has answered, as OMP does without a login.
	_, failure := program.Output(ctx, cmd, TrialTimeout)
	answer, err := os.ReadFile(filepath.Join(scratch, "inventory.json"))
	if err != nil {
		return found, cmp.Or(failure, errors.New("it gave no answer"))
	}
	err = json.Unmarshal(answer, &found)
	return found, err
}
