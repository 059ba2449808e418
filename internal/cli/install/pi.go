package install

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/host"
)

func piPackages(_ Target, dir string, inProject bool) []Package {
	file := filepath.Join(dir, "settings.json")
	settings := readJSON(file)
	var paths []string
	for _, entry := range settings.Get("extensions").Array() {
		paths = append(paths, entry.Str)
	}
	packages := slices.DeleteFunc(append(folderPackages(dir), listedPackages(file, dir, paths)...), func(p Package) bool {
		// `pi config` turns an extension off with its entry point after a minus.
		return slices.ContainsFunc(paths, func(entry string) bool {
			path, off := strings.CutPrefix(entry, "-")
			return off && describe(host.AbsoluteIn(dir, path), "").Path == p.Path
		})
	})
	scope := ""
	if inProject {
		scope = "-l "
	}
	for _, entry := range settings.Get("packages").Array() {
		source := cmp.Or(entry.Get("source").Str, entry.Str)
		if source == "" || turnsAllOff(entry.Get("extensions")) {
			continue
		}
		path, fetched := piSourcePath(dir, source)
		if !fetched {
			source = path
		}
		source = program.Quote(withoutPassword(source))
		p := describe(path, "run `pi remove "+scope+source+"`")
		if fetched {
			p.Repair = p.Removal + ", then `pi install " + scope + source + "`"
		}
		packages = append(packages, p)
	}
	return packages
}

// turnsAllOff reports whether a package's filter is an empty list, or only the exclusions that `pi config` writes.
func turnsAllOff(filter gjson.Result) bool {
	return filter.IsArray() && !slices.ContainsFunc(filter.Array(), func(pattern gjson.Result) bool { return !strings.HasPrefix(pattern.Str, "-") })
}

// piSourcePath returns where Pi keeps a package, and whether Pi fetched it.
func piSourcePath(dir, source string) (path string, fetched bool) {
	if npm := regexp.MustCompile(`^npm:(@?[^@]+)`).FindStringSubmatch(source); npm != nil {
		return filepath.Join(dir, "npm", "node_modules", npm[1]), true
	}
	git := regexp.MustCompile(`^(?:(?:git:)?\w+://|git:)(?:[^/]*@)?([^/:]+)(?::\d+)?[/:]([^@#]+?)(?:\.git)?/?(?:[@#].*)?$`).FindStringSubmatch(source)
	if git != nil {
		return filepath.Join(dir, "git", git[1], git[2]), true
	}
	return host.AbsoluteIn(dir, source), false
}

// withoutPassword takes a login out of a URL. Pi knows a git package by its host and path.
func withoutPassword(source string) string {
	return regexp.MustCompile(`(https?://)[^/]*@`).ReplaceAllString(source, "$1")
}
