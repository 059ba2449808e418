package protocol

import "cmp"

// Identify asks which login the selected model uses. It sends no request, unless a token has to be refreshed.
type Identify struct {
	// Model, if any, stands in for the selected one.
	Model *Model `json:"model,omitempty"`
	// Routed is the model to ask about if that one is virtual: one of Pi's, which picks another for each request.
	Routed Model `json:"routed,omitzero"`
}

// Identified answers Identify.
type Identified struct {
	Model Model `json:"model"`
	// Routed is set if Model is virtual. The rest of the answer is then about this model.
	Routed  Model  `json:"routed,omitzero"`
	BaseURL string `json:"baseUrl"`
	// Host is the kind of host that has the login.
	Host string `json:"host"`
	// Subscription is false for an API key, which some plans also use.
	Subscription bool `json:"subscription"`
	// HostReports means that the host's own usage report covers the login.
	HostReports bool `json:"hostReports,omitempty"`
	// Account is a hash that stands for the login, or for all of them if the host rotates among several.
	Account string `json:"account"`
	// Alias, if any, is the hash by which a host that knows less about the login would call it.
	Alias string `json:"alias,omitempty"`
	// Temporary means that Account will change when the token is refreshed.
	Temporary bool `json:"temporary,omitempty"`
	// InUse is the hash of the login that this session uses, if there are several.
	InUse string `json:"inUse,omitempty"`
	// ContextTokens is the host's estimate of the context's size, or 0.
	ContextTokens float64 `json:"contextTokens"`
	// Failed means that the host could not produce a fresh token, and Reason says why.
	Failed bool   `json:"failed"`
	Reason string `json:"reason,omitempty"`
}

// Physical is the model whose login and quota are used.
func (i Identified) Physical() Model { return cmp.Or(i.Routed, i.Model) }

// FetchUsage asks for the usage of each login of the selected model.
type FetchUsage struct {
	// Model, if any, stands in for the selected one.
	Model *Model `json:"model,omitempty"`
	// Request is sent once for each login. Without one, the host's own usage report is asked for.
	Request *UsageRequest `json:"request,omitempty"`
	// Keep lists the top-level keys of the vendor's reply to pass on.
	Keep []string `json:"keep,omitempty"`
}

// UsageRequest is a request to a usage endpoint. The host refuses any origin that the model's plan does not name.
type UsageRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Headers may hold {token}, {account} and {session}, which the host fills in.
	Headers map[string]string `json:"headers"`
}

// UsageFetched answers FetchUsage.
type UsageFetched struct {
	Model Model `json:"model"`
	// Replies has one for each login.
	Replies []UsageReply `json:"replies"`
}

// UsageReply is a usage endpoint's answer, or one login's part of the host's report. Status is 0 if none came.
type UsageReply struct {
	// Login is the hash of the login, if there are several.
	Login  string `json:"login,omitempty"`
	Status int    `json:"status"`
	// Body is the JSON that was asked for, without anything personal. It is empty if the reply was not JSON.
	Body     string `json:"body"`
	TimedOut bool   `json:"timedOut,omitempty"`
	// Reason says why there is no answer.
	Reason string `json:"reason,omitempty"`
	// FetchedAt is when the host got its report, in epoch milliseconds.
	FetchedAt float64 `json:"fetchedAt,omitempty"`
	// Owner is a hash of the owner that the response named, if it named one.
	Owner string `json:"owner,omitempty"`
}

// UsageSeen holds the usage figures that came with an ordinary response.
type UsageSeen struct {
	Login Identified `json:"login"`
	// Owner is as in UsageReply.
	Owner string `json:"owner,omitempty"`
	// Refused means that the response was an error.
	Refused bool              `json:"refused,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Event is the JSON of a stream event.
	Event string `json:"event,omitempty"`
}
