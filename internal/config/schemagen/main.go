// Command schemagen writes the JSON schemas of the settings files into a directory, ./schemas by default.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/pi-valet/pi-valet/internal/config"
)

func main() {
	dir := "schemas"
	if len(os.Args) > 1 {
		dir = os.Args[1]
	}
	schemas, err := config.Schemas()
	if err != nil {
		log.Fatal(err)
	}
	for name, data := range schemas {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
