package install

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/host"
)

func ompPackages(t Target, dir string, inProject bool) []Package {
	config := ompConfigFile(dir)
	workDir, _ := os.Getwd()
	settings := readOMPSettings(config)
	packages := slices.DeleteFunc(folderPackages(dir), func(p Package) bool {
		return slices.Contains(settings.DisabledExtensions, "extension-module:"+stem(p.Path))
	})
	packages = append(packages, listedPackages(config, workDir, settings.Extensions)...)

	plugins := filepath.Join(dir, "plugins")
	if !inProject {
		plugins = host.OMPPluginsDir(t.AgentDir)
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
		p := describe(path, "run `"+t.Command()+" plugin uninstall "+program.Quote(name)+"`")
		// The others are links to a checkout.
		if _, fetched := dependencies[name]; fetched {
			p.Repair = p.Removal + ", then install it again"
		}
		packages = append(packages, p)
	}
	return packages
}

func ompConfigFile(dir string) string {
	if other := filepath.Join(dir, "config.yaml"); exists(other) && !exists(filepath.Join(dir, "config.yml")) {
		return other
	}
	return filepath.Join(dir, "config.yml")
}

// ompSettings are the parts of OMP's config.yml that matter here. Asking OMP for them would open the store of its logins.
type ompSettings struct {
	Extensions         []string       `yaml:"extensions"`
	DisabledExtensions []string       `yaml:"disabledExtensions"`
	Others             map[string]any `yaml:",inline"`
}

// readOMPSettings leaves a broken file for OMP to report.
func readOMPSettings(path string) (settings ompSettings) {
	_ = yaml.Unmarshal([]byte(readText(path)), &settings)
	return settings
}

// OMPSetting returns a setting such as codexResets.autoRedeem, whether it is written flat or nested, or "".
func (t Target) OMPSetting(id string) string {
	others := readOMPSettings(ompConfigFile(t.AgentDir)).Others
	group, name, _ := strings.Cut(id, ".")
	nested, _ := others[group].(map[string]any)
	for _, value := range []any{nested[name], others[id]} {
		if value != nil {
			return fmt.Sprint(value)
		}
	}
	return ""
}
