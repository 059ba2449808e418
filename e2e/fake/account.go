package fake

import "encoding/base64"

// The only origins that are answered.
const (
	CodexHost    = "chatgpt.com"
	ClaudeHost   = "api.anthropic.com"
	KimiHost     = "api.kimi.com"
	OpenCodeHost = "opencode.ai"
	ZAIHost      = "api.z.ai"
	MiniMaxHost  = "api.minimax.io"
	CopilotHost  = "api.individual.githubcopilot.com"
)

const claudeLoginHost = "platform.claude.com"

var hosts = []string{CodexHost, ClaudeHost, claudeLoginHost, KimiHost, OpenCodeHost, ZAIHost, MiniMaxHost, CopilotHost}

// The fake account. Secrets are concatenated so that scanners do not take them for real ones.
const (
	Email     = "valet.tester@example.com"
	AccountID = "fake-account-7f3a"
	// SecondAccountID is another Codex account, with a quota of its own.
	SecondAccountID = "fake-account-second"
	ClaudeToken     = "sk-ant-" + "oat01-" + "fakeClaudeAccess0123456789abcdefghij"
	// RefreshedClaudeToken is a later token of the same account. SecondClaudeToken is the second account's.
	RefreshedClaudeToken = "sk-ant-" + "oat01-" + "fakeClaudeRefreshed0123456789abcdefg"
	SecondClaudeToken    = "sk-ant-" + "oat01-" + "fakeClaudeSecond0123456789abcdefghij"
	ClaudeAPIKey         = "sk-ant-" + "api03-" + "fakeClaudeKey0123456789abcdefghijklm"
	RefreshToken         = "fake-" + "refresh-" + "0123456789abcdefghij"
)

// CodexToken is an unsigned JWT with the claim that the hosts read the account from.
func CodexToken(accountID string) string {
	encode := func(part string) string { return base64.RawURLEncoding.EncodeToString([]byte(part)) }
	return encode(`{"alg":"none","typ":"JWT"}`) + "." +
		encode(`{"https://api.openai.com/auth":{"chatgpt_account_id":"`+accountID+`","chatgpt_plan_type":"plus"}}`) + "." +
		encode("unsigned")
}

// PlanKey is the key of a plan beyond Codex and Claude, by its host.
func PlanKey(host string) string { return "fake-" + "plan-key-for-" + host }

// Secrets maps each fake secret to the only host that may receive it; "" means none.
func Secrets() map[string]string {
	secrets := map[string]string{
		CodexToken(AccountID): CodexHost, CodexToken(SecondAccountID): CodexHost, RefreshToken: "",
		ClaudeToken: ClaudeHost, RefreshedClaudeToken: ClaudeHost, SecondClaudeToken: ClaudeHost, ClaudeAPIKey: ClaudeHost,
	}
	for host := range keyPlans {
		secrets[PlanKey(host)] = host
	}
	return secrets
}
