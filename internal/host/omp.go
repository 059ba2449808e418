package host

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

// OMP is Oh My Pi.
const OMP Kind = "omp"

func omp() Descriptor {
	return Descriptor{
		Name:           "OMP",
		Oldest:         "18.2.3",
		NameCommand:    "/rename",
		InstallCommand: "bun install -g @oh-my-pi/pi-coding-agent",
		UpdateAdvice:   "run `omp update`",
		// Without this, OMP leaves the home directory for a temporary one.
		HeadlessArgs:            []string{"--allow-home"},
		TrialArgs:               []string{"--no-session", "--no-extensions", "--no-skills", "--no-lsp"},
		ApprovalModes:           []string{"always-ask", "write", "yolo"},
		ListingToolsChangesThem: true,
		NoToolsIsAnEmptyList:    true,
		TerminalTools:           []string{"ask"},
		ReportsExtensions:       true,
		CopiesSharedSessions:    true,
		ResetQuestions: []ResetQuestion{
			{Plan: "Codex", Setting: "codexResets.autoRedeem", Since: "18.2.3", Until: "18.18.7"},
			{Plan: "Claude", Setting: "claudeResets.autoRedeem", Since: "18.2.9", Until: "18.18.7"},
			{Plan: "Codex 5-hour", Setting: "codexResets.autoRedeem5h", Since: "18.18.7", Formerly: "codexResets.autoRedeem"},
			{Plan: "Codex weekly", Setting: "codexResets.autoRedeemWeekly", Since: "18.18.7", Formerly: "codexResets.autoRedeem"},
			{Plan: "Claude 5-hour", Setting: "claudeResets.autoRedeem5h", Since: "18.18.7", Formerly: "claudeResets.autoRedeem"},
			{Plan: "Claude weekly", Setting: "claudeResets.autoRedeemWeekly", Since: "18.18.7", Formerly: "claudeResets.autoRedeem"},
			{Plan: "Claude Fable", Setting: "claudeResets.autoRedeemFable", Since: "18.18.7"},
		},
		sessionFlag: "--resume",
		flags: []flagGroup{
			// OMP's list of active tools does not show that --tools and --no-tools leave its write tool unable to touch files.
			{repeated, withValue, "--tools --plan --prewalk-into --system-prompt-template --max-cost --warn-cost"},
			{repeated, noValue, "--no-tools --advisor --prewalk --no-prewalk --external-thinking --no-judge --no-spotlight"},
			// Repeating --plan-yolo would start the planning anew. A session that stopped while planning is refused.
			{dropped, withValue, "--plan-yolo-into"},
			// OMP refuses --goal for a session that it reopens. The others only draw the screen.
			{dropped, withValue, "--goal --motion --max-fps --spinner-interval"},
			{dropped, noValue, "--plan-yolo --no-ui --restore --omp-profile-boundary --wait-async"},
		},
		dirs: ompDirs{},
	}
}

type ompDirs struct{}

// root returns a profile's directory; "" selects the default profile. It is empty if there is no home directory.
func (ompDirs) root(profile string) string {
	root, _ := inHome(OMP, cmp.Or(os.Getenv("PI_CONFIG_DIR"), ".omp"))
	return inProfile(root, profile)
}

func (d ompDirs) agentDir() (string, error) { return d.agentDirOf(activeProfile(), "") }

// agentDirOf also reads the .env file of a project, if one is given. Only the search for sessions gives
// one: a repository must not choose where pi-valet installs itself, or which binary `doctor` runs.
func (d ompDirs) agentDirOf(profile, project string) (string, error) {
	if profile == "" {
		if dir := d.variable(agentDirVar, profile, project); dir != "" {
			return absolute(dir)
		}
	}
	_, err := inHome(OMP)
	return under(d.root(profile), "agent"), err
}

func (d ompDirs) otherAgentDirs() []string {
	base, _ := d.agentDirOf("", "")
	dirs := []string{base}
	for _, profile := range profilesIn(d.root("")) {
		dirs = append(dirs, under(d.root(profile), "agent"))
	}
	return dirs
}

func (d ompDirs) profileOf(agentDir string) string {
	if profile := filepath.Base(filepath.Dir(agentDir)); under(d.root(profile), "agent") == agentDir {
		return profile
	}
	return ""
}

func (d ompDirs) selecting(agentDir string) []string {
	return []string{"OMP_PROFILE=" + d.profileOf(agentDir), agentDirVar + "=" + agentDir}
}

func (d ompDirs) sessionDirs(add func(dir, agentDir string)) {
	here, _ := d.agentDirOf(activeProfile(), ".")
	for _, agentDir := range append(AgentDirs(OMP), here, under(d.root(""), "agent")) {
		add(under(agentDir, "sessions"), agentDir)
	}
	add(d.variable(sessionDirVar, activeProfile(), "."), here)
	for _, project := range []string{"", "."} {
		for _, profile := range append(profilesIn(d.root("")), "") {
			data := under(d.variable("XDG_DATA_HOME", profile, project), "omp")
			for _, profile := range append(profilesIn(data), "") {
				add(under(inProfile(data, profile), "sessions"), under(d.root(profile), "agent"))
			}
		}
	}
}

// variable looks where OMP does: in the environment, then in the .env files of the project, the agent
// directory, the profile's root and the home directory.
func (d ompDirs) variable(name, profile, project string) string {
	value := os.Getenv(name)
	agentDir := under(d.root(profile), "agent")
	if profile == "" {
		agentDir = cmp.Or(os.Getenv(agentDirVar), agentDir)
	}
	home, _ := inHome(OMP)
	for _, dir := range []string{project, agentDir, d.root(profile), home} {
		if value == "" {
			file := files.Text(under(dir, ".env"))
			// In these files OMP_X stands for PI_X, and outranks it.
			value = cmp.Or(dotenvValue(file, strings.Replace(name, "PI_", "OMP_", 1)), dotenvValue(file, name))
		}
	}
	return value
}

// dotenvValue reads one variable and leaves the rest of the file, which holds API keys, unparsed.
func dotenvValue(file, name string) string {
	if !strings.Contains(file, name) {
		return ""
	}
	line := regexp.MustCompile(`(?m)^[ \t]*(?:export +)?` + name + `[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\n]*))`)
	value := ""
	for _, match := range line.FindAllStringSubmatch(file, -1) {
		value = match[1] + match[2] + strings.TrimSpace(match[3])
	}
	return value
}

func inProfile(root, profile string) string {
	if profile == "" {
		return root
	}
	return under(root, "profiles", profile)
}

func activeProfile() string {
	profile, set := os.LookupEnv("OMP_PROFILE")
	if !set {
		profile = os.Getenv("PI_PROFILE")
	}
	profile = strings.TrimSpace(profile)
	if profile == "default" || strings.HasPrefix(profile, ".") || strings.ContainsAny(profile, `/\`) {
		return ""
	}
	return profile
}

func profilesIn(root string) []string {
	entries, _ := os.ReadDir(under(root, "profiles"))
	var names []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names
}
