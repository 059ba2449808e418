package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pi-valet": func() {
		// TZ would not do: Go ignores it on Windows.
		time.Local = time.UTC
		os.Exit(Main())
	}})
}

// TestScripts runs testdata/script. A script's work directory is its home directory.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for name, value := range usertest.HomeVariables(env.WorkDir) {
				env.Setenv(name, value)
			}
			cache := cmp.Or(map[string]string{"darwin": "Library/Caches", "windows": "AppData/Local"}[runtime.GOOS], ".cache")
			env.Setenv("CACHE", filepath.Join(env.WorkDir, cache, "pi-valet"))
			env.Setenv("NOW", time.Now().Format(time.RFC3339))
			valet, err := exec.LookPath("pi-valet")
			env.Setenv("VALET", valet)
			env.Setenv("VALET_DIR", filepath.Dir(valet))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"expand": expand, "mtime": mtime, "exits": exits, "printed": printed},
	})
}

// expand FILE... replaces the variables in files, such as $WORK.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(expanded(ts, file)), 0o600))
	}
}

// expanded writes paths with slashes, which JSON takes as they are.
func expanded(ts *testscript.TestScript, file string) string {
	return os.Expand(ts.ReadFile(file), func(name string) string { return filepath.ToSlash(ts.Getenv(name)) })
}

// printed FILE compares the last output with an expanded file, whichever way its paths are written.
func printed(ts *testscript.TestScript, _ bool, args []string) {
	if got, want := strings.ReplaceAll(ts.ReadFile("stdout"), `\\`, "/"), expanded(ts, args[0]); got != want {
		ts.Fatalf("got\n%s\nwant\n%s", got, want)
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
