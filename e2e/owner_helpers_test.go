package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// countedTool leaves a line in ran.txt each time that it runs.
const countedTool = "echo ran >> ran.txt; echo the work is done"

func idOf(file harness.SessionFile) string { return file.Entries("session")[0].Get("id").Str }

func statusJSON(w *harness.World) gjson.Result {
	return gjson.Parse(w.Valet("status", "--json").Stdout)
}

// listed returns what `pi-valet ls` says of a session.
func listed(w *harness.World, file harness.SessionFile) gjson.Result {
	return gjson.Get(w.Valet("ls", "--all", "--json").Stdout, fmt.Sprintf("#(id==%q)", idOf(file)))
}

// statusPart returns the lines under one heading of `pi-valet status`.
func statusPart(w *harness.World, heading string) string {
	_, rest, _ := strings.Cut(w.Valet("status").Stdout, heading+"\n")
	part, _, _ := strings.Cut(rest, "\n\n")
	return part
}

// awaitNoPromiseInFooter allows for the footer being sent just after the notice that explains it.
func awaitNoPromiseInFooter(s *harness.Session) {
	s.Await("the footer to stop promising a resume", func() bool { return !strings.Contains(s.Footer(), "resumes") })
}

func inShell(w *harness.World, script string, options ...harness.Option) *exec.Cmd {
	return w.Command("/bin/bash", append(options, harness.Args("-c", script))...)
}

func shellWords(cmd *exec.Cmd) string {
	var words []string
	for _, word := range cmd.Args {
		words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}

// printedCommand returns the `pi-valet resume` command that a notice holds between backticks.
func printedCommand(t *testing.T, notice string) string {
	t.Helper()
	match := regexp.MustCompile("`([^`]*pi-valet resume [^`]+)`").FindStringSubmatch(notice)
	if match == nil {
		t.Fatalf("no command is printed in:\n%s", notice)
	}
	return match[1]
}

// beforeEachStart has the world's host run some lines of shell first. In them, "$host" is the real one.
func beforeEachStart(t *testing.T, w *harness.World, script string) {
	t.Helper()
	path := filepath.Join(w.Bin, w.Host.Command())
	orFail(t, os.Rename(path, path+".real"))
	// A fork that inherited the open file would make exec fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	orFail(t, os.WriteFile(path, []byte("#!/bin/sh\nhost=\"$0.real\"\n"+script+"\nexec \"$host\" \"$@\"\n"), 0o700))
}

// expectWorkShows opens the session anew, and checks that the model is sent the counted tool's one result.
func expectWorkShows(t *testing.T, w *harness.World, file harness.SessionFile) {
	t.Helper()
	s := w.Start(harness.Open(file))
	expectText(t, "the status on reopening", quotaStatus(s), "No turn is waiting")
	s.Ask("What did you do?")
	answered := turns(w, 200)
	results := strings.Join(answered[len(answered)-1].Texts(fake.ToolResult), "\n")
	expect(t, "tool results on the branch", strings.Count(results, "the work is done"), 1)
	expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
	s.Close()
}

// withAndWithoutValet plays a story in which a second host has the extension, and one in which it has not.
func withAndWithoutValet(t *testing.T, story func(*testing.T, []harness.Option)) {
	t.Parallel()
	for name, options := range map[string][]harness.Option{"with the extension": nil, "bare": {harness.Bare()}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, options)
		})
	}
}
