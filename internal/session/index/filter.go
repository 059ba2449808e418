package index

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/git"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
)

// Filter narrows a list of sessions. The zero Filter keeps all of the user's.
type Filter struct {
	// Since and Until keep the sessions that were in use at some time between them.
	Since, Until time.Time
	// Project is a folder that the session is in or below: its absolute path, or the end of that, such as its name.
	// A repository's worktrees count as its main one.
	Project string
	Host    host.Kind
	// States holds ways that the last turn ended, "open" or "closed". One of them has to fit.
	States []string
	// Subagents keeps their sessions too. One that the user has pinned is kept in any case.
	Subagents bool
	// Except is the id, or the start of the id, of a session to leave out.
	Except string
}

// Scope returns the folders that hold what the filter keeps.
func (f Filter) Scope() Scope { return Scope(f.Subagents) }

// Keeps returns the filter's test.
func (f Filter) Keeps() func(Session) bool {
	inProject := perDir(f.inProject)
	inMain := inProject
	if main := f; filepath.IsAbs(f.Project) {
		main.Project = git.InMainWorktree(f.Project)
		inMain = perDir(main.inProject)
	}
	return func(s Session) bool {
		return (f.Subagents || !s.Subagent || s.Pinned) && (f.Except == "" || !startsWith(s.ID, f.Except)) &&
			(f.Since.IsZero() || !s.UpdatedAt.Before(f.Since)) && (f.Host == "" || s.Host == f.Host) &&
			(f.Until.IsZero() || s.CreatedAt.Before(f.Until) || s.UpdatedAt.Before(f.Until)) &&
			(f.States == nil || slices.Contains(f.States, string(s.State)) || slices.Contains(f.States, s.OpenOrClosed())) &&
			(f.Project == "" || inProject(s.Cwd) || inMain(s.worktrees.InMain(s.Cwd)))
	}
}

// Apply returns the sessions that the filter keeps.
func (f Filter) Apply(sessions []Session) []Session { return only(sessions, f.Keeps()) }

func (f Filter) inProject(dir string) bool {
	folded := func(path string) string { return strings.ToLower(text.Composed(path)) }
	isPath, end := filepath.IsAbs(f.Project), string(filepath.Separator)+folded(f.Project)
	for dir = filepath.Clean(dir); ; dir = filepath.Dir(dir) {
		if isPath && IsSameDir(dir, f.Project) || !isPath && (strings.HasSuffix(folded(dir), end) || strings.HasSuffix(folded(dir), end+".git")) {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

// InDir returns the sessions that were started in a directory, by whatever path.
func InDir(sessions []Session, dir string) []Session {
	isHere := perDir(func(cwd string) bool { return IsSameDir(cwd, dir) })
	return only(sessions, func(s Session) bool { return isHere(s.Cwd) })
}

// NearestDir returns the directory with sessions that is the fewest steps from dir, and the most recently used of equals.
func NearestDir(sessions []Session, dir string) string {
	nearest, fewest := "", 0
	for _, s := range sessions {
		way, err := filepath.Rel(dir, s.Cwd)
		if steps := strings.Count(way, string(filepath.Separator)); err == nil && (nearest == "" || steps < fewest) {
			nearest, fewest = s.Cwd, steps
		}
	}
	return nearest
}

// IsSameDir reports whether two paths lead to one directory.
func IsSameDir(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return text.Composed(a) == text.Composed(b)
	}
	return os.SameFile(infoA, infoB)
}

// perDir remembers a test's answers, as many sessions share a few directories.
func perDir(test func(dir string) bool) func(string) bool {
	answers := map[string]bool{}
	return func(dir string) bool {
		if _, known := answers[dir]; !known {
			answers[dir] = test(dir)
		}
		return answers[dir]
	}
}

func only(sessions []Session, keep func(Session) bool) (kept []Session) {
	for _, s := range sessions {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}
