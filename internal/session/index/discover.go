package index

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pi-valet/pi-valet/internal/host"
)

const extension = ".jsonl"

// location is a file that should be a session, and the store it is in.
type location struct {
	path  string
	link  bool
	store host.Store
	// nested means that the file is in or below a folder that is named after a session.
	nested bool
}

// owner decides whose a session is. Some entries are written only by OMP. A file without any is Pi's,
// unless only OMP writes to its store.
func (l location) owner(hasOMPEntries bool) (kind host.Kind, agentDir string) {
	_, piWrites := l.store.AgentDirs[host.Pi]
	_, ompWrites := l.store.AgentDirs[host.OMP]
	kind = host.Pi
	if hasOMPEntries || ompWrites && !piWrites {
		kind = host.OMP
	}
	if agentDir = l.store.AgentDirs[kind]; agentDir == "" {
		agentDir, _ = host.AgentDir(kind)
	}
	return kind, agentDir
}

// discover lists the session files in the stores and in their project folders, and those that were remembered.
func discover(scope Scope, warn func(error)) []location {
	var found []location
	// One store can be a project folder of another, or be linked from it.
	visited := map[string]bool{}
	visit := func(store host.Store, dir string) (folders []string) {
		resolved, err := filepath.EvalSymlinks(dir)
		if err == nil && visited[resolved] {
			return nil
		}
		visited[resolved] = true
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			warn(skipped(dir, err))
		}
		for _, entry := range entries {
			path, link := filepath.Join(dir, entry.Name()), entry.Type()&fs.ModeSymlink != 0
			if strings.HasSuffix(entry.Name(), extension) && !entry.IsDir() {
				found = append(found, location{path: path, link: link, store: store})
			} else if entry.IsDir() || link && isDir(path) {
				folders = append(folders, path)
			}
		}
		return folders
	}
	visitNested := func(store host.Store, folder string) {
		fresh := map[string]bool{}
		for _, path := range filesBelow(folder) {
			if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && (fresh[dir] || !visited[dir]) {
				fresh[dir], visited[dir] = true, true
				found = append(found, location{path: path, store: store, nested: true})
			}
		}
	}
	stores := host.Stores()
	folders := make([][]string, len(stores))
	for i, store := range stores {
		folders[i] = visit(store, store.Dir)
	}
	for i, store := range stores {
		for _, folder := range folders[i] {
			below := []string{folder}
			if !holdsSubagents(folder) {
				below = visit(store, folder)
			}
			for _, dir := range below {
				if scope == SubagentFolders && holdsSubagents(dir) {
					visitNested(store, dir)
				}
			}
		}
	}
	for _, path := range remembered(warn) {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !visited[dir] {
			found = append(found, location{path: path, nested: subagentFolderOf(path) != ""})
		}
	}
	return found
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// locate finds the store that a file is in, if any.
func locate(path string) location {
	if folder := subagentFolderOf(path); folder != "" {
		return location{path: path, store: locate(folder + extension).store, nested: true}
	}
	dir := filepath.Dir(path)
	for _, parent := range []string{dir, filepath.Dir(dir)} {
		info, _ := os.Stat(parent)
		for _, store := range host.Stores() {
			if other, err := os.Stat(store.Dir); err == nil && os.SameFile(info, other) {
				return location{path: path, store: store}
			}
		}
	}
	return location{path: path}
}
