package recovery

// Mode is how a wait behaves in one of the places where the machine runs.
type Mode struct {
	// unattended means that nobody can type a command, or act on a hint.
	unattended bool
	// exits means that the host is about to exit, so the wait is saved and left.
	exits bool
	// hasCaller means that a program awaits the turn's outcome, and must be told if there will be none.
	hasCaller bool
	// startsHosts means that each question costs the start of a host.
	startsHosts bool
	// keepsRunOpen means that the run must not return to its caller while its turn waits.
	keepsRunOpen bool
	// keepsPrompts means that prompts which are queued behind a stopped turn wait with it.
	keepsPrompts bool
	// HasParent marks a subagent. Its parent speaks for it, and holdHours bounds its wait.
	HasParent bool
}

// The modes.
var (
	// InHost is a session that somebody has open.
	InHost      = Mode{keepsPrompts: true}
	InPrintMode = Mode{unattended: true, exits: true}
	// InCommand is `pi-valet resume`.
	InCommand = Mode{unattended: true, hasCaller: true, startsHosts: true, keepsPrompts: true}
	// InScript is a host in print mode that was told to wait.
	InScript   = Mode{unattended: true, hasCaller: true, keepsRunOpen: true}
	InSubagent = Mode{unattended: true, hasCaller: true, keepsRunOpen: true, HasParent: true}
)

func (m Mode) isScript() bool { return m.keepsRunOpen && !m.HasParent }
