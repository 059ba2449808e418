package fake

import "encoding/base64"

// The only origins that are answered.
const (
	CodexHost  = "chatgpt.com"
	ClaudeHost = "api.anthropic.com"
)

// The fake account. Secrets are concatenated so that scanners do not take them for real ones.
const (
	Email     = "valet.tester@example.com"
	AccountID = "fake-account-7f3a"
	// SecondAccountID is another Codex account, with a quota of its own.
	SecondAccountID = "fake-account-second"
	ClaudeToken     = "sk-ant-" + "oat01-" + "fakeClaudeAccess0123456789abcdefghij"
	ClaudeAPIKey    = "sk-ant-" + "api03-" + "fakeClaudeKey0123456789abcdefghijklm"
	RefreshToken    = "fake-" + "refresh-" + "0123456789abcdefghij"
)

// CodexToken is an unsigned JWT with the claim that the hosts read the account from.
func CodexToken(accountID string) string {
	encode := func(part string) string { return base64.RawURLEncoding.EncodeToString([]byte(part)) }
	return encode(`{"alg":"none","typ":"JWT"}`) + "." +
		encode(`{"https://api.openai.com/auth":{"chatgpt_account_id":"`+accountID+`","chatgpt_plan_type":"plus"}}`) + "." +
		encode("unsigned")
}

// Secrets maps each fake secret to the only host that may receive it; "" means none.
func Secrets() map[string]string {
	return map[string]string{
		CodexToken(AccountID): CodexHost, CodexToken(SecondAccountID): CodexHost, ClaudeToken: ClaudeHost, ClaudeAPIKey: ClaudeHost, RefreshToken: "",
	}
}
