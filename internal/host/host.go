// Package host knows where Pi and Oh My Pi (OMP) keep things, and how they are started.
// How they differ in that is in their descriptors, pi.go and omp.go.
package host

// Kind is a host, spelt as its command.
type Kind string

// Kinds lists the hosts. The first is the one to prefer when nothing else decides.
func Kinds() []Kind { return []Kind{Pi, OMP} }

// Descriptor returns what is particular to the host.
func (k Kind) Descriptor() Descriptor {
	if k == OMP {
		return omp()
	}
	return pi()
}

// Descriptor holds the ways in which one host differs from the others.
type Descriptor struct {
	// Name is the host's name in prose.
	Name string
	// Oldest is the first release that pi-valet supports.
	Oldest string
	// InstallCommand installs the host. UpdateAdvice is a clause that says how to update it.
	InstallCommand, UpdateAdvice string
	// HeadlessArgs are added whenever pi-valet starts the host in RPC mode.
	HeadlessArgs []string
	// TrialArgs are added when it is started only for a check, to leave out sessions, other extensions and the like.
	TrialArgs []string
	// NameCommand is its own slash command for naming a session.
	NameCommand string
	// ApprovalModes are the values of --approval-mode that every release knows, strictest first, if the host has
	// that flag. It forgets the mode when a session is reopened.
	ApprovalModes []string
	// ListingToolsChangesThem is set if --tools alters how tools are offered to the model, so that it is
	// only given when the host's defaults will not do.
	ListingToolsChangesThem bool
	// NoToolsIsAnEmptyList is set if --no-tools may turn extensions off too, so that `--tools ""` is given in its place.
	NoToolsIsAnEmptyList bool
	// TerminalTools are those that it adds in a terminal, and that can change nothing.
	TerminalTools []string
	// ReportsExtensions is set if it tells which extensions it has loaded.
	ReportsExtensions bool
	// CopiesSharedSessions is set if a second process that writes to a session may be moved to a copy of it.
	CopiesSharedSessions bool
	// ResetQuestions are asked at a usage limit, and block the turn until somebody answers.
	ResetQuestions []ResetQuestion

	// sessionFlag opens a session file.
	sessionFlag string
	// flags are the host's own. They outrank commonFlags.
	flags []flagGroup
	dirs  directories
}

// ResetQuestion is a setting under which the host asks whether to spend a saved reset of a plan.
type ResetQuestion struct {
	Plan, Setting string
	// Since is the first release that has the setting, and Until the first that no longer does, if any.
	Since, Until string
	// Formerly is an older setting, whose value the host carries over.
	Formerly string
}

// directories says where a host keeps its files.
type directories interface {
	// agentDir is the directory that a host started now would use.
	agentDir() (string, error)
	// otherAgentDirs are those that the user can switch to.
	otherAgentDirs() []string
	// profileOf names the profile that an agent directory belongs to, or returns "".
	profileOf(agentDir string) string
	// selecting returns the variables, as NAME=value, that make the host use an agent directory.
	selecting(agentDir string) []string
	// sessionDirs calls add for each place where sessions may be. Empty and missing ones are ignored.
	sessionDirs(add func(dir, agentDir string))
}
