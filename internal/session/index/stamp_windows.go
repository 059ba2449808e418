package index

import (
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

func stampOf(path string) (stamp, error) {
	file, err := files.Open(path)
	if err != nil {
		return stamp{}, err
	}
	defer file.Close()
	handle := windows.Handle(file.Fd())
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &info); err != nil {
		return stamp{}, err
	}
	if info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		return stamp{}, errNotRegular
	}
	var basic struct { // FILE_BASIC_INFO
		_                                   [0]int64
		created, accessed, written, changed windows.Filetime
		attributes                          uint64
	}
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	return stamp{
		Size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Modified: basic.written.Nanoseconds(),
		Changed:  basic.changed.Nanoseconds(),
		Inode:    uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
	}, err
}
