// Package git finds a directory's repository, and what is checked out in it.
package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/program"
)

// Root is the top of the work tree around a directory, or "".
func Root(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// Head names the branch that is checked out, or else the commit. It is empty outside a repository.
// It reads git's files, since it is asked often, and git refuses the repositories of other users.
func Head(dir string) string {
	root := Root(dir)
	if root == "" {
		return ""
	}
	head := strings.TrimPrefix(read(filepath.Join(gitDir(root), "HEAD")), "ref: refs/heads/")
	if head != ".invalid" {
		return head
	}
	// The references are in a reftable, which only git can read.
	named, err := program.Command(context.Background(), "git", "-C", root, "symbolic-ref", "--short", "HEAD").Output()
	if err != nil {
		named, _ = program.Command(context.Background(), "git", "-C", root, "rev-parse", "HEAD").Output()
	}
	return strings.TrimSpace(string(named))
}

// gitDir is where git keeps its files for the work tree at root.
func gitDir(root string) string {
	dir := filepath.Join(root, ".git")
	if link, isLinked := strings.CutPrefix(read(dir), "gitdir: "); isLinked {
		return resolved(root, link)
	}
	return dir
}

func resolved(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}
