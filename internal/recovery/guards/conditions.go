package guards

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/git"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// projectsOwn starts the hash of an extension that belongs to the project.
const projectsOwn = "project:"

// Host is a running host, as far as it bears on what a turn may do.
type Host struct {
	Kind     host.Kind
	AgentDir string
	Args     host.Args
	// Unreadable means that it cannot report its tools and permissions.
	Unreadable bool

	reported protocol.GuardsChanged
	// extensions are as they were when it loaded them.
	extensions map[string]string
}

// Report takes in what the host says of itself.
func (h *Host) Report(report protocol.GuardsChanged) {
	before := h.reported.Guards.Extensions
	if h.reported = report; h.extensions == nil || !slices.Equal(before, report.Guards.Extensions) {
		h.extensions = h.findExtensions()
	}
}

// File is that of the session which it has open, if any.
func (h *Host) File() string { return h.reported.File }

// Conditions are what a turn would run under now.
func (h *Host) Conditions(model protocol.Model) record.Conditions {
	now, live := record.Conditions{Place: PlaceOf(h.reported.Cwd, h.reported.File)}, h.reported.Guards
	if !h.Unreadable {
		now.Guards = &record.Guards{
			Provider: model.Provider, Model: model.ID, Tools: live.Tools, Trusted: live.Trusted, ApprovalMode: live.ApprovalMode, Planning: live.Planning,
			Args: h.Args.Repeated().Words(), Withheld: h.Args.Withheld(), ValueChecks: map[string]string{}, Extensions: h.extensions,
		}
		for flag, value := range h.Args.WithheldValues() {
			now.Guards.ValueChecks[flag] = proc.Digest(value)[:4]
		}
	}
	return now
}

// PlaceOf describes a session's directory as it is now, for this process's user.
func PlaceOf(dir, file string) *record.Place {
	dir = resolved(dir)
	return &record.Place{Dir: dir, File: file, Branch: git.Head(dir), User: os.Geteuid()}
}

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
				listed[arg.Value] = ""
			}
		}
	}
	found := map[string]string{}
	for path, filter := range listed {
		if isValet(path) {
			continue
		}
		if _, isListed := ofProject[path]; isListed || (isWithin(path, project) && !isWithin(path, h.AgentDir)) {
			filter = projectsOwn + proc.Digest(filter + codeOf(path))[:12]
		}
		if !filepath.IsAbs(path) {
			// A package's address may have a token in it.
			path = redact.Secrets(path)
		}
		found[resolved(path)] = filter
	}
	return found
}

// codeOf joins an extension's file, or the scripts at the top of its folder.
func codeOf(path string) string {
	var code strings.Builder
	scripts, _ := filepath.Glob(filepath.Join(path, "*.[jt]s"))
	for _, script := range append(scripts, path) {
		if info, err := os.Stat(script); err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(script)
			code.Write(data)
		}
	}
	return code.String()
}

var valetsName = text.Pattern(`(?:^|[/:])pi-valet(?:\.git|-v?\d[^/]*)?(?:@.*)?$`)

// isValet reports whether an extension is pi-valet itself, which guards nothing, however it is loaded.
func isValet(extension string) bool {
	root := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(filepath.Clean(extension)), "/index.ts"), "/extension")
	manifest, _ := os.ReadFile(filepath.Join(root, "package.json"))
	return valetsName().MatchString(root) || gjson.GetBytes(manifest, "name").Str == "pi-valet"
}

// resolved follows the links in an absolute path, if it exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		return target
	}
	return path
}

// isWithin reports whether a path is another, or lies under it, by whatever links.
func isWithin(path, other string) bool {
	rest, err := filepath.Rel(resolved(other), resolved(path))
	return err == nil && filepath.IsLocal(rest)
}
