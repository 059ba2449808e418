//go:build !windows

package files

import "os"

// Open opens a file for a reader that takes its time. Others can remove or rename the file meanwhile.
func Open(path string) (*os.File, error) { return os.Open(path) }
