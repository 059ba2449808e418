// Package usertest keeps tests apart from the user who runs them: from their home, their privileges and their system.
package usertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// HomeVariables are the variables that make a folder the home directory, on every system.
// With "", they leave the user without one.
func HomeVariables(home string) map[string]string {
	variables := map[string]string{"HOME": home, "USERPROFILE": home, "LOCALAPPDATA": "", "APPDATA": ""}
	if home != "" {
		variables["LOCALAPPDATA"], variables["APPDATA"] = filepath.Join(home, "AppData", "Local"), filepath.Join(home, "AppData", "Roaming")
	}
	return variables
}

// SetHome makes a folder the test's home directory, and hides the variables that lead out of it.
func SetHome(t testing.TB, home string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PI_") || strings.HasPrefix(name, "OMP_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	for name, value := range HomeVariables(home) {
		t.Setenv(name, value)
	}
}

// NewHome gives the test an empty home directory.
func NewHome(t testing.TB) string {
	t.Helper()
	// Not t.TempDir, which would fail on Windows: a process keeps its lock file open until it exits.
	home, err := os.MkdirTemp("", "home-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	SetHome(t, home)
	return home
}

// SetCache moves the user's cache directory, except on macOS, where it is always in the home directory.
func SetCache(t testing.TB, dir string) {
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("LOCALAPPDATA", dir)
}
