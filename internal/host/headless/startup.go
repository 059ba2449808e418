package headless

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

const (
	// connectGrace is how long our extension may stay silent once the host has started all extensions.
	connectGrace = 15 * time.Second
	// complaintGrace replaces it if the host has named our extension in its error output.
	complaintGrace = 2 * time.Second
	readyProbe     = "pi-valet-ready"
)

// startup notices that our extension has failed while the host starts. It then ends the host, so that
// Start fails with the reason and does not wait out its time limit.
type startup struct {
	process                *process
	packageDir, invitation string

	mu    sync.Mutex
	over  bool
	fault error
	// warning is the last thing that our extension told the user.
	warning string
}

// askIfReady sends a request that the host answers once all its extensions have started.
func (s *startup) askIfReady() {
	s.process.write(map[string]any{"type": "get_state", "id": readyProbe})
}

// observe is given every record that the host prints.
func (s *startup) observe(record gjson.Result) {
	switch record.Get("type").Str {
	case "extension_error":
		if s.isOurs(record.Get("extensionPath").Str) {
			s.fail(fmt.Sprintf("threw in %s: %s", record.Get("event").Str, record.Get("error").Str))
		}
	case "extension_ui_request":
		if record.Get("method").Str == "notify" {
			s.told(record.Get("message").Str)
		}
	case "response":
		if record.Get("id").Str == readyProbe {
			grace := connectGrace
			if strings.Contains(s.process.errorOutput(), s.packageDir) {
				grace = complaintGrace
			}
			time.AfterFunc(grace, s.failIfSilent)
		}
	}
}

// told is given each notice and each line of error output, which is where the extension reports what it has caught.
func (s *startup) told(message string) {
	if !strings.HasPrefix(message, "pi-valet") {
		return
	}
	s.mu.Lock()
	s.warning = message
	s.mu.Unlock()
	if strings.HasPrefix(message, "pi-valet is off") {
		s.fail("reports: " + message)
	}
}

func (s *startup) isOurs(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path)
	ours, err := filepath.EvalSymlinks(s.packageDir)
	return err == nil && (resolved == ours || strings.HasPrefix(resolved, ours+string(filepath.Separator)))
}

// failIfSilent is for OMP, which goes on without an extension that it cannot load.
// The invitation is removed when the extension connects.
func (s *startup) failIfSilent() {
	s.mu.Lock()
	warning := s.warning
	s.mu.Unlock()
	if warning != "" {
		s.fail("reports: " + warning)
	} else if _, err := os.Stat(s.invitation); err == nil {
		s.fail("did not load" + s.process.lastWords())
	}
}

func (s *startup) fail(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over && s.fault == nil {
		s.fault = fmt.Errorf("in %s, pi-valet's extension %s", s.process.kind, text.Cut(redact.Secrets(text.Line(what)), 600))
		// A host in RPC mode exits at the end of its input.
		s.process.stdin.Close()
	}
}

// end stops the watch, and returns the fault that it found, if any.
func (s *startup) end() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.over = true
	return s.fault
}

// LacksLogin reports whether a start failed because OMP has no login at all, which it says only in words.
func LacksLogin(err error) bool {
	return err != nil && strings.Contains(err.Error(), "No models available")
}
