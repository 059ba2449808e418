package appdir

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a path's leading ~ with the home directory. Shells leave it in --flag=~/x, and on Windows everywhere.
func ExpandHome(path string) (string, error) {
	if first, _, _ := strings.Cut(filepath.ToSlash(path), "/"); first != "~" {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return filepath.Join(home, path[1:]), nil
}
