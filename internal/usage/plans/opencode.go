package plans

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// OpenCodeGo is OpenCode's subscription. Its provider "opencode" is paid by use.
const OpenCodeGo Plan = "opencode-go"

const (
	openCodeOrigin        = "https://opencode.ai"
	openCodeSessionHeader = "x-opencode-session"
)

func init() { register(openCodeGoPlan) }

func openCodeGoPlan() definition {
	return definition{
		id: OpenCodeGo, name: "OpenCode Go", providers: []string{"opencode-go"},
		// A newer key is reported to be refused on the older path.
		routes: []route{
			{openCodeOrigin + "/inference/go", openCodeOrigin + "/inference/go/v1/usage"},
			{openCodeOrigin + "/zen/go", openCodeOrigin + "/zen/go/v1/usage"},
		},
		request: get(openCodeSessionHeader, "{session}"),
		keep:    []string{"usage"},
		read:    clock.openCodeWindows,
		// OpenCode refuses requests without the headers that a host adds only in its main loop.
		sideRequests: &sideRequests{
			Providers: []string{"opencode", "opencode-go", "opencode-zen"}, Origin: openCodeOrigin,
			Headers: map[string]string{openCodeSessionHeader: "{session}", "x-opencode-client": "pi"},
		},
	}
}

func (c clock) openCodeWindows(reply gjson.Result) []UsageWindow {
	labels := map[string]string{"rolling": fiveHourLabel}
	var windows []UsageWindow
	reply.Get("usage").ForEach(func(key, raw gjson.Result) bool {
		if raw.IsObject() {
			w, status := c.window(cmp.Or(labels[key.Str], shown(key.Str)), "", number(raw.Get("percent")), raw.Get("resetsAt")), raw.Get("status").Str
			w.Unknown = (w.Unknown || status != "ok") && !w.Exhausted()
			windows = append(windows, w.allowedIf(status == "ok").refusedIf(status == "rate-limited"))
		}
		return true
	})
	return windows
}
