package plans

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
)

//go:generate go run ./tsgen ../../../extension/usage/plans.gen.ts

// loginRules tell the extension what a plan's tokens say about their owner. It applies them, as tokens never leave the host.
type loginRules struct {
	// TokenPrefix marks a subscription's token even where the host takes it for an API key.
	TokenPrefix string `json:"tokenPrefix,omitempty"`
	// Claims are paths in a JWT to what outlives a refresh. The first is the account's id.
	Claims [][]string `json:"claims,omitempty"`
	// TokenPattern captures the same from a token that is not a JWT.
	TokenPattern string `json:"tokenPattern,omitempty"`
	// OwnerHeader is a response header that names the owner of a token that does not.
	OwnerHeader string `json:"ownerHeader,omitempty"`
}

// sideRequests are headers for the model requests that we make ourselves, to any of these providers or to this origin.
type sideRequests struct {
	Providers []string          `json:"providers"`
	Origin    string            `json:"origin"`
	Headers   map[string]string `json:"headers"`
}

// refusalHeaders is a pattern for the headers of a refused request that may state its reset.
const refusalHeaders = `retry-after|ratelimit|^x-codex-(primary|secondary)`

// extensionPlan is the part of a definition that must run beside the token.
type extensionPlan struct {
	Providers []string `json:"providers"`
	// Origins are the only places to which the plan's tokens may be sent.
	Origins []string `json:"origins,omitempty"`
	loginRules
	LiveHeaders   string        `json:"liveHeaders,omitempty"`
	LiveEvent     string        `json:"liveEvent,omitempty"`
	LiveEventKeep []string      `json:"liveEventKeep,omitempty"`
	SideRequests  *sideRequests `json:"sideRequests,omitempty"`
}

// TypeScript returns the source of extension/usage/plans.gen.ts.
func TypeScript() (string, error) {
	var list []extensionPlan
	for _, d := range definitions() {
		// The extension needs to know nothing of a plan that only OMP reads.
		if d.read == nil && d.live.headers == "" {
			continue
		}
		plan := extensionPlan{
			Providers: d.providers, loginRules: d.login, SideRequests: d.sideRequests,
			LiveHeaders: d.live.headers, LiveEvent: d.live.event, LiveEventKeep: d.live.eventKeep,
		}
		for _, r := range d.routes {
			endpoint, err := url.Parse(r.usageURL)
			if err != nil || endpoint.Scheme != "https" {
				return "", fmt.Errorf("plan %s: %q is not an HTTPS URL", d.id, r.usageURL)
			}
			plan.Origins = slices.Compact(append(plan.Origins, "https://"+endpoint.Host))
		}
		list = append(list, plan)
	}
	data, err := json.MarshalIndent(list, "", "\t")
	return fmt.Sprintf(`// Generated from internal/usage/plans by "make generate". Do not edit.
import type { Plan } from "./plan.ts";

export const refusalHeaders: RegExp = /%s/;

export const plans: Plan[] = %s;
`, refusalHeaders, data), err
}
