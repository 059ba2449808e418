package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// On Windows a process locks its file by having it open without sharing.

func probeLock(path string) (held bool, err error) {
	file, err := os.Open(path)
	if err == nil {
		return false, file.Close()
	}
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return true, nil
	}
	return false, err
}

func holdLock(path string) error {
	name, err := windows.UTF16PtrFromString(path)
	if err == nil {
		_, err = windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
	}
	return err
}

// lockInherited has nothing to do: the host has opened its file in that way itself.
func lockInherited(string) {}
