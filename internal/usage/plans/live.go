package plans

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// liveRules say how to read the figures that come with a plan's ordinary responses.
type liveRules struct {
	// headers is a pattern for the names, in lower case, that may leave the host.
	headers     string
	readHeaders func(c clock, headers map[string]string, modelID string) []UsageWindow
	// notInChecks labels the shared windows that only responses tell of.
	notInChecks []string
	// event is the type of a stream event with figures. Only its keys in eventKeep leave the host.
	event     string
	eventKeep []string
	readEvent func(c clock, event gjson.Result, modelID string) []UsageWindow
}

// CheckMayOmit reports whether an account can have a window that its usage check does not list.
func (p Plan) CheckMayOmit(w UsageWindow) bool {
	return w.Scope != "" || p.CheckOmits(w)
}

// CheckOmits reports a window that only responses tell of.
func (p Plan) CheckOmits(w UsageWindow) bool {
	return slices.Contains(p.definition().live.notInChecks, w.Label)
}

// ParseLive returns the windows that a response gave figures for. They may be only some of the account's.
func ParseLive(seen protocol.UsageSeen, now time.Time) Usage {
	u := Usage{Plan: SourceFor(seen.Login).Plan}
	live, c, modelID := u.Plan.definition().live, clock{now}, seen.Login.Model.ID
	if live.readHeaders != nil {
		u.Windows = live.readHeaders(c, seen.Headers, modelID)
	}
	if live.readEvent != nil {
		u.Windows = append(u.Windows, live.readEvent(c, gjson.Parse(seen.Event), modelID)...)
	}
	u.Windows = slices.DeleteFunc(u.Windows, func(w UsageWindow) bool { return w.Unknown })
	u.Windows = u.Windows[:min(len(u.Windows), maxWindows)]
	return u
}
