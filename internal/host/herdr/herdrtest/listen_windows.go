package herdrtest

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/windows"
)

// pipeListener always has one instance of its pipe free for the next client.
type pipeListener struct {
	name              *uint16
	free              windows.Handle
	connected, closed windows.Handle // events
}

func listen(socket string) (l *pipeListener, err error) {
	l = &pipeListener{name: windows.StringToUTF16Ptr(`\\.\pipe\` + socket)}
	if l.connected, err = windows.CreateEvent(nil, 1, 0, nil); err != nil {
		return nil, err
	}
	if l.closed, err = windows.CreateEvent(nil, 1, 0, nil); err != nil {
		return nil, err
	}
	return l, l.addInstance()
}

func (l *pipeListener) addInstance() (err error) {
	const buffer = 64 << 10
	l.free, err = windows.CreateNamedPipe(l.name, windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_OVERLAPPED, 0, windows.PIPE_UNLIMITED_INSTANCES, buffer, buffer, 0, nil)
	return err
}

func (l *pipeListener) Accept() (connection, error) {
	pipe, pending := l.free, &windows.Overlapped{HEvent: l.connected}
	// Any other result means that a client has come already.
	if err := windows.ConnectNamedPipe(pipe, pending); errors.Is(err, windows.ERROR_IO_PENDING) {
		if event, _ := windows.WaitForMultipleObjects([]windows.Handle{l.connected, l.closed}, false, windows.INFINITE); event != windows.WAIT_OBJECT_0 {
			_ = windows.CancelIoEx(pipe, pending)
			_ = windows.GetOverlappedResult(pipe, pending, new(uint32), true)
			return nil, errors.Join(net.ErrClosed, windows.CloseHandle(pipe))
		}
	}
	return os.NewFile(uintptr(pipe), "herdr"), l.addInstance()
}

func (l *pipeListener) Close() error { return windows.SetEvent(l.closed) }
