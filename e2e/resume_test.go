package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// stopInPrintMode leaves a closed session whose turn hit a limit that has since been lifted.
func stopInPrintMode(w *harness.World, options ...harness.Option) harness.SessionFile {
	w.Provider.ExhaustFor(time.Hour)
	w.Print(task, options...)
	w.Provider.Recover()
	files := w.SessionFiles()
	return files[len(files)-1]
}

func spawnValet(w *harness.World, args ...string) *harness.Process {
	return w.Spawn(w.Command("pi-valet", harness.Args(args...)))
}

func awaitStderr(p *harness.Process, text string) {
	p.Await(text, func() bool { return strings.Contains(p.Stderr(), text) })
}

func expectResult(t *testing.T, result harness.Result, code int, stderr ...string) {
	t.Helper()
	if result.Code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", result.Code, code, result.Stdout, result.Stderr)
	}
	expectText(t, "standard error", result.Stderr, stderr...)
}

func toolsOf(request fake.Request) []string {
	var names []string
	for _, name := range gjson.Get(request.Body, "tools.#.name").Array() {
		names = append(names, name.Str)
	}
	slices.Sort(names)
	return names
}

func TestResumeFinishesAPrintedTaskAcrossTwoLimits(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		const reply = "Done:\n\n\tif ok {\n\t    return\n\t}"
		w.Provider.Queue(fake.Bash("echo one >> ran.txt; exit 1"), fake.Exhaust(10*time.Second),
			fake.Bash("echo two >> ran.txt"), fake.Exhaust(10*time.Second), fake.Text("\x1b[31m"+reply))
		expect(t, "the host failed", w.Print(task).Code != 0, true)

		result := w.Valet("resume", "--last")
		expectResult(t, result, 0, "Tools will run unattended", "Resuming the stopped turn")
		expect(t, "the output", result.Stdout, reply+"\n")
		expect(t, "the tools' work", w.ReadFile("ran.txt"), "one\ntwo\n")
		expect(t, "sessions", len(w.SessionFiles()), 1)
		expectCleanResume(t, w, w.SessionFiles()[0])
		awaitWaitEnded(w, w.SessionFiles()[0], "succeeded")
		expect(t, "the tools of the last request", strings.Join(toolsOf(turns(w, 200)[2]), " "), strings.Join(toolsOf(turns(w, 200)[0]), " "))
		left, _ := filepath.Glob(filepath.Join(w.Temp, "pi-valet-*"))
		expect(t, "temporary folders left", len(left), 0)

		expectResult(t, w.Valet("resume", "--last"), 1, "did not stop on a quota")
	})
}

func TestResumeNeedsNoInstalledExtension(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.CodexWebSocket)
		file := stopInPrintMode(w, harness.Bare())

		refusal := w.Valet("resume", "--last")
		expectResult(t, refusal, 1, "no record of the tools")
		_, suggested, _ := strings.Cut(refusal.Stderr, "For example: ")
		expectResult(t, w.Valet(append([]string{"resume", "--last"}, strings.Fields(suggested)...)...), 0)
		expectCleanResume(t, w, file)
	})
}

func TestResumeOnAnotherModelAndAFailure(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	file := stopInPrintMode(w)
	w.Provider.Queue(fake.HTTP(400, `{"error":{"message":"No such parameter"}}`))

	result := w.Valet("resume", file.Path, "--", "--model", harness.Pi.Model(harness.Codex))
	expectResult(t, result, 1, "the turn failed", "No such parameter")
	expect(t, "the output", result.Stdout, "")
	expect(t, "the provider", turns(w, 400)[0].Host, fake.CodexHost)
}

func TestResumeWaitsWithTheSessionClosed(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Codex)
	s := startWaiting(w)
	file := s.File()
	expectResult(t, w.Valet("resume", file.Path), 1, "open in another process")
	s.Close()
	expectText(t, "status", w.Valet("status").Stdout, "Needs you", "Closed; it can resume at ", "pi-valet resume ", "100%")
	stored := w.ReadFile(file.Path)

	waiting := spawnValet(w, "resume", file.Path)
	awaitStderr(waiting, limitNotice)
	waiting.Await("the host to be closed", func() bool { return len(waiting.Children()) == 0 })
	status := gjson.Parse(w.Valet("status", "--json").Stdout)
	expect(t, "status", status.Get(`[waiting.#,waiting.0.watched,waiting.0.open,accounts.0.windows.0.exhausted]`).Raw, "[1,true,false,true]")
	expect(t, "the resume time", status.Get("waiting.0.resumeAt").Time().Unix(), status.Get("waiting.0.resetAt").Time().Unix()+1)
	waiting.Signal(os.Interrupt)
	expectResult(t, waiting.Wait(), 130)
	expect(t, "the session", w.ReadFile(file.Path), stored)

	waiting = spawnValet(w, "resume", file.Path)
	awaitStderr(waiting, limitNotice)
	s = w.Start(harness.Open(file))
	s.AwaitStatus("resumes")
	s.Prompt("/quota-resume cancel")
	expectResult(t, waiting.Wait(), 1, "ended in the session meanwhile: cancelled")
	expect(t, "answered turns", len(turns(w, 200)), 0)
}
