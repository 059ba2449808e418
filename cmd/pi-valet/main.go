// Command pi-valet names, finds and resumes the sessions of the Pi and Oh My Pi coding agents.
package main

import (
	"os"

	"github.com/pi-valet/pi-valet/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
