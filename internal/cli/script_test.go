package cli

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pi-valet": func() { os.Exit(Main()) }})
}

// TestScripts runs testdata/script. A script's work directory is its home directory.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("TZ", "UTC")
			env.Setenv("NOW", time.Now().Format(time.RFC3339))
			valet, err := exec.LookPath("pi-valet")
			env.Setenv("VALET", valet)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"expand": expand, "mtime": mtime, "exits": exits},
	})
}

// expand FILE... replaces the variables in files, such as $WORK.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
	}
}

// mtime TIME FILE... sets the modification time of files.
func mtime(ts *testscript.TestScript, _ bool, args []string) {
	at, err := time.Parse(time.RFC3339, args[0])
	ts.Check(err)
	for _, file := range args[1:] {
		ts.Check(os.Chtimes(ts.MkAbs(file), at, at))
	}
}

// exits CODE PROGRAM ARG... runs a program that must fail with that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
