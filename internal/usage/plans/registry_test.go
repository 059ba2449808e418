package plans

import (
	"os"
	"testing"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

func login(provider, baseURL string, subscription bool) protocol.Identified {
	return protocol.Identified{Model: protocol.Model{Provider: provider}, BaseURL: baseURL, Subscription: subscription}
}

// asked says how a login is checked: by a URL, by the host's report, by responses alone, or not at all.
func asked(login protocol.Identified) string {
	switch source := SourceFor(login); {
	case source.Plan == "":
		return "none"
	case source.Check == nil:
		return "live"
	case source.Check.Request == nil:
		return "report"
	default:
		return source.Check.Request.URL
	}
}

func TestWhereASignInIsChecked(t *testing.T) {
	const claude, codex = "https://api.anthropic.com/api/oauth/usage", "https://chatgpt.com/backend-api/wham/usage"
	for _, c := range []struct {
		provider, baseURL string
		// alone is for a host with no report of the login, and reported for one that has it.
		alone, reported string
		keysArePaid     bool
	}{
		{"anthropic", "https://api.anthropic.com", claude, "report", true},
		{"anthropic", "https://API.anthropic.com:443/v1", claude, "report", true},
		{"openai-codex", "https://chatgpt.com/backend-api", codex, codex, true},
		{"openai", "https://chatgpt.com/backend-api", codex, codex, true},
		{"openai", "https://api.openai.com/v1", "none", "none", true},
		{"anthropic", "http://api.anthropic.com", "none", "none", true},
		{"anthropic", "https://api.anthropic.com.example.com", "none", "none", true},
		{"anthropic", "https://api.anthropic.com:8443", "none", "none", true},
		{"anthropic", "https://me@api.anthropic.com", "none", "none", true},
		{"anthropic", "https://chatgpt.com", "none", "none", true},
		{"anthropic", "", "none", "none", true},
		{"work", "https://api.anthropic.com", "none", "report", true},
		{"zai", "https://api.z.ai/api/anthropic", "https://api.z.ai/api/monitor/usage/quota/limit", "report", false},
		{"zai-coding-cn", "https://open.bigmodel.cn/api/coding/paas/v4", "https://open.bigmodel.cn/api/monitor/usage/quota/limit", "report", false},
		{"zai", "https://proxy.example.com", "none", "none", false},
		{"kimi-coding", "https://api.kimi.com/coding/v1", "https://api.kimi.com/coding/v1/usages", "report", false},
		{"minimax-cn", "https://api.minimaxi.com/anthropic", "https://api.minimaxi.com/v1/token_plan/remains", "report", false},
		{"opencode-go", "https://opencode.ai/zen/go", "https://opencode.ai/zen/go/v1/usage", "report", false},
		{"opencode-go", "https://opencode.ai/inference/go/openai/v1", "https://opencode.ai/inference/go/v1/usage", "report", false},
		{"opencode-go", "https://opencode.ai/inference/google", "none", "none", false},
		{"github-copilot", "https://api.individual.githubcopilot.com", "live", "report", false},
		{"ollama-cloud", "https://ollama.com", "none", "none", false},
		{"next-years-plan", "https://example.com", "none", "report", false},
	} {
		signIn, key := login(c.provider, c.baseURL, true), login(c.provider, c.baseURL, false)
		alone := asked(signIn)
		signIn.HostReports = true
		if alone != c.alone || asked(signIn) != c.reported || IsPayPerUse(signIn) {
			t.Errorf("%+v: got %s, and with a report %s", c, alone, asked(signIn))
		}
		wantForKey := c.alone
		if c.keysArePaid {
			wantForKey = "none"
		}
		if IsPayPerUse(key) != c.keysArePaid || asked(key) != wantForKey {
			t.Errorf("%+v: with a key, got %s", c, asked(key))
		}
	}
}

func TestEachPlanIsWhole(t *testing.T) {
	owners := map[string]Plan{}
	for _, d := range definitions() {
		if d.name == "" || (d.read != nil) != (len(d.routes) > 0 && len(d.keep) > 0 && d.request.Method != "") {
			t.Errorf("%s needs a name, and all of read, routes, keep and request or none", d.id)
		}
		for _, provider := range d.providers {
			if other, taken := owners[provider]; taken {
				t.Errorf("%s and %s both claim %s", d.id, other, provider)
			}
			owners[provider] = d.id
		}
	}
}

func TestTheExtensionsPlansAreCurrent(t *testing.T) {
	want, err := TypeScript()
	if got, _ := os.ReadFile("../../../extension/usage/plans.gen.ts"); err != nil || string(got) != want {
		t.Errorf("extension/usage/plans.gen.ts is stale: run `make generate` (%v)", err)
	}
}
