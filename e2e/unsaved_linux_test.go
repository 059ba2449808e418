package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestATurnThatCannotBeSavedDoesNotStart(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		// No mode stops root.
		user := asUser(t, 1000)
		w.Provider.ExhaustFor(time.Hour)
		w.Spawn(inShell(w, user+shellWords(w.HostCommand(harness.Args("-p", task))))).Wait()
		w.Provider.Recover()
		file := w.SessionFiles()[0]
		orFail(t, os.Chmod(file.Path, 0o400))

		expectResult(t, w.Spawn(inShell(w, user+"pi-valet resume --all")).Wait(), 1, "Finished 0 of 1", "permission denied")
		expectResult(t, w.Spawn(inShell(w, user+"pi-valet resume --anyway "+idOf(file))).Wait(), 1, "permission denied")
		expect(t, "answered turns", len(turns(w, 200)), 0)
		orFail(t, os.Chmod(file.Path, 0o600))
		expectResult(t, w.Spawn(inShell(w, user+"pi-valet resume --all")).Wait(), 0)
	})
}

func TestATurnStopsWhenItsFileIsDeletedOrReplaced(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		for name, command := range map[string]string{"deleted": "rm '%s'", "replaced": "cp stopped.jsonl new && mv new '%s'"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				file := stopInPrintMode(w)
				w.WriteFile("stopped.jsonl", w.ReadFile(file.Path))
				w.Provider.Queue(fake.Bash("sleep 1; "+fmt.Sprintf(command, file.Path)), fake.Bash(countedTool).After(time.Second))
				expectResult(t, w.Valet("resume", file.Path), 1, "deleted or replaced")
				expect(t, "the next tool's work", w.ReadFile("ran.txt"), "")

				w.WriteFile(file.Path, w.ReadFile("stopped.jsonl"))
				expectResult(t, w.Valet("resume", file.Path), 1, "has been run")
			})
		}
	})
}

// onSmallDisk runs a script while a session's folder is on a disk of its own, which the shell function "fill" fills.
func onSmallDisk(t *testing.T, w *harness.World, file harness.SessionFile, script string) *harness.Process {
	t.Helper()
	const unshare = "unshare --user --map-root-user --mount "
	if output, err := exec.Command("sh", "-c", unshare+"mount -t tmpfs tmpfs "+w.Temp).CombinedOutput(); err != nil {
		t.Skipf("this machine does not let us mount a disk: %v: %s", err, output)
	}
	w.WriteFile("stopped.jsonl", w.ReadFile(file.Path))
	w.WriteFile("run.sh", fmt.Sprintf(`set -a; dir='%s'
		fill() { cat /dev/zero > "$dir/filler" 2>/dev/null; true; }
		mount -t tmpfs -o size=1m tmpfs "$dir" && cp stopped.jsonl '%s'
		%s`, filepath.Dir(file.Path), file.Path, script))
	return w.Spawn(inShell(w, unshare+"bash run.sh"))
}

func TestAFullDiskHoldsATurn(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		result := onSmallDisk(t, w, stopInPrintMode(w), "fill; pi-valet status; pi-valet resume --all").Wait()
		expectResult(t, result, 1, "disk is full")
		expectText(t, "status", result.Stdout, "Needs you", "disk is full")
		expect(t, "answered turns", len(turns(w, 200)), 0)
	})
}

func TestATurnStopsWhenSavingFailsAndIsNotRunAgain(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		// A full disk still takes what fits into the file's last block.
		long := strings.Repeat(" ", 8000)
		for _, when := range []string{"at once", "later", "at its end"} {
			t.Run(when, func(t *testing.T) {
				t.Parallel()
				w, filled := quickWorld(t, host, harness.Claude), fake.NewGate()
				file := stopInPrintMode(w)
				replies := map[string][]fake.Reply{
					"at once":    {fake.Bash("true" + long).HeldBy(filled), fake.Bash(countedTool)},
					"later":      {fake.Bash("true"), fake.Bash("true" + long).HeldBy(filled), fake.Bash(countedTool)},
					"at its end": {fake.Text("Done." + long + "Really.").HeldBy(filled)},
				}[when]
				w.Provider.Queue(replies...)
				script := onSmallDisk(t, w, file, `(until [ -e now ]; do sleep 0.1; done; fill; echo yes > full) &
					pi-valet resume --all; echo "first: $?"
					rm "$dir/filler"; pi-valet status; pi-valet resume `+idOf(file)+`; echo "second: $?"`)
				sent := max(1, len(replies)-1)
				script.Await("the request", func() bool { return len(w.Provider.Requests(fake.Turn)) == len(turns(w, 429))+sent })
				w.WriteFile("now", "")
				script.Await("the disk to be full", func() bool { return w.ReadFile("full") != "" })
				filled.Open()

				result := script.Wait()
				expectText(t, "the output", result.Stdout, "first: 1", "second: 1", "Needs you", "could not be saved")
				expectText(t, "the errors", strings.ToLower(result.Stderr), "could not be saved", "no space left")
				expect(t, "the next tool's work", w.ReadFile("ran.txt"), "")
			})
		}
	})
}
