package redact

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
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
	commit = hex + "a3bf4f1b"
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
		"Use § as the API key", "Here is the key: §", "https://example.com/weather?q=Oslo&appid=§", "next=%2Fcb%3Faccess_token%3D§%26page%3D2",
	}
	passwordPlaces = []string{
		"DB_PASSWORD=§", "PGPASSWORD=§ psql", "password: §", "password = §", `"password": "§"`, "'passwd' => '§',", "Server=db;Pwd=§", "--password §", "--password=§ -v",
		"my password is §", "The password for the admin user is §.", "my password is § and it fails", "密码是§，帮我登录", "数据库密码：§", "パスワードは§です", "пароль: §", "mein Passwort ist §",
		"mysql -u root -p§ shop", "sshpass -p § ssh host", "docker login -u me -p §", "redis-cli -h db -a §", "CREATE USER a IDENTIFIED BY '§'", "**Password:** §",
		"DB_PW=§", `psk="§"`, "DB_PASSWORD\t= §", "PASSWORD ?= §", "password -> §", "user: bob pass: §", "- name: DB_PASSWORD\n  value: §", "wachtwoord: §", "hasło: §", "mật khẩu: §",
		"machine example.com login me password §", "db:5432:app:admin:§", "root:§@tcp(db:3306)/app", `auth=("admin", "§")`,
		"mysql -h db \\\n-p§", "sqlcmd -U sa -P §", "az login -u me -p §", `ConvertTo-SecureString "§" -AsPlainText`,
		"echo § | sudo -S apt update", `echo "§"|sudo -k -S true`, `printf '%s\n' '§' | ssh db sudo -S ls`, "sudo -S ls <<< §", "echo § | passwd --stdin bob",
		"/login?next=%2F%3Fpassword%3D§", "to=%253Fpassword%253D§",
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
		"use § as the password", "§ is my password", "login admin / §", "creds are admin/§", "admin / §", "try root / § on staging", "(qa@example.com / §)", "user bob pass §",
	} {
		checkPlace(t, place, "hunter2")
		checkPlace(t, place, "S3cr3t!p@ss")
	}
	for _, c := range [][2]string{
		{"sign in as bob / §.", "S3cr3t!p@ss"},
		{"bob / §", "Plum7tree972"},
		{"admin / §", "84736291"},
		{"echo '§' | sudo chpasswd", "bob:hunter2"},
		{"password=§", "pässwörd1"},
		{"DB_PASSWORD=§", "ab**cdEfgh"},
		{"DB_PASSWORD=§", "*abcdEfgh"},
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
		"eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiIxIn0." + random,
		"hvs" + "." + random, "dapi" + hex, "dckr_pat" + "_" + random, "glrt" + "-" + random, "re_" + random, "lsv2_pt" + "_" + hex + "_0123456789", "sq0atp" + "-" + random, "1//0" + random + "-" + random,
		"ATATT" + random + "-_" + random + "=AB12", "tp-" + strings.ToLower(random+random), "vck_" + random, "cfut_" + random, "bce-v3/ALTAK-" + random + "/" + hex, "ABSK" + random + "==", "AQ.Ab8" + random, "LS0tLS1CRUdJT" + pem,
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
	"the token is expired", "max_tokens=4096", "max_token=8192", "image: postgres:17-Bookworm", "token = getToken()", "token = nextToken", "password = request.form.password", "API_KEY=$API_KEY", "password=${DB_PASSWORD}", "apiKey: process.env.API_KEY",
	"primary key: user_id", "key=value", "Bearer token authentication", "add Authorization: header parsing", "sk-learn-pipeline-v2", "PWD is unset",
	"http://localhost:3000/@vite/client", "git@example.com:me/repo.git", "ssh://git@example.com/repo", "postgres://app:${PASSWORD}@db", "https://example.com/?page=2&sort=name",
	"AbstractSingletonProxyFactoryBean2Configuration", "/var/folders/49/T/TemporaryItems/Screenshots2024/a", "--- PASS: TestParse2Digits", "3 tests pass: all green", "bypass=true",
	"修复密码重置页面", "密码是错的", "密码 bug 修复", "Unexpected token: '<'", "mysql --port 3306", "docker run -p 8080:80 nginx", "-----BEGIN PUBLIC KEY-----", "use --password-stdin instead", "the --token flag is ignored",
	"password 2FA flow", "Fix password OAuth2 grant", "npm_config_registry", "test_test_something1234567890",
	"token=access_token", "api_key=api_key", "password = hashed_password", "token = tokens[i+1]", "password = models.CharField(max_length=128)", "credentials: 'include'", `["password", "email"]`,
	"password:\n  type: string", "TOKEN_TTL_SECONDS=86400", "PASSWORD_FILE=/run/secrets/db1", "PASSWORD_HASH_ALGO=argon2id", "design token: color-primary-500", "password is case-sensitive", "first pass: 12345ms",
	"what is my password", "login page/oauth2", "re_compile_pattern_cache_v2_entries", "secret_managerClientFactoryV2Builder", "req_" + random, "chatcmpl-" + random + "Ab3dE", "h1:Ab/" + random + random + "=",
	"useOAuth2PKCEFlowWithS256CodeChallenge", "TestHTTP2Server_H2CUpgradeV2_WithTLS13", "Screenshot_2024-03-10_At_10-22-33_PM.png",
	"cd /root/MyApp2 && make", "app/admin/OAuth2Settings", "(using password: YES)", "Unexpected token: 'export'", "mkdir -p build/Release2024", "cargo test -p tokio-util2",
	"admin / editor roles", "cat test | sha256sum", "login with google and OAuth2", "Vue / React18", "the key is in cfgAdvisorMaxNotesPerUpdate or weeklyResetsAtMs", "echo hello | sudo tee /etc/motd", "100% of a%20b", "pip install torch-2.4.1+cu121-cp311-cp311-manylinux2014_x86_64.whl", "Geschwindigkeitsbegrenzung",
	"https://example.com/me/repo/commit/" + commit, "revert " + commit + " to fix the token refresh", "image@sha256:" + hex + hex,
	"trace_id=" + hex, "2026-03-10T10-22-33-123Z_123e4567-e89b-12d3-a456-426614174000.jsonl", "us.anthropic.claude-3-5-sonnet-20241022-v2:0", "pod api-7d9f8b6c5d-x2x4z crashes",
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

func TestOpaqueRunsNeedNoLabel(t *testing.T) {
	for _, secret := range []string{
		random, random + "/p5Gs+0Ju7Fe2AoZ", "key-" + hex, "Q7XV2-LM9TZ-4RB8K-C1WN6-YD3HQ", hex + "." + random[:16], hex + "." + random,
		"abc8Q~" + random + ".-_abcdEF1", "MTE" + random + ".Gab1cD." + random, "qzjxkvbwpfgmhdycnlrtsqzjxkvbwpfg",
	} {
		for _, place := range []string{"§", "why does § fail?", "用§调用", "pk §", "https://example.com/hooks/§/send", "commit with this key §", "git push refuses the PAT §", "${sub}.example.com/hooks/§"} {
			checkPlace(t, place, secret)
		}
	}
	checkPlace(t, "pk §", "0x"+hex+hex)
	checkPlace(t, "my search key, §, is refused", "123e4567-e89b-12d3-a456-426614174000")
	checkPlace(t, "the API rejects § as a key", hex[:16])
}

func TestWrappedKeys(t *testing.T) {
	for _, lineBreak := range []string{"\n", "\r\n", "\n  ", "\\\n", "\n> "} {
		checkPlace(t, "use § please", "sk-ant-"+"api03-"+random+lineBreak+random+lineBreak+"Zk3v9QAA")
		checkPlace(t, "API_KEY=§\nS3_DB2=on", hex+lineBreak+"a3b")
		checkPlace(t, "why does § fail?", random[:14]+lineBreak+random[10:])
	}
}

// A key with no label is known only by how random it looks, so chance lets a few through.
func TestFewBareKeysPass(t *testing.T) {
	for alphabet, length := range map[string]int{
		alphanumeric: 24, alphanumeric + "+/": 40, alphanumeric + "-_": 43, smallLetters + digits: 32, smallLetters: 48, "abcdef" + digits: 32, alphanumeric[26:]: 26,
	} {
		source, passed := rand.New(rand.NewPCG(1, 1)), 0
		for range 2000 {
			key := make([]byte, length)
			for i := range key {
				key[i] = alphabet[source.IntN(len(alphabet))]
			}
			if left := strings.NewReplacer(Mark, "", "…", "").Replace(Secrets(string(key))); len(left) > hashKept {
				passed++
			}
		}
		if passed > 5 {
			t.Errorf("%d of 2000 keys of %d characters from %s passed", passed, length, alphabet)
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

func BenchmarkRedaction(b *testing.B) {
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

func TestAPasswordNeedsNoLabelIfItIsBuiltLikeOne(t *testing.T) {
	for _, password := range []string{"Tr0ub4dor&3x", "Winter2026!", "Admin@123", "p@ssW0rd"} {
		for _, place := range []string{"§", "use admin and § to log in", "unzip -P § a.zip", "The login (test@x.io, §) fails", "ops/§ on staging", "try §."} {
			checkPlace(t, place, password)
		}
	}
	for _, place := range []string{"unzip -P § a.zip", "ldapsearch -D cn=admin -w §", "7z x -p§ a.7z", "http -a bob:§ example.com"} {
		checkPlace(t, place, "Winter2026x")
	}
	checkPlace(t, "use the app password § for smtp", "mcdb bfgg bppv ylan")
	for _, place := range []string{"log in as admin/§", "root:§ should work", "yes § | sudo -S ls", "Admin/§", "admin | §", "login with admin and §", "sign in to staging as bob using §"} {
		checkPlace(t, place, "Winter2026")
	}
	for _, plain := range []string{
		"upgrade to React@18", "see Issue#1234", "Main.java#L10-L20", "echo $Base64Value", "take &Vec3Buffer", "mail Bob1990@example.com", "?a=Foo12&bar=2",
		"My%20Report2", "Outer$Inner$1", "it works on Windows11!", "uses: actions/setupNode@v4", "admin/users2 is slow", "chown root:www-data1 x", "**OAuth2Client**",
		"maxSlice*2", "2*hexCount", "bits&protoHTTP2",
	} {
		if got := Secrets(plain); got != plain {
			t.Errorf("%q became %q", plain, got)
		}
	}
}

func TestAHashKeepsItsStartUnlessSomethingSaysWhatItIs(t *testing.T) {
	const nix = "0c7v2a9m4xk1" + "q8zrj5w3hd6bn1sfy2lp"
	for _, hash := range []string{hex, commit, hex + hex, strings.ToUpper(commit), nix} {
		for _, place := range []string{"§", "I changed it to §, still 401", "git diff §..§", "用§调用", "0x§", "§-ripgrep.drv", "§ broke the token refresh", "§\n§\n§", "https://example.com/hooks/§/send"} {
			if place == "0x§" && hash == nix {
				continue
			}
			in := strings.ReplaceAll(place, "§", hash)
			if got, want := Secrets(in), strings.ReplaceAll(place, "§", hash[:hashKept]+"…"); got != want {
				t.Errorf("%q became %q, want %q", in, got, want)
			}
		}
		for _, place := range []string{"pk §", "commit with this key §", "git push refuses the PAT §"} {
			checkPlace(t, place, hash)
		}
		for _, place := range []string{"commit §", "sha256:§", "https://example.com/me/repo/blob/§/main.go", "/nix/store/§-ripgrep/bin/rg", "~/.cache/§.json"} {
			if in := strings.ReplaceAll(place, "§", hash); Secrets(in) != in {
				t.Errorf("%q became %q", in, Secrets(in))
			}
		}
	}
}

// What is stored is redacted again when it is shown, and must not lose more.
func TestRedactingTwiceChangesNothing(t *testing.T) {
	for _, line := range slices.Concat(linesOf(t, "ordinary.txt"), linesOf(t, "secrets.txt")) {
		if once := Secrets(withoutBrackets.Replace(line)); Secrets(once) != once {
			t.Errorf("%q became %q", once, Secrets(once))
		}
	}
}
