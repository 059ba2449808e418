package install

import (
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

// OMPSetting returns a setting such as codexResets.autoRedeem, whether it is written flat or nested, or "".
func (t Target) OMPSetting(id string) string {
	file := filepath.Join(t.AgentDir, "config.yml")
	if !files.Exists(file) {
		file = filepath.Join(t.AgentDir, "config.yaml")
	}
	var settings map[string]any
	// A broken file is left for OMP to report.
	_ = yaml.Unmarshal([]byte(files.Text(file)), &settings)
	group, name, _ := strings.Cut(id, ".")
	nested, _ := settings[group].(map[string]any)
	for _, value := range []any{nested[name], settings[id]} {
		if value != nil {
			return fmt.Sprint(value)
		}
	}
	return ""
}
