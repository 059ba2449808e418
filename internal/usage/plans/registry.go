// Package plans knows each subscription plan: where to ask for its usage, and how to read the answer.
// It is pure: the caller brings the time, and the host makes the requests.
//
// To add a plan, write one file that registers a definition (kimi.go is a short one) and its test,
// then run `make generate`, which gives the extension its part.
package plans

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Plan identifies a subscription plan in the ledger, in --json and in --plan.
type Plan string

// definition is all that is particular to one plan.
type definition struct {
	id   Plan
	name string
	// providers are the plan's ids in both hosts.
	providers []string
	// routes, if there are any, list the only places from which the plan's models are served.
	routes []route
	// paidOrigins marks a vendor whose API keys are paid by use, and lists where it serves them.
	paidOrigins []string
	// login says which credentials count as the plan's, and how the token is attached.
	login loginRules

	// request, keep and read are the plan's usage endpoint, if it has one that we ask.
	// Only the reply's top-level keys in keep leave the host.
	request protocol.UsageRequest
	keep    []string
	read    func(c clock, reply gjson.Result) []UsageWindow
	// report says how to read OMP's own usage report for the plan.
	report reportRules
	// live says how to read the figures that come with ordinary responses.
	live liveRules
	// sideRequests is nil unless the vendor wants headers on title requests.
	sideRequests *sideRequests

	// windowsFor picks the windows that cover a model. Without it, Usage.covering does.
	windowsFor func(u Usage, modelID string) []UsageWindow
}

// route gives the usage endpoint for the models whose base URL is at or under base.
type route struct{ base, usageURL string }

// definers is filled by each plan's file. The definitions are built on first use, to keep the binary's start quick.
var definers []func() definition

func register(define ...func() definition) { definers = append(definers, define...) }

var definitions = sync.OnceValue(func() []definition {
	all := make([]definition, len(definers))
	for i, define := range definers {
		all[i] = define()
	}
	slices.SortFunc(all, func(a, b definition) int { return cmp.Compare(a.id, b.id) })
	return all
})

// All returns the registered plans.
func All() []Plan {
	var all []Plan
	for _, d := range definitions() {
		all = append(all, d.id)
	}
	return all
}

// definition is a bare one for a plan that only OMP's report knows.
func (p Plan) definition() definition {
	for _, d := range definitions() {
		if d.id == p {
			return d
		}
	}
	return definition{id: p, name: shown(string(p))}
}

// Name is what people call the plan.
func (p Plan) Name() string { return p.definition().name }

// OfProvider returns the plan that a provider may sell. One that is not registered goes by the provider's id.
func OfProvider(provider string) Plan {
	for _, d := range definitions() {
		if slices.Contains(d.providers, provider) {
			return d.id
		}
	}
	return Plan(shown(provider))
}

// Source says where a login's usage comes from.
type Source struct {
	// Plan is empty if the login has no usage windows that we know of.
	Plan Plan
	// Check is how to ask for the usage. It is nil if figures come only with responses.
	Check *protocol.FetchUsage
}

// SourceFor finds the plan of a login, and the way to check it on the host that has the login.
func SourceFor(login protocol.Identified) Source {
	model := login.Physical()
	d := OfProvider(model.Provider).definition()
	i := slices.IndexFunc(d.routes, func(r route) bool { return isUnder(login.BaseURL, r.base) })
	switch {
	case IsPayPerUse(login), len(d.routes) > 0 && i < 0:
		return Source{}
	case login.HostReports && !d.report.unusable:
		return Source{d.id, &protocol.FetchUsage{Model: &model, Keep: d.keep}}
	case d.read != nil:
		request := d.request
		request.URL = d.routes[i].usageURL
		return Source{d.id, &protocol.FetchUsage{Model: &model, Request: &request, Keep: d.keep}}
	case d.live.headers != "":
		return Source{Plan: d.id}
	}
	return Source{}
}

// IsPayPerUse reports an API key of a vendor whose keys have no windows to wait for.
func IsPayPerUse(login protocol.Identified) bool {
	return !login.Subscription && slices.ContainsFunc(definitions(), func(d definition) bool {
		served := slices.ContainsFunc(d.paidOrigins, func(origin string) bool { return isUnder(login.BaseURL, origin) })
		return served || (len(d.paidOrigins) > 0 && slices.Contains(d.providers, login.Physical().Provider))
	})
}

// isUnder reports whether a plain HTTPS URL is at or under base.
func isUnder(rawURL, base string) bool {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "https" || u.User != nil {
		return false
	}
	return strings.HasPrefix("https://"+strings.TrimSuffix(strings.ToLower(u.Host), ":443")+u.Path+"/", base+"/")
}

// get is a GET with the usual headers and any others, given as pairs of name and value.
func get(pairs ...string) protocol.UsageRequest {
	headers := map[string]string{"Accept": "application/json", "Authorization": "Bearer {token}"}
	for pair := range slices.Chunk(pairs, 2) {
		headers[pair[0]] = pair[1]
	}
	return protocol.UsageRequest{Method: "GET", Headers: headers}
}
