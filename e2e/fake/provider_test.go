package fake_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
)

const (
	codexUsage  = "https://chatgpt.com/backend-api/wham/usage"
	claudeUsage = "https://api.anthropic.com/api/oauth/usage"
	messages    = "https://api.anthropic.com/v1/messages"
	turn        = `{"tools":[{"name":"bash"}],"messages":[{"role":"user","content":"Fix it"}]}`
	title       = `{"system":"You name coding sessions.","messages":[{"role":"user","content":"Fix it"}]}`
)

// start returns a provider, and a GET (or, with a body, POST) through it. Status 0 is a broken connection.
func start(t *testing.T) (*fake.Provider, func(address, body string) (int, string)) {
	p, err := fake.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	proxy, _ := url.Parse(p.URL())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(p.CACert())
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return p, func(address, body string) (int, string) {
		request, _ := http.NewRequest(http.MethodGet, address, strings.NewReader(body))
		if body != "" {
			request.Method = http.MethodPost
		}
		response, err := client.Do(request)
		if err != nil {
			return 0, err.Error()
		}
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(data)
	}
}

func TestUsageFollowsTheQuota(t *testing.T) {
	p, send := start(t)
	check := func(when, codex, claude string) {
		t.Helper()
		_, body := send(codexUsage, "")
		if got := gjson.Get(body, "rate_limit.[allowed,primary_window.used_percent,secondary_window.used_percent]").Raw; got != codex {
			t.Errorf("%s: Codex says %s, want %s", when, got, codex)
		}
		_, body = send(claudeUsage, "")
		if got := gjson.Get(body, "limits.#.percent").Raw; got != claude {
			t.Errorf("%s: Claude says %s, want %s", when, got, claude)
		}
	}
	p.ExhaustFor(time.Hour)
	check("before the turn", "[true,12,34]", "[12,34]")
	send(messages, turn)
	check("after the turn", "[false,100,34]", "[100,34]")
	p.ExhaustUntil(time.Now().Add(48 * time.Hour))
	check("for two days", "[false,12,100]", "[12,100]")
	p.HideReset(false, true)
	if _, body := send(codexUsage, ""); gjson.Get(body, "rate_limit.secondary_window.reset_at").Exists() {
		t.Errorf("a hidden reset is stated: %s", body)
	}
	p.Recover()
	check("recovered", "[true,12,34]", "[12,34]")
}

func TestScriptedReplies(t *testing.T) {
	p, send := start(t)
	check := func(address, body string, wantStatus int, wantText string) {
		t.Helper()
		if status, text := send(address, body); status != wantStatus || !strings.Contains(text, wantText) {
			t.Errorf("%s gave %d %q, want %d with %q", address, status, text, wantStatus, wantText)
		}
	}
	p.Queue(fake.HTTP(529, "overloaded").After(time.Millisecond), fake.Drop())
	p.QueueTitles(fake.Text("Cut").Truncated())
	check(messages, title, 200, "max_tokens")
	check(messages, title, 200, fake.DefaultTitle)
	check(messages, turn, 529, "overloaded")
	check(messages, turn, 0, "EOF")
	check(messages, turn, 200, fake.DefaultText)

	p.OverrideUsage(fake.Redirect("https://elsewhere.invalid/"))
	check(codexUsage, "", 0, "Forbidden")
	p.RestoreUsage()
	p.SetOffline(true)
	check(codexUsage, "", 0, "")
	p.SetOffline(false)
	check(codexUsage, "", 200, fake.Email)
	if refused := p.Requests(fake.Refused); len(refused) != 1 || refused[0].Host != "elsewhere.invalid" {
		t.Errorf("recorded as refused: %v", refused)
	}
}
