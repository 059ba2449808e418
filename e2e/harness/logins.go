package harness

import (
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
)

// SignIn gives a host a subscription's token. It replaces Pi's logins, and adds to OMP's.
func (w *World) SignIn(host Host, provider, token, accountID string) {
	w.t.Helper()
	w.logIn(host, object{provider: login(token, accountID)})
}

// ExpireClaudeLoginAt has the world's host take its Claude token for expired from a time on.
func (w *World) ExpireClaudeLoginAt(at time.Time) {
	w.t.Helper()
	// The hosts renew a token this long before its end.
	margin := 5 * time.Minute
	if w.Host.IsOMP() {
		margin = time.Minute
	}
	claude := login(fake.ClaudeToken, fake.AccountID)
	claude["expires"] = at.Add(margin).UnixMilli()
	w.logIn(w.Host, object{"openai-codex": login(fake.CodexToken(fake.AccountID), fake.AccountID), "anthropic": claude})
}
