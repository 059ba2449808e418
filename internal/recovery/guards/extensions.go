package guards

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// projectsOwn starts the hash of an extension that belongs to the project.
const projectsOwn = "project:"

// findExtensions returns nil if they cannot be told.
func (h *Host) findExtensions() map[string]string {
	live, project, listed := h.reported.Guards, h.reported.Cwd, map[string]string{}
	var ofProject map[string]string
	if h.Kind.Descriptor().ReportsExtensions {
		if len(live.Extensions) == 0 {
			return nil
		}
		// The others are built in, and differ between a terminal and a headless host.
		for _, path := range live.Extensions {
			if filepath.IsAbs(path) {
				listed[path] = ""
			}
		}
	} else {
		if !h.Args.Has("--no-extensions") {
			if listed = host.PiExtensions(h.AgentDir); isTrue(live.Trusted) {
				ofProject = host.PiExtensions(filepath.Join(project, ".pi"))
				maps.Copy(listed, ofProject)
			}
		}
		for _, arg := range h.Args {
			if arg.Flag == "--extension" {
				for _, script := range host.PiScripts(arg.Value, project) {
					listed[script] = ""
				}
			}
		}
	}
	found := map[string]string{}
	for path, filter := range listed {
		if isValet(path) {
			continue
		}
		if _, isListed := ofProject[path]; isListed || (isWithin(path, project) && !isWithin(path, h.AgentDir) && !strings.HasPrefix(path, h.AgentDir)) {
			filter = projectsOwn + proc.Digest(filter + codeOf(path, map[string]bool{}))[:12]
		}
		if !filepath.IsAbs(path) {
			// A package's address may have a token in it.
			path = redact.Secrets(path)
		}
		found[path] = filter
	}
	return found
}

var relativeImport = text.Pattern(`(?:from|import|require)\s*\(?\s*["'](\.\.?/[^"']+)["']`)

// codeOf joins a script and the files that it imports by a relative path.
func codeOf(script string, seen map[string]bool) string {
	const mostFiles = 500
	info, err := os.Stat(script)
	if err != nil || !info.Mode().IsRegular() || seen[script] || len(seen) >= mostFiles {
		return ""
	}
	seen[script] = true
	data, _ := os.ReadFile(script)
	code := []string{string(data)}
	for _, match := range relativeImport().FindAllStringSubmatch(code[0], -1) {
		// TypeScript lets an import leave its ending out, or say .js.
		imported := strings.TrimSuffix(filepath.Join(filepath.Dir(script), match[1]), ".js")
		for _, ending := range []string{"", ".ts", ".js", "/index.ts", "/index.js"} {
			code = append(code, codeOf(imported+ending, seen))
		}
	}
	return strings.Join(code, "")
}

var valetsName = text.Pattern(`(?:^|[/:])pi-valet(?:\.git|-v?\d[^/]*)?(?:@.*)?$`)

// isValet reports whether an extension is pi-valet itself, which guards nothing, however it is loaded.
func isValet(extension string) bool {
	root := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(filepath.Clean(extension)), "/index.ts"), "/extension")
	manifest, _ := os.ReadFile(filepath.Join(root, "package.json"))
	return valetsName().MatchString(root) || gjson.GetBytes(manifest, "name").Str == "pi-valet"
}

// extensionDifferences returns those that the host has merely not loaded, and those that are gone, changed or new.
// One that the user has installed or given with a flag is left to the comparison of the tools.
func extensionDifferences(had, now map[string]string, args []string, project string) (notLoaded, changed []string) {
	if had == nil || now == nil {
		return nil, nil
	}
	name := func(path string) string {
		return index.ShortPath(strings.TrimPrefix(path, project+string(filepath.Separator)))
	}
	for _, path := range slices.Sorted(maps.Keys(had)) {
		_, err := os.Stat(path)
		switch code, isLoaded := lookUp(now, path); {
		case !isLoaded && err == nil:
			notLoaded = append(notLoaded, "the extension "+name(path)+" is not loaded")
		case !isLoaded:
			changed = append(changed, "the extension "+name(path)+" is gone")
		case code != had[path]:
			changed = append(changed, "the extension "+name(path)+" has changed")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		isGiven := slices.ContainsFunc(args, func(word string) bool {
			return filepath.IsAbs(word) && isWithin(path, word) && !isWithin(project, word)
		})
		if _, wasLoaded := lookUp(had, path); !wasLoaded && !isGiven && strings.HasPrefix(now[path], projectsOwn) {
			changed = append(changed, "the project has a new extension, "+name(path))
		}
	}
	return notLoaded, changed
}

// lookUp also finds an extension that is loaded through another link.
func lookUp(extensions map[string]string, path string) (string, bool) {
	if code, ok := extensions[path]; ok {
		return code, true
	}
	for other, code := range extensions {
		if isSameFile(other, path) {
			return code, true
		}
	}
	return "", false
}
