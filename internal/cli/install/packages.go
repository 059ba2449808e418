package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/extension"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Package is an extension that a host is set to load.
type Package struct {
	// Name and Version are from its manifest. Without one, Name is its source's last part.
	Name, Version string
	// Path is its folder or file, which may be missing.
	Path string
	// InProject marks one that belongs to the working directory, whose code the user may not trust.
	InProject bool
	// Removal and Repair say how to take it out and how to install it afresh, as clauses.
	Removal, Repair string
}

// Complete reports whether a copy of pi-valet has its sources. Of another release's, only the entry point is known.
func (p Package) Complete() bool {
	files, _ := extension.Files()
	for name := range files {
		needed := name == "extension/index.ts" || (p.Version == protocol.Version && strings.HasPrefix(name, "extension/") && strings.HasSuffix(name, ".ts"))
		if needed && !exists(filepath.Join(p.Path, name)) {
			return false
		}
	}
	return p.Version != ""
}

// Unchanged reports whether a copy has just the files that this binary would install, so that installing again mends nothing.
func (p Package) Unchanged() bool {
	files, _ := extension.Files()
	for name, content := range files {
		if !(change{filepath.Join(p.Path, name), content, 0o644}).isDone() {
			return false
		}
	}
	return true
}

// Installed is the copy that Install writes.
func (t Target) Installed() Package { return describeFolder(t.Folder()) }

// packageReaders list what the settings in an agent directory, or in a project's, make each host load.
var packageReaders = map[host.Kind]func(t Target, dir string, inProject bool) []Package{host.Pi: piPackages, host.OMP: ompPackages}

// Packages returns what a host started in the working directory would load.
func (t Target) Packages() []Package {
	project, _ := filepath.Abs("." + string(t.Kind))
	var found []Package
	for _, dir := range []string{t.AgentDir, project} {
		inProject := dir != t.AgentDir
		for _, p := range packageReaders[t.Kind](t, dir, inProject) {
			if !slices.ContainsFunc(found, func(other Package) bool { return other.Path == p.Path }) {
				p.InProject = inProject
				found = append(found, p)
			}
		}
	}
	return found
}

// Copies returns the packages that are pi-valet.
func (t Target) Copies() []Package {
	return slices.DeleteFunc(t.Packages(), func(p Package) bool { return p.Name != Name })
}

// describe reads the package at path. It may be given by its entry point, which for pi-valet is in extension/.
func describe(path, removal string) Package {
	if slices.Contains([]string{"index.ts", "index.js"}, filepath.Base(path)) {
		path = filepath.Dir(path)
	}
	if filepath.Base(path) == "extension" {
		path = filepath.Dir(path)
	}
	fields := readJSON(filepath.Join(path, manifest))
	repair := removal + ", then install pi-valet again"
	if exists(filepath.Join(path, "Makefile")) {
		repair = "restore any missing files with git, and run `make build` in " + path
	}
	return Package{
		Name: cmp.Or(fields.Get("name").Str, stem(path)), Version: fields.Get("version").Str,
		Path: path, Removal: removal, Repair: repair,
	}
}

func stem(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".ts"), ".js")
}

func folderPackages(dir string) []Package {
	var packages []Package
	entries, _ := os.ReadDir(filepath.Join(dir, "extensions"))
	for _, entry := range entries {
		path := filepath.Join(dir, "extensions", entry.Name())
		if isLoadable(path) {
			packages = append(packages, describeFolder(path))
		}
	}
	return packages
}

func describeFolder(path string) Package {
	p := describe(path, "delete "+path)
	if exists(filepath.Join(path, receipt)) {
		p.Removal, p.Repair = "run `pi-valet uninstall` (it serves every host)", "run `pi-valet install`"
	}
	return p
}

func isLoadable(path string) bool {
	if strings.HasPrefix(filepath.Base(path), ".") {
		return false
	}
	return slices.Contains([]string{".ts", ".js"}, filepath.Ext(path)) ||
		slices.ContainsFunc([]string{manifest, "index.ts", "index.js"}, func(name string) bool { return exists(filepath.Join(path, name)) })
}

// listedPackages describes the paths in a settings file's list of extensions. Some entries are filters.
func listedPackages(settingsFile, base string, entries []string) []Package {
	var packages []Package
	for _, entry := range entries {
		if entry != "" && !strings.ContainsAny(entry[:1], "!+-") {
			packages = append(packages, describe(host.AbsoluteIn(base, entry), fmt.Sprintf("take %q out of the extensions in %s", entry, settingsFile)))
		}
	}
	return packages
}

// readJSON gives nothing for a file that cannot be read, from which a host loads nothing either.
func readJSON(path string) gjson.Result { return gjson.Parse(readText(path)) }

func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff")
}
