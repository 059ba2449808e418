package host

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// PiExtensions lists what Pi loads from an agent directory or from a project's .pi, as it tells no extension that.
// Each is a path or a package's source, with the filter that the settings put on it.
func PiExtensions(dir string) map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(dir, "extensions"))
	for _, entry := range entries {
		name := entry.Name()
		if isCode := filepath.Ext(name) == ".ts" || filepath.Ext(name) == ".js" || !entry.Type().IsRegular(); isCode && name[0] != '.' && name != "node_modules" {
			found[filepath.Join(dir, "extensions", name)] = ""
		}
	}
	settings := gjson.Parse(readSmallFile(filepath.Join(dir, "settings.json")))
	for _, entry := range append(settings.Get("extensions").Array(), settings.Get("packages").Array()...) {
		source := entry.Str + entry.Get("source").Str
		if pattern := strings.TrimLeft(source, "-!"); pattern != source {
			// `pi config` turns an extension off so. One that is a folder is named by its index file.
			for path := range found {
				off := absoluteIfPath(pattern, dir)
				if matches, _ := filepath.Match(filepath.Join(dir, pattern), path); matches || off == path || filepath.Dir(off) == path {
					delete(found, path)
				}
			}
		} else {
			found[absoluteIfPath(strings.TrimPrefix(source, "+"), dir)] = entry.Get("extensions|@ugly").Raw
		}
	}
	return found
}
