package transcript

import (
	"regexp"
	"strings"
	"sync"
)

// herdrTask starts the task that pi-herdr-subagents gives a subagent, which has no parent on record.
const herdrTask = "<!-- pi-herdr-task:"

// subagentName fits the names that @tintinweb/pi-subagents and pi-subagents make of an agent's type and a random id.
var subagentName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\S#[0-9a-f]{8}$|^subagent-\S+-[0-9a-f]{8}[0-9a-f-]*$`)
})

// noteOpening looks for the signs of a subagent package, which all come before the end of a session's first request.
// What a fork has copied is older than its header, and says nothing about who made the fork.
func (o *Outline) noteOpening(e Entry) {
	switch m, hasParent := e.Message, o.Parent != ""; {
	case o.HasOwnRequest || hasParent && e.Time.Before(o.CreatedAt):
	case m != nil && m.Role == User:
		o.HasOwnRequest = true
		o.Subagent = o.Subagent || strings.HasPrefix(m.Text, herdrTask)
	case hasParent && e.Type == "session_info":
		o.Subagent = o.Subagent || subagentName().MatchString(e.Name)
	}
}
