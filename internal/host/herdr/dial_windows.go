package herdr

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

func dial(socket string, deadline time.Time) (connection, error) {
	for {
		// Only an overlapped handle honours deadlines.
		pipe, err := os.OpenFile(`\\.\pipe\`+socket, os.O_RDWR|windows.O_FILE_FLAG_OVERLAPPED, 0)
		if err == nil {
			return pipe, nil
		}
		// A pipe is busy for a moment between one client and the next.
		if !errors.Is(err, windows.ERROR_PIPE_BUSY) || time.Now().After(deadline) {
			return nil, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
