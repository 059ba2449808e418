package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// PiExtensions lists what Pi loads from an agent directory or from a project's .pi, as it tells no extension that.
// Each is a script's path, or a fetched package's source without its version, with the filter that the settings put on it.
func PiExtensions(dir string) map[string]string {
	found := map[string]string{}
	for _, script := range scriptsIn(filepath.Join(dir, "extensions")) {
		found[script] = ""
	}
	settings := gjson.Parse(files.Text(filepath.Join(dir, "settings.json")))
	var turnedOff []string
	for _, entry := range append(settings.Get("extensions").Array(), settings.Get("packages").Array()...) {
		source := entry.Str + entry.Get("source").Str
		if pattern := strings.TrimLeft(source, "-!"); pattern != source {
			turnedOff = append(turnedOff, pattern)
			continue
		}
		for _, script := range PiScripts(strings.TrimPrefix(source, "+"), dir) {
			found[script] = entry.Get("extensions|@ugly").Raw
		}
	}
	for script := range found {
		if slices.ContainsFunc(turnedOff, func(pattern string) bool {
			matches, _ := filepath.Match(absoluteIn(dir, pattern), script)
			return matches || pattern == filepath.Base(script)
		}) {
			delete(found, script)
		}
	}
	return found
}

var fetchedSource = text.Pattern(`^((?:npm|git|https?|ssh):.+?)(?:@[^@/:]+)?$`)

// PiScripts returns the scripts that Pi loads for a file, a folder or a package that is named in dir.
func PiScripts(source, dir string) []string {
	if match := fetchedSource().FindStringSubmatch(source); match != nil {
		return match[1:]
	}
	path := absoluteIn(dir, source)
	if scripts := entryScripts(path); scripts != nil {
		return scripts
	}
	return append(scriptsIn(filepath.Join(path, "extensions")), scriptsIn(path)...)
}

// entryScripts returns a script itself, or those that a folder's manifest names, or else its index.
func entryScripts(path string) (scripts []string) {
	for _, pattern := range gjson.Get(files.Text(filepath.Join(path, "package.json")), "pi.extensions").Array() {
		named, _ := filepath.Glob(filepath.Join(path, pattern.Str))
		for _, entry := range named {
			found := firstScript(entry)
			// A manifest may name a folder, even its own.
			if found == nil && len(entry) > len(path) {
				found = scriptsIn(entry)
			}
			scripts = append(scripts, found...)
		}
	}
	if scripts != nil {
		return scripts
	}
	return firstScript(path)
}

func firstScript(path string) []string {
	for _, script := range []string{path, filepath.Join(path, "index.ts"), filepath.Join(path, "index.js")} {
		if info, err := os.Stat(script); err == nil && info.Mode().IsRegular() && slices.Contains([]string{".ts", ".js", ".mjs", ".mts"}, filepath.Ext(script)) {
			return []string{script}
		}
	}
	return nil
}

func scriptsIn(dir string) (scripts []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name != "node_modules" {
			scripts = append(scripts, entryScripts(filepath.Join(dir, name))...)
		}
	}
	return scripts
}

// absoluteIn resolves a path from a settings file in dir.
func absoluteIn(dir, path string) string {
	if expanded, _ := appdir.ExpandHome(path); filepath.IsAbs(expanded) {
		return filepath.Clean(expanded)
	}
	return filepath.Join(dir, path)
}
