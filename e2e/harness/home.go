package harness

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
)

type object = map[string]any

const piSettings = `{
  "retry": {"baseDelayMs": 10},
  "compaction": {"keepRecentTokens": 1},
  "quietStartup": true
}
`

// OMP sits out waits shorter than maxDelayMs by itself, so a test's short reset needs a shorter one.
// The rest stops it from probing local ports and vendor hosts.
const ompSettings = `startup: {setupWizard: false, checkUpdate: false, quiet: true}
dev: {autoqa: false}
marketplace: {autoUpdate: "off"}
disabledProviders: [ollama, llama.cpp, lm-studio, alibaba-coding-plan, charm-hyper, commandcode, kilo, venice, zenmux]
retry: {baseDelayMs: 10, maxDelayMs: 500, maxRetries: 3}
compaction: {keepRecentTokens: 1}
lsp: {enabled: false}
`

const ompLoginScript = `
const db = new (require("bun:sqlite").Database)("agent.db");
db.run("CREATE TABLE IF NOT EXISTS auth_credentials (id INTEGER PRIMARY KEY AUTOINCREMENT, provider TEXT NOT NULL, " +
	"credential_type TEXT NOT NULL, data TEXT NOT NULL, disabled_cause TEXT, identity_key TEXT, " +
	"created_at INTEGER NOT NULL DEFAULT 0, updated_at INTEGER NOT NULL DEFAULT 0)");
for (const [provider, { type, ...data }] of Object.entries(await Bun.stdin.json()))
	db.run("INSERT INTO auth_credentials (provider, credential_type, data) VALUES (?, ?, ?)", [provider, type, JSON.stringify(data)]);
// Of two logins with the same token, the later stays.
db.run("DELETE FROM auth_credentials WHERE id NOT IN (SELECT max(id) FROM auth_credentials GROUP BY provider, data ->> 'access', data ->> 'key')");
db.close();
`

// AddHost puts a host on the world's PATH and logs it in. NewWorld does so for the world's own.
func (w *World) AddHost(host Host) {
	w.t.Helper()
	w.addCommand(host)

	dir := w.agentDir(host)
	if host.IsOMP() {
		w.WriteFile(filepath.Join(dir, "config.yml"), ompSettings)
	} else {
		w.WriteFile(filepath.Join(dir, "settings.json"), piSettings)
		// Pi warns at every start if it cannot download these two. The fake model never searches.
		for _, searcher := range []string{"fd", "rg"} {
			w.WriteFile(filepath.Join(dir, "bin", searcher), "")
		}
	}
	w.logIn(host, object{"openai-codex": login(fake.CodexToken(fake.AccountID), fake.AccountID), "anthropic": login(fake.ClaudeToken, fake.AccountID)})
}

// LogInToSecondAccount replaces Pi's logins, and adds to OMP's.
func (w *World) LogInToSecondAccount() {
	w.t.Helper()
	w.logIn(w.Host, object{"openai-codex": login(fake.CodexToken(fake.SecondAccountID), fake.SecondAccountID)})
}

func login(token, accountID string) object {
	return object{
		"type": "oauth", "access": token, "refresh": fake.RefreshToken, "accountId": accountID,
		"email": strings.TrimPrefix(accountID, fake.AccountID) + fake.Email, "expires": time.Now().AddDate(1, 0, 0).UnixMilli(),
	}
}

func (w *World) logIn(host Host, logins object) {
	w.t.Helper()
	if !host.IsOMP() {
		w.WriteFile(filepath.Join(w.agentDir(host), "auth.json"), w.encode(logins))
		return
	}
	runtime, err := bun()
	w.must(err)
	store := exec.Command(runtime, "-e", ompLoginScript)
	store.Dir, store.Env, store.Stdin = w.agentDir(host), w.environ(), strings.NewReader(w.encode(logins))
	if output, err := store.CombinedOutput(); err != nil {
		w.t.Fatalf("creating OMP's logins: %v\n%s", err, output)
	}
}

func (w *World) agentDir(host Host) string { return filepath.Join(w.Home, "."+host.Command(), "agent") }

// baseEnv is all that a host sees: nothing of the user's logins, proxies or Herdr gets in.
func (w *World) baseEnv() map[string]string {
	caFile := filepath.Join(w.Root, "ca.pem")
	w.WriteFile(caFile, string(w.Provider.CACert()))

	// Compiled code is shared between worlds, which takes most of the time out of a start.
	cache := filepath.Join(Checkout(), ".tools", "cache")
	w.must(os.MkdirAll(filepath.Join(cache, "jiti"), 0o755))
	w.must(os.Symlink(filepath.Join(cache, "jiti"), filepath.Join(w.Temp, "jiti")))

	env := map[string]string{
		"LANG": "C.UTF-8", "TERM": "xterm-256color", "TZ": "UTC",
		"HTTPS_PROXY": w.Provider.URL(), "HTTP_PROXY": w.Provider.URL(), "PI_PROXY": w.Provider.URL(),
		"NODE_EXTRA_CA_CERTS": caFile,
		"PI_OFFLINE":          "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0",
		"NODE_COMPILE_CACHE":                filepath.Join(cache, "node"),
		"BUN_RUNTIME_TRANSPILER_CACHE_PATH": filepath.Join(cache, "bun"),
		"PI_VALET_LOG":                      w.logFile(),
		"GORACE":                            "atexit_sleep_ms=0 log_path=" + w.raceReport(),
	}
	maps.Copy(env, w.systemEnv())
	if w.Plan != CodexWebSocket {
		env["PI_CODEX_WEBSOCKET"] = "0"
	}
	return env
}

func (w *World) encode(value any) string {
	data, err := json.Marshal(value)
	w.must(err)
	return string(data)
}
