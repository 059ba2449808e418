//go:build !windows

package disk

import "golang.org/x/sys/unix"

// CheckAppend says why a file could not be added to, if that is so.
func CheckAppend(path string) error {
	if err := unix.Access(path, unix.W_OK); err != nil {
		return err
	}
	// Some file systems give no figures.
	if fs := (unix.Statfs_t{}); unix.Statfs(path, &fs) == nil && fs.Blocks > 0 && float64(fs.Bavail)*float64(fs.Bsize) < leastRoom {
		return errFull
	}
	return nil
}
