package usertest

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Symlink makes a symbolic link. It skips the test where this user cannot: Windows asks for a privilege, and Wine only pretends.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if _, missing := os.Lstat(link); missing != nil && runtime.GOOS == "windows" {
		t.Skip("needs symbolic links")
	} else if err != nil {
		t.Fatal(err)
	}
}

// HasMode compares a file's permissions. Windows has none, so any will do there.
func HasMode(info fs.FileInfo, mode fs.FileMode) bool {
	return runtime.GOOS == "windows" || info.Mode().Perm() == mode
}

// AddProgram puts the test binary in a folder under a program's name, which its TestMain finds in ProgramName.
func AddProgram(dir, name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if runtime.GOOS != "windows" {
		return os.Symlink(self, filepath.Join(dir, name))
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name+".exe"), binary, 0o700)
}

// ProgramName is the name by which the test binary was started.
func ProgramName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// ReadSlowly keeps a file open for a moment, as another process might. Windows lets nobody replace or remove it meanwhile.
func ReadSlowly(t testing.TB, path string) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(200*time.Millisecond, func() { file.Close() })
	t.Cleanup(func() { file.Close() })
}
