// Command bundle joins the files that Pi loads into one, for the binary to embed. Pi spends over half a millisecond
// on each file at every start. It runs from the repository's root.
package main

import (
	"log"
	"os"
	"path"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/pi-valet/pi-valet/extension"
)

func main() {
	heading, err := extension.BundleHeading()
	if err != nil {
		log.Fatal(err)
	}
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{path.Join("extension", extension.PiEntry)},
		Outfile:     path.Join("extension", extension.Bundle),
		Banner:      map[string]string{"js": heading},
		Bundle:      true, Write: true,
		Format: api.FormatESModule, Platform: api.PlatformNode, Packages: api.PackagesExternal, LogLevel: api.LogLevelWarning,
	})
	if len(result.Errors) > 0 {
		os.Exit(1)
	}
}
