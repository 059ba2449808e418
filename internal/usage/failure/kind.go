// Package failure tells from a failed turn's error why it failed, and until when. It is pure: the caller brings the time.
package failure

// Kind is the cause of a failed turn.
type Kind string

// The kinds of failure. Only a Window is worth waiting for.
const (
	Window     Kind = "window"
	Throttle   Kind = "throttle"
	PerMinute  Kind = "per_minute"
	Overloaded Kind = "overloaded"
	Network    Kind = "network"
	Server     Kind = "server"
	ExtraUsage Kind = "extra_usage"
	SpendCap   Kind = "spend_cap"
	AdminCap   Kind = "admin_cap"
	Billing    Kind = "billing"
	Context    Kind = "context"
	Auth       Kind = "auth"
	Other      Kind = "other"
)

// Incurable reports a limit that only money or an administrator lifts.
func (k Kind) Incurable() bool {
	return k == ExtraUsage || k == SpendCap || k == AdminCap || k == Billing
}

// Transient reports a failure that says nothing about the account's windows.
func (k Kind) Transient() bool {
	return k == Network || k == Server || k == Overloaded || k == Throttle || k == PerMinute
}

// Describe words the cause as a clause, such as "the provider is overloaded".
func (k Kind) Describe() string {
	switch k {
	case Window:
		return "a usage window is exhausted"
	case Throttle:
		return "the provider is throttling requests"
	case PerMinute:
		return "a per-minute rate limit was hit"
	case Overloaded:
		return "the provider is overloaded"
	case Network:
		return "the provider could not be reached"
	case Server:
		return "the provider had a server error"
	case ExtraUsage:
		return "the request needs paid extra usage"
	case SpendCap:
		return "the account's spend cap is reached"
	case AdminCap:
		return "a limit set by the workspace's admin is reached"
	case Billing:
		return "the account has a billing problem or no credit"
	case Context:
		return "the conversation is too long for the model"
	case Auth:
		return "the provider refused the login"
	default:
		return "the request failed"
	}
}
