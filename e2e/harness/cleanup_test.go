package harness_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// complaints collects a world's errors in place of failing the test.
type complaints struct {
	*testing.T
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format+"\n", args...) }

func TestCleanupFindsLeaksAndLeftovers(t *testing.T) {
	t.Parallel()
	var got complaints
	t.Run("careless", func(t *testing.T) {
		got.T = t
		w := harness.NewWorld(&got, harness.Pi, harness.Codex)
		w.WriteFile("notes.txt", fake.ClaudeToken)
		w.WriteFile(w.Home+"/.cache/pi-valet/usage.json", fake.Email)
		w.WriteFile(w.Root+"/race.7", "WARNING: DATA RACE")
		shell := w.Spawn(w.Command("/bin/sh", harness.Args("-c", `sh -c 'echo "$0"; exec sleep 600' "$0" & wait`, fake.CodexToken(fake.AccountID))))
		shell.Await("the token", func() bool { return shell.Stdout() != "" })
		w.Patience = time.Second
	})
	for _, want := range []string{"/project/notes.txt", "e-mail address is in /home/.cache", "the output of process", "left behind: sleep 600", "DATA RACE"} {
		if !strings.Contains(got.text, want) {
			t.Errorf("no complaint about %q in:\n%s", want, got.text)
		}
	}
}
