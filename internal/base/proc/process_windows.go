package proc

import (
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

// readSystem needs no boot id here: a process's creation time is absolute.
func readSystem() system {
	name, _ := os.Hostname()
	return system{machine: name}
}

func inspect(pid int) (facts, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return facts{}, errGone
	} else if err != nil {
		return facts{}, err
	}
	defer func() { _ = windows.CloseHandle(process) }()

	// An ended process can still be opened while anyone holds a handle to it.
	if event, err := windows.WaitForSingleObject(process, 0); err == nil && event == windows.WAIT_OBJECT_0 {
		return facts{}, errGone
	}
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(process, &created, &exited, &kernel, &user); err != nil {
		return facts{}, err
	}
	var basic windows.PROCESS_BASIC_INFORMATION
	// If this fails, the parent stays unknown.
	_ = windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	return facts{started: strconv.FormatInt(created.Nanoseconds(), 10), parent: int(basic.InheritedFromUniqueProcessId)}, nil
}
