//go:build unix

package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// probeLock asks for a shared lock, so that two probes do not take each other for the holder.
func probeLock(path string) (held bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if err = unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return true, nil
	}
	return false, err
}

// holdLock keeps a bare descriptor, which unlike an os.File is not closed when it is collected.
func holdLock(path string) error {
	fd, err := unix.Open(path, unix.O_CREAT|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	return unix.Flock(fd, unix.LOCK_EX)
}

// lockInherited relies on a lock belonging to the open file, which the host still has after we close our descriptor.
func lockInherited(path string) {
	const inherited = 3
	var given, named unix.Stat_t
	if unix.Fstat(inherited, &given) == nil && unix.Stat(path, &named) == nil && given.Dev == named.Dev && given.Ino == named.Ino {
		_ = unix.Flock(inherited, unix.LOCK_EX)
		_ = unix.Close(inherited)
	}
}
