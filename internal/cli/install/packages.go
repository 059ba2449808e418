package install

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/extension"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Package is an extension that a host is set to load.
type Package struct {
	// Name and Version are from its manifest. Without one, Name is its path's last part.
	Name, Version string
	// Path is its folder or file.
	Path string
	// InProject marks one that belongs to the working directory, whose code the user may not trust.
	InProject bool
	// Removal and Repair say how to take it out and how to install it afresh, as clauses.
	Removal, Repair string
}

// Complete reports whether a copy of pi-valet has its sources. Of another release's, only the entry point is known.
func (p Package) Complete() bool {
	sources, _ := extension.Files()
	for name := range sources {
		needed := name == "extension/index.ts" || (p.Version == protocol.Version && strings.HasPrefix(name, "extension/") && strings.HasSuffix(name, ".ts"))
		if needed && !files.Exists(filepath.Join(p.Path, name)) {
			return false
		}
	}
	return p.Version != ""
}

// Unchanged reports whether a copy has just the files that this binary would install, so that installing again mends nothing.
func (p Package) Unchanged() bool {
	sources, _ := extension.Files()
	for name, content := range sources {
		if !(change{filepath.Join(p.Path, name), content, 0o644}).isDone() {
			return false
		}
	}
	return true
}

// Installed is the copy that Install writes.
func (t Target) Installed() Package {
	return t.describe(headless.Entry{Script: filepath.Join(t.Folder(), "index.ts")}, false)
}

// IsTurnedOff reports whether the copy that Install wrote is whole, and yet the host would load no copy.
func (t Target) IsTurnedOff(loaded []Package) bool {
	return t.Installed().Complete() && !slices.ContainsFunc(loaded, func(p Package) bool { return p.Name == Name })
}

// Packages asks the host what it would load if it were started in the working directory.
// If the host cannot be asked, only the copy that Install wrote is known.
func (t Target) Packages(ctx context.Context) (packages []Package, err error) {
	// A host that has never run has nothing, and to ask it would create its directories.
	if !files.Exists(t.AgentDir) {
		return nil, nil
	}
	workDir, _ := os.Getwd()
	found, err := headless.TakeInventory(ctx, t.Kind, t.AgentDir, workDir)
	if err != nil && files.Exists(filepath.Join(t.Folder(), manifest)) {
		return []Package{t.Installed()}, err
	}
	for i, entry := range slices.Concat(found.User, found.Project) {
		p := t.describe(entry, i >= len(found.User))
		if files.Exists(entry.Script) && !slices.ContainsFunc(packages, func(other Package) bool { return other.Path == p.Path }) {
			packages = append(packages, p)
		}
	}
	return packages, err
}

var (
	ompPlugin = text.Pattern(`/plugins/node_modules/((?:@[^/]+/)?[^/]+)$`)
	// fetchedSource has a scheme, such as npm: or https:, which is longer than a drive's letter.
	fetchedSource = text.Pattern(`^\w\w+:`)
	loginInURL    = text.Pattern(`(https?://)[^/]*@`)
)

// describe reads an entry's package, and words the advice for the route by which it came.
func (t Target) describe(entry headless.Entry, inProject bool) Package {
	path := entry.Folder
	if !files.Exists(filepath.Join(path, manifest)) || path == "" {
		path = t.packageAround(entry.Script)
	}
	fields := readJSON(filepath.Join(path, manifest))
	p := Package{
		Name:    cmp.Or(fields.Get("name").Str, strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".ts"), ".js")),
		Version: fields.Get("version").Str, Path: path, InProject: inProject,
	}
	scope, reinstall := "", "install pi-valet again"
	if inProject {
		scope = "-l "
	}
	switch plugin := ompPlugin().FindStringSubmatch(filepath.ToSlash(path)); {
	case fetchedSource().MatchString(entry.Source):
		// Pi knows a git package by its host and path, so the password can be left out.
		source := scope + program.Quote(loginInURL().ReplaceAllString(entry.Source, "$1"))
		p.Removal, reinstall = "run `pi remove "+source+"`", "`pi install "+source+"`"
	case entry.Source != "":
		p.Removal = "run `pi remove " + scope + program.Quote(path) + "`"
	case plugin != nil:
		p.Removal = "run `" + t.Command() + " plugin uninstall " + program.Quote(plugin[1]) + "`"
	case files.Exists(filepath.Join(path, receipt)):
		p.Removal, p.Repair = "run `pi-valet uninstall` (it serves every host)", "run `pi-valet install`"
		return p
	case t.isExtensionsFolder(filepath.Dir(path)):
		p.Removal = "delete " + path
	default:
		p.Removal = "take " + path + " out of the extensions in " + t.Host() + "'s settings"
	}
	p.Repair = p.Removal + ", then " + reinstall
	if !fetchedSource().MatchString(entry.Source) && files.Exists(filepath.Join(path, "Makefile")) {
		p.Repair = "restore any missing files with git, and run `make build` in " + path
	}
	return p
}

// isExtensionsFolder reports whether the host loads whatever is put in dir.
func (t Target) isExtensionsFolder(dir string) bool {
	parent := filepath.Dir(dir)
	return filepath.Base(dir) == "extensions" && (parent == t.AgentDir || filepath.Base(parent) == "."+string(t.Kind))
}

// packageAround returns the nearest folder whose manifest names extensions. Without one, a script stands alone or is its folder's index.
func (t Target) packageAround(script string) string {
	for dir := filepath.Dir(script); dir != filepath.Dir(dir) && !t.isExtensionsFolder(dir); dir = filepath.Dir(dir) {
		if fields := readJSON(filepath.Join(dir, manifest)); fields.Get("pi").Exists() || fields.Get("omp").Exists() {
			return dir
		}
	}
	if strings.HasPrefix(filepath.Base(script), "index.") {
		return filepath.Dir(script)
	}
	return script
}

// readJSON gives nothing for a file that cannot be read, from which a host loads nothing either.
func readJSON(path string) gjson.Result { return gjson.Parse(files.Text(path)) }
