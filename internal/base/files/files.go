// Package files reads, replaces and removes the files that pi-valet's processes share.
// Windows refuses to replace or remove a file while a reader has it open, so there each call is repeated for a moment.
package files

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/natefinch/atomic"
)

const patience = time.Second

// Read returns a file's content.
func Read(path string) (data []byte, err error) {
	err = patiently(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Text returns the content of another program's settings file, or "" for anything but a regular file that can be read.
// Password managers make such a file a pipe, which would block.
func Text(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff")
}

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Replace writes a file so that a reader sees all of the old content or all of the new.
func Replace(path string, data []byte) error {
	return patiently(func() error { return atomic.WriteFile(path, bytes.NewReader(data)) })
}

// Rename moves a file into the place of another.
func Rename(from, to string) error { return patiently(func() error { return os.Rename(from, to) }) }

// Remove deletes a file, if there is one.
func Remove(path string) error {
	if err := patiently(func() error { return os.Remove(path) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Erase removes a file whose content must not stay. If a reader keeps the file there, it is emptied.
func Erase(path string) error {
	_ = Remove(path)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Truncate(path, 0)
}

func patiently(try func() error) error {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := try(); err == nil || runtime.GOOS != "windows" || errors.Is(err, fs.ErrNotExist) || time.Since(start) > patience {
			return err
		}
	}
}
