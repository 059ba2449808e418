package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func TestASessionIsFoundRenamedAndOpenedElsewhere(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		gone := filepath.Dir(w.WriteFile(filepath.Join(w.Home, "worktree", "README"), ""))
		w.Provider.Queue(fake.Write("relay_guard.h", "// guard"))
		w.Provider.Queue(fake.Bash("cat no-such-ledger"))
		w.Print(task, harness.Bare(), harness.Dir(gone))
		file := w.SessionFiles()[0]
		id := file.Entries("session")[0].Get("id").Str
		if err := os.Chtimes(file.Path, lastWeek, lastWeek); err != nil {
			t.Fatal(err)
		}

		expectText(t, "a path's match", w.Valet("search", "relay_gurad").Stdout, id, "tool: relay_guard.h")
		expectText(t, "an error's match", w.Valet("search", "such", "file", "directory").Stdout, id, "error: ")
		expectText(t, "the Markdown", w.Valet("show", id).Stdout, "## You\n\n"+task, "- bash `cat no-such-ledger`", fake.DefaultText)

		// The host takes the name as the user's, so even a refresh leaves it.
		expectResult(t, w.Valet("rename", id, "My own name"), 0, "Renamed")
		s := w.Start(harness.Open(file), harness.Dir(gone))
		s.Ask("And the logout")
		s.Prompt("/session-name-refresh")
		s.AwaitNotice("The name is locked")
		expect(t, "the name", s.Name(), "My own name")
		expect(t, "title requests", len(w.Provider.Requests(fake.Title)), 0)
		s.Close()

		if err := os.RemoveAll(gone); err != nil {
			t.Fatal(err)
		}
		term := w.SpawnTerminal(w.Command("pi-valet", harness.Args("open", id)), 200, 40)
		if host.IsOMP() {
			term.AwaitScreen("Move (re-root) it")
		} else {
			term.AwaitScreen("Continue in ")
		}
		term.Press(harness.Enter)
		term.AwaitScreen("And the logout")
		term.Close()
	})
}
