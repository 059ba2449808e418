package protocol

import "slices"

// Ability is something that pi-valet does which rests on calls that a host may lack.
type Ability string

// The abilities.
const (
	ReadSession     Ability = "readSession"
	SetNames        Ability = "setNames"
	AskModel        Ability = "askModel"
	RetryTurns      Ability = "retryTurns"
	ReadLogin       Ability = "readLogin"
	ReadAllLogins   Ability = "readAllLogins"
	ReadPermissions Ability = "readPermissions"
	ReloadSession   Ability = "reloadSession"
	ShowStatus      Ability = "showStatus"
	CountCost       Ability = "countCost"
	SeeModelChange  Ability = "seeModelChange"
	SeeExtensions   Ability = "seeExtensions"
	SeeJobs         Ability = "seeJobs"
	SeeSender       Ability = "seeSender"
	SeeRules        Ability = "seeRules"
	SeeSaving       Ability = "seeSaving"
	WaitInPlace     Ability = "waitInPlace"
	KeepNewerWork   Ability = "keepNewerWork"
	KeepQueue       Ability = "keepQueue"
	SeeFollowUpKey  Ability = "seeFollowUpKey"
	WaitInRequests  Ability = "waitInRequests"
	ShowLists       Ability = "showLists"
	SendPrompts     Ability = "sendPrompts"
)

// Missing is a call that the host lacks, and the ability that goes with it.
type Missing struct {
	Call    string  `json:"call"`
	Ability Ability `json:"ability" ts:"'readSession' | 'setNames' | 'askModel' | 'retryTurns' | 'readLogin' | 'readAllLogins' | 'readPermissions' | 'reloadSession' | 'showStatus' | 'countCost' | 'seeModelChange' | 'seeExtensions' | 'seeJobs' | 'seeSender' | 'seeRules' | 'seeSaving' | 'waitInPlace' | 'keepNewerWork' | 'keepQueue' | 'seeFollowUpKey' | 'waitInRequests' | 'showLists' | 'sendPrompts'"`
}

// Loss words what the user must do without, as a clause.
func (a Ability) Loss() string {
	switch a {
	case ReadSession:
		return "pi-valet is off"
	case SetNames:
		return "sessions are not named"
	case AskModel:
		return "names are made without a model"
	case RetryTurns, ReadLogin:
		return "stopped turns do not resume"
	case ReadAllLogins:
		return "only the login in use is checked for quota"
	case ReadPermissions:
		return "`pi-valet resume` needs the tools and permissions on its command line"
	case ReloadSession:
		return "a session that another process has changed must be opened again by hand"
	case ShowStatus:
		return "notices, the footer or the commands are missing"
	case CountCost:
		return "the cost of naming is not counted"
	case SeeModelChange:
		return "a change of model is noticed late"
	case SeeExtensions:
		return "the extensions that pi-valet replaces are not noticed"
	case SeeJobs:
		return "a turn that stops while a background job runs starts to wait only when that job has ended"
	case SeeSender:
		return "a session may be named after a message that an extension sent"
	case SeeRules:
		return "a change of the approval rules for single tools does not hold a turn"
	case SeeSaving:
		return "a resumed turn that cannot be saved is stopped late"
	case WaitInPlace:
		return "subagents and scripts do not wait for their quota"
	case KeepNewerWork:
		return "quitting may hide work that another process added to the session"
	case KeepQueue:
		return "queued prompts are sent into a limit, and not kept for after it"
	case SeeFollowUpKey:
		return "the follow-up key does not queue a prompt during a wait"
	case WaitInRequests:
		return "the subagents of Pi's subagent packages do not wait for their quota"
	case ShowLists:
		return "/valet has no menu, and finds no sessions"
	case SendPrompts:
		return "/valet ask is off"
	}
	return "part of pi-valet is off"
}

// Lacks reports whether the host lacks a call that one of the abilities needs.
func (o Opened) Lacks(abilities ...Ability) bool {
	return slices.ContainsFunc(o.Missing, func(m Missing) bool { return m.Ability == ReadSession || slices.Contains(abilities, m.Ability) })
}
