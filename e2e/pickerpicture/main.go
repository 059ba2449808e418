// Pickerpicture prints the README's picture of the picker, on sessions that real Pi wrote against the fake provider.
//
//	go run ./e2e/pickerpicture > docs/picker.svg
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

type story struct {
	project, name, request string
	age                    time.Duration
	replies                []fake.Reply
}

func main() {
	const day = 24 * time.Hour
	var run harness.Program
	defer run.Close()
	w := harness.NewWorld(&run, harness.Pi, harness.Claude)

	tell := func(s story, args ...string) string {
		before := w.SessionFiles()
		w.Project = filepath.Dir(w.WriteFile(filepath.Join(w.Home, s.project, "README"), ""))
		for _, reply := range s.replies {
			w.Provider.Queue(reply)
		}
		if s.name != "" {
			args = append(args, "--name", time.Now().Add(-s.age).Format("0102")+"｜"+s.name)
		}
		w.Print(s.request, harness.Bare(), harness.Args(args...))
		isOld := func(f harness.SessionFile) bool { return slices.Contains(before, f) }
		path := slices.DeleteFunc(w.SessionFiles(), isOld)[0].Path
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-s.age)); err != nil {
			run.Fatalf("%v", err)
		}
		return path
	}
	says := func(text string) []fake.Reply { return []fake.Reply{fake.Text(text)} }
	parent := tell(story{"shop", "Fix｜Login times out", "After a deploy the login page hangs, and then times out", 2 * day, []fake.Reply{
		fake.Bash("grep -rn Timeout ."),
		fake.Text("The session store waits 30 s for a cache node that the deploy has removed."),
	}})
	tell(story{"shop", "", "Try a short timeout with one retry", day, []fake.Reply{
		fake.Write("auth/store.go", "package auth\n"),
		fake.Write("auth/store_test.go", "package auth\n"),
		fake.Text("The store now gives up after 500 ms and retries once on another node. A test covers the timeout."),
	}}, "--fork", parent)
	pinned := tell(story{"shop", "Feature｜Passkey login", "Add passkeys to the login page", 9 * day, says("Passkeys work beside passwords.")})
	tell(story{"relay", "Fix｜Webhook timeouts", "Slow endpoints block the queue", 5 * day, says("Each delivery has a timeout of 10 s.")})
	tell(story{"wiki", "Docs｜Single sign-on", "Describe how to log in", 20 * day, says("The page covers login and its idle timeout.")})
	tell(story{"wiki", "Chore｜Upgrade the theme", "Upgrade the theme", 30 * day, says("Done.")})
	w.Valet("pin", pinned)

	term := w.SpawnTerminal(w.Command("pi-valet"), 140, 19)
	term.AwaitScreen("6/6")
	term.Type("login timeuot")
	term.AwaitScreen(`Took "timeuot"`)
	if !strings.Contains(term.Screen(), "❯    ↳") {
		term.Press("\x1b[B")
	}
	term.AwaitScreen("Changed 2 files")
	// The emulator's cyan and magenta are too dark for the picture's background.
	fmt.Print(strings.NewReplacer("#008080", "#5fd7d7", "#800080", "#f08fe0").Replace(term.SVG()))
	term.Close()
}
