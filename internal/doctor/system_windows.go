package doctor

import "os"

const stateDir = `AppData\Local\State`

// writable assumes so: on Windows only writing would tell.
func writable(string) error { return nil }

// reach connects to a Herdr pipe, and sends nothing.
func reach(socket string) error {
	pipe, err := os.OpenFile(`\\.\pipe\`+socket, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return pipe.Close()
}
