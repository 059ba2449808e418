package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const newContainer = "unshare --user --map-root-user --uts --pid --fork --mount-proc --kill-child"

// allowContainers returns an option that makes a host PID 1 of a container with its own host name, and the same home.
func allowContainers(t *testing.T, w *harness.World) (inContainer func(name string) harness.Option) {
	t.Helper()
	if output, err := exec.Command("sh", "-c", newContainer+" hostname box").CombinedOutput(); err != nil {
		t.Skipf("this machine does not let us make a container: %v: %s", err, output)
	}
	beforeEachStart(t, w, `[ -z "$CONTAINER" ] || exec `+newContainer+` sh -c 'hostname "$CONTAINER" && exec "$0" "$@"' "$host" "$@"`)
	return func(name string) harness.Option { return harness.Env("CONTAINER=" + name) }
}

func TestAWaitOutlivesItsContainer(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	inContainer := allowContainers(t, w)
	first := startWaiting(w, inContainer("first"))
	file := first.File()
	expect(t, "the wait, seen from outside", statusJSON(w).Get("waiting.0.[open,watched]").Raw, "[true,true]")
	first.Close()
	expect(t, "the wait after quitting", statusJSON(w).Get("waiting.0.[open,watched]").Raw, "[false,false]")

	second := w.Start(inContainer("second"), harness.Open(file))
	second.AwaitStatus("resumes")
	second.Kill()
	w.Await("the session to be closed", func() bool { return statusJSON(w).Get("waiting.0.[open,watched]").Raw == "[false,false]" })

	w.Provider.Recover()
	third := w.Start(inContainer("third"), harness.Open(file))
	third.AwaitStatus("resumes")
	third.Prompt("/quota-resume check")
	third.AwaitReply(fake.DefaultText)
	third.Close()
	expectCleanResume(t, w, file)
}

func TestAHostTakesInputAfterResumesContainerWasKilled(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	allowContainers(t, w)
	file := stopInPrintMode(w)
	w.Provider.Queue(fake.Bash(countedTool), fake.Text("Half a thought").StalledBy(fake.NewGate()))
	running := w.Spawn(inShell(w, "exec "+newContainer+` sh -c 'hostname gone && exec pi-valet resume "$0"' `+idOf(file)))
	running.Await("the second step", func() bool { return len(turns(w, 200)) == 2 })
	expect(t, "open while it runs", listed(w, file).Get("open").Bool(), true)
	running.Kill()
	w.Await("the session to be closed", func() bool { return !listed(w, file).Get("open").Bool() })

	expectText(t, "what needs the user", statusPart(w, "Needs you"), "cut off")
	expectWorkShows(t, w, file)
}

func TestTwoContainersWithEqualProcessIDsKeepTheirLeases(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	inContainer := allowContainers(t, w)
	a := startWaiting(w, inContainer("box"))
	file := a.File()
	b := w.Start(inContainer("box"), harness.Open(file))
	b.AwaitNotice("already open in another process")
	b.Call("new_session", nil)
	b.Prompt("Count the pears")
	b.AwaitNotice(limitNotice)
	expect(t, "the waits", statusJSON(w).Get("[waiting.#.open,waiting.#.watched]").Raw, "[[true,true],[true,true]]")

	b.Close()
	expect(t, "the waits after one has quit", statusJSON(w).Get("[waiting.#.open,waiting.#.watched]").Raw, "[[true,false],[true,false]]")
	recoverEarly(w, a)
	a.AwaitReply(fake.DefaultText)
	a.Close()
}

func TestResumeRefusesAReadOnlyLeaseFolderAtOnce(t *testing.T) {
	t.Parallel()
	// No mode stops root, unless it has given up its privileges.
	unprivileged := ""
	if os.Geteuid() == 0 {
		unprivileged = asUser(t, 1000)
	}
	w := quickWorld(t, harness.Pi, harness.Claude)
	file := stopInPrintMode(w)
	leases := filepath.Join(w.Home, ".local/state/pi-valet/leases")
	orFail(t, os.Chmod(leases, 0o500))
	defer os.Chmod(leases, 0o700) //nolint:errcheck // It only lets the world be removed.
	beforeEachStart(t, w, "echo started > started")

	for _, flags := range []string{"", " --background"} {
		expectResult(t, w.Spawn(inShell(w, unprivileged+"pi-valet resume "+idOf(file)+flags)).Wait(), 1, leases, "make that folder writable")
	}
	status := w.Spawn(inShell(w, unprivileged+"pi-valet status")).Wait().Stdout
	expect(t, "status recommends resume", strings.Contains(status, "pi-valet resume "), false)
	expectText(t, "status", status, "make that folder writable")
	expect(t, "hosts started", w.ReadFile("started"), "")
}
