package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// InMainWorktree returns the place in a repository's main worktree that matches a directory of a linked one.
// A bare repository stands for its own main worktree. Any other directory, a submodule's too, is returned as it is.
func InMainWorktree(dir string) string {
	if root := Root(dir); root != "" {
		if common, isLinked := commonDir(root); isLinked {
			return filepath.Join(mainWorktree(common), dir[len(root):])
		}
	}
	return dir
}

// commonDir is where git keeps the files that all the worktrees of root's repository share.
func commonDir(root string) (_ string, isLinked bool) {
	dir := gitDir(root)
	common := read(filepath.Join(dir, "commondir"))
	return resolved(dir, common), common != ""
}

func mainWorktree(common string) string {
	// That is ".git", or the ".bare" of a folder that holds only worktrees.
	if strings.HasPrefix(filepath.Base(common), ".") {
		return filepath.Dir(common)
	}
	// A submodule's repository says where it is checked out.
	_, setting, _ := strings.Cut(read(filepath.Join(common, "config")), "\tworktree = ")
	setting, _, _ = strings.Cut(setting, "\n")
	return resolved(common, strings.TrimSpace(setting))
}

// Worktrees is InMainWorktree for many directories, deleted ones included. It reads git's files once for each, when first asked.
type Worktrees struct {
	// Near are directories whose repositories may still list a deleted worktree.
	Near []string

	mu sync.Mutex
	// inMain holds the answers so far, and listed the main worktree of each linked one that those repositories have.
	inMain, listed map[string]string
}

// InMain is safe for several goroutines, and for a nil Worktrees.
func (w *Worktrees) InMain(dir string) string {
	if w == nil || !filepath.IsAbs(dir) {
		return dir
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.inMain == nil {
		w.inMain = map[string]string{}
	}
	if _, known := w.inMain[dir]; !known {
		if _, err := os.Lstat(dir); err == nil {
			w.inMain[dir] = InMainWorktree(dir)
		} else {
			w.inMain[dir] = cmp.Or(w.deleted(filepath.Clean(dir)), InMainWorktree(dir))
		}
	}
	return w.inMain[dir]
}

// deleted goes by git's list, which has a worktree until it is pruned, or else by a folder such as ".worktrees" or "shop-worktrees".
func (w *Worktrees) deleted(dir string) string {
	if w.listed == nil {
		w.listed = listedWorktrees(w.Near)
	}
	home, _ := os.UserHomeDir()
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if main := w.listed[root]; main != "" {
			return filepath.Join(main, dir[len(root):])
		}
		if owner, holdsWorktrees := strings.CutSuffix(filepath.Dir(root), "worktrees"); holdsWorktrees {
			if main := Root(filepath.Clean(strings.TrimRight(owner, "._-"))); main != "" && main != home {
				return filepath.Join(InMainWorktree(main), dir[len(root):])
			}
		}
	}
	return ""
}

func listedWorktrees(near []string) map[string]string {
	here, _ := os.Getwd()
	listed, seen := map[string]string{}, map[string]bool{"": true}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(append([]string{here}, near...)))) {
		root := Root(dir)
		if seen[root] {
			continue
		}
		seen[root] = true
		common, _ := commonDir(root)
		entries, _ := os.ReadDir(filepath.Join(common, "worktrees"))
		for _, entry := range entries {
			record := filepath.Join(common, "worktrees", entry.Name())
			listed[filepath.Dir(resolved(record, read(filepath.Join(record, "gitdir"))))] = mainWorktree(common)
		}
	}
	return listed
}
