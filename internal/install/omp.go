package install

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func (t Target) ompPackages(dir string, inProject bool) []Package {
	config := ompConfigFile(dir)
	workDir, _ := os.Getwd()
	settings := readText(config)
	disabled := yamlWords(settings, "disabledExtensions")
	packages := slices.DeleteFunc(folderPackages(dir), func(p Package) bool { return slices.Contains(disabled, "extension-module:"+stem(p.Path)) })
	packages = append(packages, listedPackages(config, workDir, yamlWords(settings, "extensions"))...)

	plugins := filepath.Join(dir, "plugins")
	if !inProject {
		plugins = t.ompPluginsDir()
	}
	states := readJSON(filepath.Join(plugins, "omp-plugins.lock.json")).Get("plugins").Map()
	dependencies := readJSON(filepath.Join(plugins, manifest)).Get("dependencies").Map()
	names := slices.AppendSeq(slices.Collect(maps.Keys(dependencies)), maps.Keys(states))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if state, known := states[name]; known && !state.Get("enabled").Bool() {
			continue
		}
		path := filepath.Join(plugins, "node_modules", name)
		p := describe(path, "run `"+t.Command()+" plugin uninstall "+shellWord(name)+"`")
		// The others are links to a checkout.
		if _, fetched := dependencies[name]; fetched {
			p.Repair = p.Removal + ", then install it again"
		}
		packages = append(packages, p)
	}
	return packages
}

// ompPluginsDir follows OMP's profile and XDG_DATA_HOME, but not PI_CODING_AGENT_DIR.
func (t Target) ompPluginsDir() string {
	profile := ""
	if t.profile() != "" {
		profile = filepath.Join("profiles", t.profile())
	}
	if data := os.Getenv("XDG_DATA_HOME"); data != "" && exists(filepath.Join(data, "omp", profile)) {
		return filepath.Join(data, "omp", profile, "plugins")
	}
	return filepath.Join(resolve("", "~/"+cmp.Or(os.Getenv("PI_CONFIG_DIR"), ".omp")), profile, "plugins")
}

func ompConfigFile(dir string) string {
	if other := filepath.Join(dir, "config.yaml"); exists(other) && !exists(filepath.Join(dir, "config.yml")) {
		return other
	}
	return filepath.Join(dir, "config.yml")
}

// OMPSetting returns the value of group.key in the target's config.yml, or "".
// Asking OMP for it would open the store of its logins.
func (t Target) OMPSetting(group, key string) string {
	config := readText(ompConfigFile(t.AgentDir))
	words := yamlWords(config, group)
	if i := slices.Index(words, key); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return strings.Join(yamlWords(config, group+"."+key), " ")
}

// yamlWords returns the keys and values below a top-level key, in block or flow style, without their structure.
func yamlWords(document, key string) []string {
	document = regexp.MustCompile(`(?m)(^|[ \t])#.*|\r`).ReplaceAllString(document, "")
	block := regexp.MustCompile(`(?m)^["']?` + regexp.QuoteMeta(key) + `["']?:(.*(?:\n(?:[ \t\-\]}].*)?$)*)`).FindStringSubmatch(document)
	if block == nil {
		return nil
	}
	var words []string
	for _, word := range regexp.MustCompile(`(?m)^\s*- |:\s|[\n,\[\]{}]`).Split(block[1], -1) {
		if word = strings.Trim(word, " \t\"':"); word != "" {
			words = append(words, word)
		}
	}
	return words
}
