// Package extension holds the TypeScript extension, so that the binary can install it and load it into a host.
package extension

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// sources include the bundle, if `make build` has made one.
//
//go:embed *.ts */*.ts
var sources embed.FS

const (
	// PiEntry is the file from which Pi's side is loaded, and Bundle the one that takes its place in a package.
	PiEntry = "hosts/pi.ts"
	Bundle  = "build/pi.ts"
)

const manifest = `{
	"name": "pi-valet",
	"version": %q,
	"private": true,
	"type": "module",
	"pi": { "extensions": ["./index.ts"] }
}
`

// Files returns a package that both hosts load, without its binary, by slash-separated path.
func Files() (map[string][]byte, error) {
	files, err := readSources()
	if err != nil {
		return nil, err
	}
	// A plain `go build` may have found no bundle, or one of other sources. Pi then loads the sources.
	if bundle, _ := sources.ReadFile(Bundle); bytes.HasPrefix(bundle, []byte(headingOf(files))) {
		// Node loads a .mjs file itself, from its cache of compiled code. It does so once, so /reload needs a new name.
		name := fmt.Sprintf("pi-%.4x.mjs", sha256.Sum256(bundle))
		files["extension/"+name] = bundle
		files["extension/index.ts"] = bytes.Replace(files["extension/index.ts"], []byte(PiEntry), []byte(name), 1)
	}
	// The entry moves to the top, since the hosts name an unpackaged extension after its entry's folder, and OMP loads
	// only one extension of each name. A copy of it starts faster than a file that imports it.
	files["index.ts"] = bytes.ReplaceAll(files["extension/index.ts"], []byte(`"./`), []byte(`"./extension/`))
	files["package.json"] = fmt.Appendf(nil, manifest, protocol.Version)
	return files, nil
}

// BundleHeading is the first line of a bundle of these sources.
func BundleHeading() (string, error) {
	files, err := readSources()
	return headingOf(files), err
}

func headingOf(files map[string][]byte) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash.Write(files[name])
	}
	return fmt.Sprintf("// Bundled from the files beside this one (%.8x). Changes to them have no effect in Pi.", hash.Sum(nil))
}

func readSources() (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(sources, ".", func(name string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() && name != Bundle && !strings.HasSuffix(name, ".d.ts") {
			files[path.Join("extension", name)], err = sources.ReadFile(name)
		}
		return err
	})
	return files, err
}

// Write lays the package out in dir, for a host to load with `-e dir`.
func Write(dir string) error {
	files, err := Files()
	if err != nil {
		return err
	}
	for name, content := range files {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
