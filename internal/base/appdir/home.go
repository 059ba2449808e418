package appdir

import (
	"os"
	"path/filepath"
	"regexp"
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

// ShortenHome writes ~ for the home directory, in a path or in the paths of a message.
func ShortenHome(s string) string {
	home, _ := os.UserHomeDir()
	// A home whose name is not UTF-8 makes no pattern.
	inHome, err := regexp.Compile("(^|[ `])" + regexp.QuoteMeta(filepath.Clean(home)) + `([/\\]|$)`)
	if home == "" || err != nil {
		return s
	}
	return inHome.ReplaceAllString(s, "$1~$2")
}
