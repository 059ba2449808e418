package host

import (
	"encoding/json"
	"os"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

// Pi is the Pi coding agent.
const Pi Kind = "pi"

func pi() Descriptor {
	return Descriptor{
		Name:           "Pi",
		Oldest:         "0.84.2",
		NameCommand:    "/name",
		InstallCommand: "npm install -g @earendil-works/pi-coding-agent",
		UpdateAdvice:   "with Node 22.19 or later, run `npm install -g @earendil-works/pi-coding-agent@latest`",
		TrialArgs:      []string{"--no-session", "--no-extensions", "--no-skills", "--offline"},
		sessionFlag:    "--session",
		flags: []flagGroup{
			// A session under --session-dir has nothing else to tell which logins it used.
			{repeated, withValue, "--agent-dir"},
		},
		dirs: piDirs{},
	}
}

type piDirs struct{}

func (piDirs) usualAgentDir() (string, error) { return inHome(Pi, ".pi", "agent") }

func (d piDirs) agentDir() (string, error) {
	if dir := os.Getenv(agentDirVar); dir != "" {
		return absolute(dir)
	}
	return d.usualAgentDir()
}

func (piDirs) otherAgentDirs() []string { return nil }

func (piDirs) profileOf(string) string { return "" }

func (piDirs) selecting(agentDir string) []string { return []string{agentDirVar + "=" + agentDir} }

func (d piDirs) sessionDirs(add func(dir, agentDir string)) {
	active, _ := d.agentDir()
	usual, _ := d.usualAgentDir()
	for _, agentDir := range []string{active, usual} {
		add(under(agentDir, "sessions"), agentDir)
		add(piSessionDirSetting(agentDir), agentDir)
	}
	add(os.Getenv(sessionDirVar), active)
	add(piSessionDirSetting(".pi"), active)
}

// piSessionDirSetting reads sessionDir from the settings in dir. Settings that Pi cannot read move nothing.
func piSessionDirSetting(dir string) string {
	var settings struct {
		SessionDir string `json:"sessionDir"`
	}
	_ = json.Unmarshal([]byte(files.Text(under(dir, "settings.json"))), &settings)
	return settings.SessionDir
}
