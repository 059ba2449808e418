// Command tsgen writes what the extension must know of the plans.
package main

import (
	"log"
	"os"

	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

func main() {
	source, err := plans.TypeScript()
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(source), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
