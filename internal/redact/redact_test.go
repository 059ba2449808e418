package redact

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	random = "q7Xv2Lm9" + "Tz4Rb8Kc" + "1Wn6Yd3H"
	hex    = "9f86d081884c7d65" + "9a2feaa0c55ad015"
	pem    = "MIIEvQIBADANBgkq" + "hkiG9w0BAQEFAASC" + "BKcwggSjAgEAAoIB"
	begin  = "-----BEGIN " + "RSA PRIVATE KEY-----"
	end    = "-----END " + "RSA PRIVATE KEY-----"
)

// In each place, § is where the secret stands.
var (
	tokenPlaces = []string{
		"API_KEY=§", "export GITHUB_TOKEN='§'", `{"apiKey": "§", "n": 1}`, `{\"access_token\":\"§\"}`, "client_secret: §\nname: x", "x-api-key: §",
		"Authorization: Bearer §", `-H "authorization: Basic §"`, "tool --token § run", "tool --api-key=§", "my api key is §, thanks", "use the token § for it",
		"https://example.com/cb?access_token=§&page=2", "https://example.com/maps?key=§", "https://§@example.com/repo.git", "//registry.example.com/:_authToken=§",
		"STRIPE_KEY=§", "aws_secret_access_key = §", "密钥是§，别外传", "token：§", `const secret = "§";`, `headers["X-Auth-Token"] = "§"`, "<token>§</token>",
		"API_KEY_OPENAI=§", "GITHUB_PAT=§", "JSESSIONID=§", "my key is §", "here is my key:\n§", "my API key:\n\n```\n§\n```", `{"name":"API_TOKEN","value":"§"}`, `<add key="ApiKey" value="§"/>`,
		`os.environ.setdefault("API_KEY", "§")`, "echo § | docker login --password-stdin",
	}
	passwordPlaces = []string{
		"DB_PASSWORD=§", "PGPASSWORD=§ psql", "password: §", "password = §", `"password": "§"`, "'passwd' => '§',", "Server=db;Pwd=§", "--password §", "--password=§ -v",
		"my password is §", "The password for the admin user is §.", "my password is § and it fails", "密码是§，帮我登录", "数据库密码：§", "パスワードは§です", "пароль: §", "mein Passwort ist §",
		"mysql -u root -p§ shop", "sshpass -p § ssh host", "docker login -u me -p §", "redis-cli -h db -a §", "CREATE USER a IDENTIFIED BY '§'", "**Password:** §",
		"DB_PW=§", `psk="§"`, "DB_PASSWORD\t= §", "PASSWORD ?= §", "password -> §", "user: bob pass: §", "- name: DB_PASSWORD\n  value: §", "wachtwoord: §", "hasło: §", "mật khẩu: §",
		"machine example.com login me password §", "db:5432:app:admin:§", "root:§@tcp(db:3306)/app", `auth=("admin", "§")`,
		"mysql -h db \\\n-p§", "sqlcmd -U sa -P §", "az login -u me -p §", `ConvertTo-SecureString "§" -AsPlainText`,
	}
)

func checkPlace(t interface{ Errorf(string, ...any) }, place, secret string) {
	in := strings.Replace(place, "§", secret, 1)
	if got, want := Secrets(in), strings.Replace(place, "§", Mark, 1); got != want {
		t.Errorf("%q became %q, want %q", in, got, want)
	}
}

func TestLabelledSecrets(t *testing.T) {
	for _, place := range tokenPlaces {
		checkPlace(t, place, random)
		checkPlace(t, place, hex)
	}
	for _, place := range passwordPlaces {
		for _, secret := range []string{"hunter2", "swordfish", "S3cr3t!p@ss", "123456"} {
			checkPlace(t, place, secret)
		}
	}
	// Here a plain word would be ordinary text.
	for _, place := range []string{
		"PASSWORD_ADMIN=§", "Password:\n§", "| password | § |", "define('DB_PASSWORD', '§');", `setPassword("§")`, "requirepass §", "keytool -storepass §",
		"use § as the password", "§ is my password", "login admin / §", "creds are admin/§",
	} {
		checkPlace(t, place, "hunter2")
		checkPlace(t, place, "S3cr3t!p@ss")
	}
	for _, c := range [][2]string{
		{"password=§", "pässwörd1"},
		{"password: §", "2024Spring"},
		{"PASSWORD=§", `pass"w0rd`},
		{"passphrase: §", "correct horse battery staple"},
		{"mnemonic: §", strings.Repeat("abandon ", 11) + "about"},
		{"jdbc:oracle:thin:§@db:1521", "scott/tiger"},
		{"curl https://example.com \\\n  -u §", "me:hunter2"},
		{`password="§"`, "correct horse battery"},
		{"log in with password § please", "hunter2"},
		{"change the password to §", "Tr0ub4dor"},
		{"postgres://§@db.example.com:5432/app", "admin:p@ss"},
		{"redis://§@cache", ":hunter2"},
		{"amqp://§@broker/", "guest:a/b"},
		{"curl -s -u § https://example.com", "me:hunter2"},
		{"Cookie: §", "sid=abc; theme=dark"},
		{"https://hooks.slack.com/services/§", "T0000/B0000/" + random},
		{"API_TOKEN=§", "123e4567-e89b-12d3-a456-426614174000"},
	} {
		checkPlace(t, c[0], c[1])
	}
}

func TestSecretsKnownByShape(t *testing.T) {
	for _, secret := range []string{
		"sk-" + random, "sk-ant-" + "oat01-" + random, "sk-proj-" + hex, "sk_" + "live_" + random, "ghp" + "_" + random, "github_pat" + "_" + random,
		"glpat" + "-" + random, "xoxb" + "-1234-" + random, "AKIA" + "ABCDEFGH23456789", "AIza" + random + "abcdefghijk", "ya29" + "." + random, "hf_" + random, "npm_" + random,
		"eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiIxIn0." + random, random + "/p5Gs+0Ju7Fe2AoZ",
		"hvs" + "." + random, "dapi" + hex, "dckr_pat" + "_" + random, "glrt" + "-" + random, "re_" + random, "lsv2_pt" + "_" + hex + "_0123456789", "sq0atp" + "-" + random, "1//0" + random + "-" + random,
		"ATATT" + random + "-_" + random + "=AB12", "key-" + hex, hex + "-us21", hex + "." + random[:16], "abc8Q~" + random + ".-_abcdEF1", "MTE" + random + ".Gab1cD." + random, "LS0tLS1CRUdJT" + pem,
		begin + "\n" + pem + "\nAb==\n" + end, begin + `\n` + pem + `\n` + end, begin + " " + pem + " " + end,
	} {
		for _, place := range []string{"§", "why does § fail?", "用§调用", "(§)"} {
			checkPlace(t, place, secret)
		}
	}
	checkPlace(t, "§\nwhy is it rejected?", begin+"\n"+pem+"\n"+pem+"\nAb==")
	checkPlace(t, "§", begin+"\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n"+pem)
}

var ordinary = []string{
	"fix the token refresh bug", "rename `password_reset_form`", "revert " + hex + "a3bf4f1b", "commit: " + hex, "row 123e4567-e89b-12d3-a456-426614174000",
	"the password is wrong", "my password is not accepted", "the password is hashed with bcrypt", "Reset password: the email never arrives", "password: string", "password reset flow",
	"the token is expired", "max_tokens=4096", "token = getToken()", "token = nextToken", "password = request.form.password", "API_KEY=$API_KEY", "password=${DB_PASSWORD}", "apiKey: process.env.API_KEY",
	"primary key: user_id", "cache key: " + hex, "key=value", "Bearer token authentication", "add Authorization: header parsing", "sk-learn-pipeline-v2", "task-" + hex, "PWD is unset",
	"http://localhost:3000/@vite/client", "git@example.com:me/repo.git", "ssh://git@example.com/repo", "postgres://app:${PASSWORD}@db", "https://example.com/?page=2&sort=name",
	"AbstractSingletonProxyFactoryBean2Configuration", "/var/folders/49/T/TemporaryItems/Screenshots2024/a", "--- PASS: TestParse2Digits", "3 tests pass: all green", "bypass=true",
	"修复密码重置页面", "密码是错的", "密码 bug 修复", "Unexpected token: '<'", "mysql --port 3306", "docker run -p 8080:80 nginx", "-----BEGIN PUBLIC KEY-----", "use --password-stdin instead", "the --token flag is ignored",
	"password 2FA flow", "Fix password OAuth2 grant", "npm_config_registry", "test_test_something1234567890",
	"token=access_token", "api_key=api_key", "password = hashed_password", "token = tokens[i+1]", "password = models.CharField(max_length=128)", "credentials: 'include'", `["password", "email"]`,
	"password:\n  type: string", "TOKEN_TTL_SECONDS=86400", "PASSWORD_FILE=/run/secrets/db1", "PASSWORD_HASH_ALGO=argon2id", "design token: color-primary-500", "password is case-sensitive", "first pass: 12345ms",
	"what is my password", "login page/oauth2", "re_compile_pattern_cache_v2_entries", "secret_managerClientFactoryV2Builder", "req_" + random, "chatcmpl-" + random + "Ab3dE", "h1:Ab/" + random + random + "=",
	"useOAuth2PKCEFlowWithS256CodeChallenge", "TestHTTP2Server_H2CUpgradeV2_WithTLS13", "Screenshot_2024-03-10_At_10-22-33_PM.png",
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, s := range ordinary {
		if got := Secrets(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestAnySecretGoesAmongAnyText(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom(ordinary), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.SampledFrom(append(tokenPlaces, passwordPlaces...)).Draw(t, "place")
		secret := rapid.StringMatching(`[a-z]{2}[0-9][A-Za-z0-9]{17,50}`).Draw(t, "secret")
		around := append(append(lines.Draw(t, "before"), place), lines.Draw(t, "after")...)
		checkPlace(t, strings.Join(around, "\n"), secret)
	})
}

// A key with no label is known only by how random it looks, so chance lets a few through.
func TestFewBareKeysPass(t *testing.T) {
	const alphabet = smallLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	for signs, length := range map[string]int{"": 32, "+/": 40, "-_": 43} {
		source, passed := rand.New(rand.NewPCG(1, 1)), 0
		for range 1000 {
			key := make([]byte, length)
			for i := range key {
				key[i] = (alphabet + signs)[source.IntN(len(alphabet+signs))]
			}
			if !strings.Contains(Secrets(string(key)), Mark) {
				passed++
			}
		}
		if passed > 25 {
			t.Errorf("%d of 1000 keys of %d characters passed", passed, length)
		}
	}
}

func FuzzSecrets(f *testing.F) {
	for _, place := range append(tokenPlaces, passwordPlaces...) {
		f.Add(strings.Replace(place, "§", random, 1))
	}
	f.Add(begin + "\n" + pem)
	f.Fuzz(func(t *testing.T, s string) {
		const key = "ghp" + "_" + random
		got := Secrets(s + " " + key)
		if strings.HasSuffix(got, key) || utf8.ValidString(s) && !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}

func BenchmarkSecrets(b *testing.B) {
	for name, s := range map[string]string{
		"name":  "0310｜Fix｜Handle checkout callback errors｜testing",
		"prose": strings.Repeat("The sidebar does not collapse on small screens, so the content is pushed out of view.\n", 10000),
		"cues":  strings.Repeat(strings.Join(ordinary, "\n"), 500),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				Secrets(s)
			}
		})
	}
}
