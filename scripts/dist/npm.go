package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/pi-valet/pi-valet/extension"
	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const launcher = "npm/launcher.js"

type manifest = map[string]any

// saveMainPackage packs the extension, the schemas and the launcher. The binary comes as a dependency.
func saveMainPackage(out string) error {
	contents, err := read("LICENSE", "README.md", "schemas/*.json", launcher)
	if err != nil {
		return err
	}
	sources, err := extension.Files()
	if err != nil {
		return err
	}
	maps.Copy(contents, sources)
	// The checkout's manifest, which is used here, names the entry in extension/.
	delete(contents, "index.ts")

	fields, err := checkoutManifest()
	if err != nil {
		return err
	}
	binaries := map[string]string{}
	for _, platform := range platforms {
		binaries[platform.Package()] = protocol.Version
	}
	fields["optionalDependencies"] = binaries
	fields["bin"] = map[string]string{install.Name: launcher}
	return savePackage(out, fields, contents, launcher)
}

func savePlatformPackage(out string, platform install.Platform, binary []byte) error {
	contents, err := read("LICENSE")
	if err != nil {
		return err
	}
	path := "bin/" + platform.Executable()
	contents[path] = binary

	fields, err := checkoutManifest()
	if err != nil {
		return err
	}
	// With these, the package would pass for an extension.
	delete(fields, "pi")
	delete(fields, "keywords")
	system, cpu := platform.Node()
	maps.Copy(fields, manifest{
		"name": platform.Package(), "description": fmt.Sprintf("The pi-valet binary for %s on %s", system, cpu),
		"os": []string{system}, "cpu": []string{cpu}, "preferUnplugged": true,
	})
	return savePackage(out, fields, contents, path)
}

// checkoutManifest returns package.json without what only a checkout needs.
func checkoutManifest() (manifest, error) {
	data, err := os.ReadFile("package.json")
	if err != nil {
		return nil, err
	}
	var fields manifest
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, fmt.Errorf("package.json: %w", err)
	}
	if fields["version"] != protocol.Version {
		return nil, fmt.Errorf("package.json has version %v, but internal/protocol/version.go has %s", fields["version"], protocol.Version)
	}
	delete(fields, "private")
	delete(fields, "scripts")
	return fields, nil
}

func savePackage(out string, fields manifest, contents files, executable string) error {
	data, err := json.MarshalIndent(fields, "", "\t")
	if err != nil {
		return err
	}
	contents["package.json"] = append(data, '\n')
	archive, err := tarball("package", contents, executable)
	if err != nil {
		return err
	}
	return save(filepath.Join(out, "npm", fmt.Sprintf("%s-%s.tgz", fields["name"], protocol.Version)), archive)
}
