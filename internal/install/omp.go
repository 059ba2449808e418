package install

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

func (t Target) ompPackages(dir string, inProject bool) []Package {
	config := ompConfigFile(dir)
	workDir, _ := os.Getwd()
	settings := readOMPSettings(config)
	packages := slices.DeleteFunc(folderPackages(dir), func(p Package) bool {
		return slices.Contains(settings.DisabledExtensions, "extension-module:"+stem(p.Path))
	})
	packages = append(packages, listedPackages(config, workDir, settings.Extensions)...)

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

// ompSettings are the parts of OMP's config.yml that matter here. Asking OMP for them would open the store of its logins.
type ompSettings struct {
	Extensions         []string `yaml:"extensions"`
	DisabledExtensions []string `yaml:"disabledExtensions"`
	CodexResets        struct {
		AutoRedeem string `yaml:"autoRedeem"`
	} `yaml:"codexResets"`
	FlatAutoRedeem string `yaml:"codexResets.autoRedeem"`
}

// readOMPSettings leaves a broken file for OMP to report.
func readOMPSettings(path string) (settings ompSettings) {
	_ = yaml.Unmarshal([]byte(readText(path)), &settings)
	return settings
}

// AutoRedeem returns OMP's setting codexResets.autoRedeem, or "".
func (t Target) AutoRedeem() string {
	settings := readOMPSettings(ompConfigFile(t.AgentDir))
	return cmp.Or(settings.CodexResets.AutoRedeem, settings.FlatAutoRedeem)
}
