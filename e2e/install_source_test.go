package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/harness"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// reloaderSource stands in for /reload, which only the terminal has.
const reloaderSource = `export default (pi) => pi.registerCommand("reload-all", { handler: (_, ctx) => ctx.reload() });`

func TestInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	url := serveGit(t)
	w := newcomerWorld(t, harness.Pi)

	withoutGo := w.Spawn(w.Command("pi", harness.Args("install", url))).Wait()
	expect(t, "exit code without Go", withoutGo.Code, 1)
	expectText(t, "the output without Go", withoutGo.Stdout+withoutGo.Stderr, "pi-valet needs Go")

	addGo(t, w)
	runInside(t, w, "pi", harness.Args("install", url))
	expectBothJobs(t, w)
	expectHealthy(t, w, filepath.Join(w.AgentDir, "git", "127.0.0.1", "me", "pi-valet", "bin", "pi-valet"))
	runInside(t, w, "pi", harness.Args("remove", url))
}

// One story for each host, from the clone to the uninstall, with an upgrade while a turn waits.
func TestInstallFromAClone(t *testing.T) {
	const next = protocol.Version + "-next"
	repository := snapshotRepository(t)
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := newcomerWorld(t, host)
		addGo(t, w)
		clone, valet := filepath.Join(w.Root, "my 克隆"), filepath.Join(w.Home, ".local", "bin", "pi-valet")
		runInside(t, w, "git", harness.Args("clone", repository, clone))
		runMake := func(goal string) string { return runInside(t, w, "make", harness.Args(goal), harness.Dir(clone)) }

		expectText(t, "make install", runMake("install"), "Installed the extension", "Installed the command", "not on your PATH")
		expectHealthy(t, w, valet)
		s := startWaiting(w, harness.Bare(), harness.Extension(w.WriteFile("reloader.ts", reloaderSource)))
		name, oldEngine := s.AwaitName("ogin timeout"), s.Engine()
		expectText(t, "make install again", runMake("install"), "Kept the extension", "Kept the command")

		for _, file := range []string{"internal/protocol/version.go", "extension/protocol.gen.ts"} {
			path := filepath.Join(clone, file)
			w.WriteFile(path, strings.Replace(w.ReadFile(path), `"`+protocol.Version+`"`, `"`+next+`"`, 1))
		}
		expectText(t, "the upgrade", runMake("install"), "Updated the extension", "Updated the command", next)
		expect(t, "the engine after the upgrade", s.Engine(), oldEngine)
		if host == harness.Pi {
			// The new release takes the wait over. In OMP the old one keeps it.
			s.Prompt("/reload-all")
			s.Await("a new engine", func() bool { return s.Engine() != oldEngine })
		}
		expectResume(t, w, s)
		expect(t, "warnings", len(s.Notices("pi-valet is off")), 0)
		file := s.File()
		s.Close()
		expectHealthy(t, w, valet)

		expectText(t, "make uninstall", runMake("uninstall"), "Removed the extension", "Removed the command")
		left, _ := os.ReadDir(filepath.Join(w.AgentDir, "extensions"))
		expect(t, "extensions left", len(left), 0)
		expect(t, "the command", w.ReadFile(valet), "")
		expect(t, "the settings", w.ReadFile(filepath.Join(w.AgentDir, "quota-auto-continue.json")), quickQuota)
		expect(t, "the session's name", file.Name(), name)
	})
}
