// Package extension holds the TypeScript extension, so that the binary can install it and load it into a host.
package extension

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

//go:embed *.ts */*.ts
var sources embed.FS

const manifest = `{
	"name": "pi-valet",
	"version": %q,
	"private": true,
	"type": "module",
	"pi": { "extensions": ["./index.ts"] }
}
`

// entry is a top-level index.ts. The hosts name an unpackaged extension after its entry file's folder,
// and OMP loads only one extension of each name.
const entry = `export { default } from "./extension/index.ts";
`

// Files returns a package that both hosts load, without its binary, by slash-separated path.
func Files() (map[string][]byte, error) {
	files := map[string][]byte{"package.json": fmt.Appendf(nil, manifest, protocol.Version), "index.ts": []byte(entry)}
	err := fs.WalkDir(sources, ".", func(name string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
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
