package picker

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/git"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
)

// shortestID is how much of an id has to be typed to find its session.
const shortestID = 4

// none stands for no session.
const none = -1

// list is the sessions that answer what was typed, in the order of the screen.
type list struct {
	index *search.Index
	// parents holds the session that each was forked from, or none.
	parents []int
	// Of the index's sessions, which come from folders, keeps accepts total.
	folders index.Scope
	keeps   func(index.Session) bool
	total   int

	typed       string
	query       search.Query
	project     string
	inProject   func(index.Session) bool
	onlyProject bool

	results     search.Results
	rows        []row
	cursor, top int
	// moved means that the person chose the cursor's row, which must then stay under it.
	moved bool
	// changed holds the sessions renamed or pinned here, since an index that is still being built may not know.
	changed []index.Session
}

type row struct {
	session int
	// depth is how many of the rows above it are its ancestors.
	depth int
}

func newList(sessions []index.Session, filter index.Filter, project string) list {
	l := list{folders: filter.Scope(), keeps: filter.Keeps(), project: index.ProjectName(git.InMainWorktree(project))}
	filter.Project = project
	l.inProject = filter.Keeps()
	l.use(search.OfLabels(sessions), false)
	return l
}

func (l *list) selected() *index.Session {
	if len(l.rows) == 0 {
		return nil
	}
	return &l.index.Sessions[l.rows[l.cursor].session]
}

// use switches to another index. With hold, the selected session stays so even if the person did not move to it.
func (l *list) use(x *search.Index, hold bool) {
	var path string
	if s := l.selected(); s != nil && (hold || l.moved) {
		path = s.Path
	}
	l.index, l.parents, l.total = x, parentsOf(x.Sessions), 0
	for i := range x.Sessions {
		if l.keeps(x.Sessions[i]) {
			l.total++
		}
	}
	l.applyChanges(path)
}

// change replaces the selected session.
func (l *list) change(s index.Session) {
	l.changed, l.moved = append(l.changed, s), true
	l.applyChanges(s.Path)
}

func (l *list) applyChanges(selectedPath string) {
	at := func(path string) int {
		return slices.IndexFunc(l.index.Sessions, func(s index.Session) bool { return s.Path == path })
	}
	for _, s := range l.changed {
		if session := at(s.Path); session != none {
			l.index.Sessions[session] = s
		}
	}
	if len(l.changed) > 0 {
		l.index.Relabel()
	}
	l.refresh(at(selectedPath))
}

func (l *list) filter(typed string) {
	l.typed, l.moved = typed, false
	l.refresh(none)
}

func (l *list) toggleScope() {
	l.onlyProject, l.moved = !l.onlyProject, false
	l.refresh(none)
}

func (l *list) inScope(s index.Session) bool { return l.keeps(s) && (!l.onlyProject || l.inProject(s)) }

// refresh searches again, and puts the cursor on a session, which is listed in any case, or else on the best match.
func (l *list) refresh(selected int) {
	var order []int
	take := func(wanted func(*index.Session) bool) {
		for i := range l.index.Sessions {
			if s := &l.index.Sessions[i]; wanted(s) && l.inScope(*s) {
				order = append(order, i)
			}
		}
	}
	l.results = search.Results{}
	// The input's limit keeps a query short enough, so the only error is that it has no words.
	l.query, _ = search.Parse(l.typed)
	if l.query.IsEmpty() {
		take(func(s *index.Session) bool { return s.Pinned })
		take(func(s *index.Session) bool { return !s.Pinned })
	} else {
		l.results = l.index.Search(l.query, l.inScope)
		take(func(s *index.Session) bool { return len(l.typed) >= shortestID && strings.HasPrefix(s.ID, l.typed) })
		order = append(order, l.results.Order...)
	}
	if selected != none {
		order = append(order, selected)
	} else if len(order) > 0 {
		selected = order[0]
	}
	l.rows = l.withForksUnderParents(order, l.query.IsEmpty())
	l.cursor, l.top = max(0, slices.IndexFunc(l.rows, func(r row) bool { return r.session == selected })), 0
}

// withForksUnderParents gathers each family where its first member is. A pinned fork may leave its family, to stay on top.
func (l *list) withForksUnderParents(order []int, pinsOnTop bool) []row {
	listed, placed := make([]bool, len(l.parents)), make([]bool, len(l.parents))
	for _, session := range order {
		listed[session] = true
	}
	parentOf := func(session int) int {
		if parent := l.parents[session]; parent != none && listed[parent] && (!pinsOnTop || !l.index.Sessions[session].Pinned) {
			return parent
		}
		return none
	}
	forks := map[int][]int{}
	for _, session := range order {
		if parent := parentOf(session); parent != none {
			forks[parent] = append(forks[parent], session)
		}
	}
	rows := make([]row, 0, len(order))
	var place func(session, depth int)
	place = func(session, depth int) {
		if !placed[session] {
			placed[session], rows = true, append(rows, row{session, depth})
			for _, fork := range forks[session] {
				place(fork, depth+1)
			}
		}
	}
	for _, session := range order {
		for !placed[session] && parentOf(session) != none {
			session = parentOf(session)
		}
		place(session, 0)
	}
	return rows
}

// parentsOf finds each fork's parent by its id, or by its file's name, which stays the same when a store is moved.
func parentsOf(sessions []index.Session) []int {
	byName := make(map[string]int, 2*len(sessions))
	for i := range sessions {
		byName[sessions[i].ID], byName[filepath.Base(sessions[i].Path)] = i, i
	}
	parents := slices.Repeat([]int{none}, len(sessions))
	for i := range sessions {
		parent, found := byName[filepath.Base(sessions[i].Parent)]
		// Edited files could name one another in a circle.
		for ancestor := parent; found && ancestor != none; ancestor = parents[ancestor] {
			found = ancestor != i
		}
		if found {
			parents[i] = parent
		}
	}
	return parents
}

func (l *list) move(by int) {
	l.cursor, l.moved = max(0, min(l.cursor+by, len(l.rows)-1)), true
}

func (l *list) scrollWithin(height int) {
	l.top = min(max(l.top, l.cursor-height+1), l.cursor, max(0, len(l.rows)-height))
}
