package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/harness"
	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const signalReporter = `#!/bin/sh
for signal in TERM INT HUP; do trap "echo $signal; exit 7" $signal; done
echo ready
read line
`

func TestInstallFromARelease(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	runOutside(t, harness.Checkout(), "go", "run", "./scripts/dist", "-native", "-out", dist)
	registry := serveRegistry(t, filepath.Join(dist, "npm"))
	story := func(name string, host harness.Host, tell func(*testing.T, *harness.World)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newcomerWorld(t, host)
			w.Env["npm_config_registry"], w.Env["BUN_CONFIG_REGISTRY"] = registry, registry
			tell(t, w)
		})
	}

	for _, host := range harness.Hosts() {
		story("npm package in "+string(host), host, func(t *testing.T, w *harness.World) {
			source, modules := "npm:pi-valet", filepath.Join(w.AgentDir, "npm", "node_modules")
			if host.IsOMP() {
				source, modules = "pi-valet", filepath.Join(w.Home, ".omp", "plugins", "node_modules")
			}
			runInside(t, w, host.Command(), harness.Args("install", source))
			expectBothJobs(t, w)
			valet := filepath.Join(modules, ".bin", "pi-valet")
			expectHealthy(t, w, valet)
			expectText(t, "the list", runInside(t, w, valet, harness.Args("ls")), "ogin timeout")
		})
	}

	story("npm command", harness.Pi, func(t *testing.T, w *harness.World) {
		runInside(t, w, "npm", harness.Args("install", "--global", "--prefix", w.Root, "pi-valet"))
		installed := filepath.Join(w.Root, "lib", "node_modules", "pi-valet")
		manifest := gjson.Parse(w.ReadFile(filepath.Join(installed, "package.json")))
		expect(t, "scripts", manifest.Get("scripts").Raw, "")
		expect(t, "binaries", manifest.Get("optionalDependencies.@values").Raw, `[`+strings.Repeat(`,"`+protocol.Version+`"`, 6)[1:]+`]`)
		expectText(t, "the schema", w.ReadFile(filepath.Join(installed, "schemas", "session-namer.schema.json")), "nameFormat")

		mistake := w.Valet(`it's "$one" argument`)
		expect(t, "exit code", mistake.Code, 2)
		expectText(t, "the error", mistake.Stderr, `it's \"$one\" argument`)

		serve := func() (*exec.Cmd, *harness.Process) {
			cmd := w.Command("pi-valet", harness.Args("serve"))
			_, err := cmd.StdinPipe() // kept open, so that only a signal ends it
			orFail(t, err)
			return cmd, w.Spawn(cmd)
		}
		cmd, launcher := serve()
		launcher.KillEngine()
		launcher.Wait()
		expect(t, "the launcher's end", cmd.ProcessState.String(), "signal: killed")

		w.WriteFile(filepath.Join(installed, "node_modules", install.ThisPlatform().Package(), "bin", "pi-valet"), signalReporter)
		for name, signal := range map[string]os.Signal{"TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "HUP": syscall.SIGHUP} {
			_, launcher := serve()
			launcher.Await("its traps", func() bool { return launcher.Stdout() != "" })
			launcher.Signal(signal)
			expect(t, "the end", launcher.Wait(), harness.Result{Stdout: "ready\n" + name + "\n", Code: 7})
		}

		orFail(t, os.RemoveAll(filepath.Join(installed, "node_modules")))
		expectText(t, "the error", w.Valet("version").Stderr, install.ThisPlatform().Package()+" is missing")
	})

	for _, host := range currentHosts {
		story("archive beside the npm package in "+string(host), host, func(t *testing.T, w *harness.World) {
			folder := fmt.Sprintf("pi-valet-%s-%s-%s", protocol.Version, runtime.GOOS, runtime.GOARCH)
			archive := filepath.Join(dist, folder+".tar.gz")
			expect(t, "checksums", w.ReadFile(filepath.Join(dist, "checksums.txt")),
				fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(w.ReadFile(archive))), folder))
			runOutside(t, w.Temp, "tar", "-xzf", archive)
			valet := filepath.Join(w.Temp, folder, "pi-valet")

			source, removal := "npm:pi-valet", []string{"remove", "npm:pi-valet"}
			if host.IsOMP() {
				source, removal = "pi-valet", []string{"plugin", "uninstall", "pi-valet"}
			}
			runInside(t, w, host.Command(), harness.Args("install", source))
			remedy := "`" + host.Command() + " " + strings.Join(removal, " ") + "`"
			expectText(t, "install's output", runInside(t, w, valet, harness.Args("install")), "another copy", remedy)
			expectBothJobs(t, w)
			expectText(t, "doctor's output", w.Spawn(w.Command(valet, harness.Args("doctor"))).Wait().Stdout, "2 copies", remedy)
			runInside(t, w, host.Command(), harness.Args(removal...))
			expectHealthy(t, w, valet)
		})
	}
}
