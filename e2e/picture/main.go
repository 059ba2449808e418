// Picture prints the README's picture: real Pi, against the fake provider, waiting for a quota.
//
//	go run ./e2e/picture > docs/waiting.svg
package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func main() {
	var run harness.Program
	defer run.Close()
	w := harness.NewWorld(&run, harness.Pi, harness.Codex)
	w.NamingConfig(`{"model": "local"}`)
	w.Project = filepath.Dir(w.WriteFile(filepath.Join(w.Home, "shop", "auth.go"), ""))
	w.Provider.SeparateQuotaAt(fake.ClaudeHost)
	w.Provider.ExhaustFor(72 * time.Minute)

	term := w.SpawnTerminal(w.HostCommand(harness.Env("COLORTERM=truecolor")), 100, 37)
	term.AwaitPi()
	term.Submit("Hi! Could you fix the login timeout in auth.go? Thanks")
	term.AwaitScreen("Usage limit reached")
	term.Type("Then add a test for it")
	term.Press("\x1b[13;3u") // Alt+Enter
	term.AwaitScreen("1 queued")
	term.Submit("/valet")
	term.AwaitScreen("100%")
	fmt.Print(term.SVG())
	term.Close()
}
