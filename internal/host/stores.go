package host

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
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
	for _, kind := range []Kind{Pi, OMP} {
		agentDirs := AgentDirs(kind)
		if usual, err := homeAgentDir(kind, ""); err == nil {
			agentDirs = append(agentDirs, usual)
		}
		for _, agentDir := range agentDirs {
			found.add(filepath.Join(agentDir, "sessions"), kind, agentDir)
			if kind == Pi {
				found.add(sessionDirSetting(agentDir), Pi, agentDir)
			}
		}
		active, _ := AgentDir(kind)
		found.add(os.Getenv(sessionDirVar), kind, active)
		if kind == Pi {
			found.add(sessionDirSetting(".pi"), Pi, active)
		}
	}
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		root := filepath.Join(data, "omp")
		for _, profile := range append(profilesIn(root), "") {
			agentDir, _ := homeAgentDir(OMP, profile)
			found.add(filepath.Join(inProfile(root, profile), "sessions"), OMP, agentDir)
		}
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

// sessionDirSetting reads sessionDir from Pi's settings in dir. Settings that Pi cannot read move nothing.
func sessionDirSetting(dir string) string {
	var settings struct {
		SessionDir string `json:"sessionDir"`
	}
	data, _ := os.ReadFile(filepath.Join(dir, "settings.json"))
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings)
	return settings.SessionDir
}
