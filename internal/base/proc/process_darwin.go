package proc

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB in <sys/proc.h>.
const zombie = 5

func readSystem() system {
	boot, _ := unix.Sysctl("kern.bootsessionuuid")
	return system{machine: hardwareID(), boot: boot}
}

// hardwareID stands in for the host name, which on a Mac changes with the network.
func hardwareID() string {
	var id [16]byte
	wait := unix.NsecToTimespec(int64(time.Second))
	//nolint:staticcheck // x/sys has no wrapper for gethostuuid.
	_, _, _ = unix.Syscall(unix.SYS_GETHOSTUUID, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&wait)), 0)
	return fmt.Sprintf("%x", id)
}

func inspect(pid int) (facts, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			return facts{}, errGone
		}
		return facts{}, err
	}
	if info.Proc.P_stat == zombie {
		return facts{}, errGone
	}
	started := fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec)
	return facts{started: started, parent: int(info.Eproc.Ppid)}, nil
}
