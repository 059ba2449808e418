package quota

import (
	"net/url"
	"strings"
)

// Plan is a subscription with a usage endpoint.
type Plan string

// The plans whose usage can be checked.
const (
	Codex  Plan = "codex"
	Claude Plan = "claude"
)

// Endpoint describes a plan's usage request. The host adds the credentials.
type Endpoint struct {
	Plan    Plan
	URL     string
	Headers map[string]string
	// AccountHeader, if any, names the header that carries the account id.
	AccountHeader string
	// Keep lists the top-level keys of the reply that may leave the host.
	Keep []string
}

// userAgent replaces Node's default, which chatgpt.com can answer with a 403 page.
const userAgent = "pi-valet"

// EndpointFor returns the usage endpoint of a model that is served from its vendor's official origin.
func EndpointFor(provider, baseURL string) (Endpoint, bool) {
	switch host := httpsHost(baseURL); {
	case isOpenAI(provider) && host == codexHost:
		return codexEndpoint(), true
	case provider == claudeProvider && host == claudeHost:
		return claudeEndpoint(), true
	}
	return Endpoint{}, false
}

// NeedsSubscription reports a model of Anthropic's or OpenAI's, whose API keys have no windows to wait for.
func NeedsSubscription(provider, baseURL string) bool {
	host := httpsHost(baseURL)
	return provider == claudeProvider || isOpenAI(provider) || host == claudeHost || host == codexHost || host == openAIHost
}

// httpsHost returns the host of a plain HTTPS URL, with its port unless that is the default.
func httpsHost(baseURL string) string {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "https" || u.User != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), ":443")
}
