package host

import (
	"os"
)

// Store is a directory that holds sessions, directly or in one folder for each project.
type Store struct {
	Dir string
	// AgentDirs has the agent directory of each host that writes here.
	AgentDirs map[Kind]string
}

// Stores returns the session directories that exist, each once: those that the hosts would use now,
// those of OMP's profiles, and the usual ones, which keep the sessions from before a setting moved them.
func Stores() []Store {
	var found storeList
	for _, kind := range Kinds() {
		kind.Descriptor().dirs.sessionDirs(func(dir, agentDir string) { found.add(dir, kind, agentDir) })
	}
	return found.stores
}

type storeList struct {
	stores []Store
	infos  []os.FileInfo
}

func (l *storeList) add(dir string, kind Kind, agentDir string) {
	if dir == "" {
		return
	}
	dir, err := absolute(dir)
	if err != nil {
		return
	}
	info, err := os.Stat(dir)
	if err != nil {
		return
	}
	for i, store := range l.stores {
		if os.SameFile(info, l.infos[i]) {
			if _, known := store.AgentDirs[kind]; !known {
				store.AgentDirs[kind] = agentDir
			}
			return
		}
	}
	l.stores = append(l.stores, Store{Dir: dir, AgentDirs: map[Kind]string{kind: agentDir}})
	l.infos = append(l.infos, info)
}
