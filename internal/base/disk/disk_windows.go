package disk

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// CheckAppend says why a file could not be added to, if that is so.
func CheckAppend(path string) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.Mode().Perm()&0o200 == 0 {
		return os.ErrPermission
	}
	var free uint64
	if dir, err := windows.UTF16PtrFromString(filepath.Dir(path)); err == nil && windows.GetDiskFreeSpaceEx(dir, &free, nil, nil) == nil && free < leastRoom {
		return errFull
	}
	return nil
}
