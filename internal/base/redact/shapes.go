package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// shape makes the rules for a secret known by its own form, or by the syntax around it.
// The secret is the last group that matches, or the whole match. A nil accept takes all.
func shape(cues, expr string, accept func(secret string) bool) (rules []rule) {
	pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + expr + `)`) })
	find := func(s, _ string, at int) (span, int) {
		if isAlnum(s[at]) && insideWord(s, at) {
			return span{}, at
		}
		match := pattern().FindStringSubmatchIndex(s[at:])
		if match == nil {
			return span{}, at
		}
		secret := lastGroup(match, at)
		if accept != nil && !accept(s[secret.start:secret.end]) {
			secret = span{}
		}
		return secret, at + match[1]
	}
	for cue := range strings.FieldsSeq(cues) {
		rules = append(rules, rule{cue, find})
	}
	return rules
}

// outsidePaths keeps rules from taking a folder for an account, as in /root/MyApp2.
func outsidePaths(rules []rule) []rule {
	for i, r := range rules {
		rules[i].find = func(s, lower string, at int) (span, int) {
			if strings.HasSuffix(s[:at], "/") && !strings.HasSuffix(s[:at], "//") {
				return span{}, at
			}
			return r.find(s, lower, at)
		}
	}
	return rules
}

const (
	shellWord = `(?:'([^'\n]+)'|"([^"\n]+)"|([^\s'"\x60]+))`
	// arguments is what may stand between a command and one of its flags, continued lines included.
	arguments = `(?: (?:\\\n|[^\n]){0,300}?)??\s`
	// readsPassword is a command that takes a password on its standard input.
	readsPassword = `(?:[^\n|]{0,300}?(?:--(?:password-stdin|with-token|passphrase-fd)|passwd\b|\bchpasswd|\bsudo(?: -\w+| \w+)*? -\w*S)|su |kinit)`
	// chosenWord leaves out the punctuation and the Markdown around a word.
	chosenWord = `[\x60*]*([^\s,;\x60]*[^\s,;:.)*\x60])`
)

func shapeRules() []rule {
	return slices.Concat(
		shape("sk-", `sk-[\w-]{12,}`, notWords),
		shape("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(?:gh[pousr]|github_pat)_\w{16,}`, nil),
		shape("sk_ rk_ gsk_ hf_ npm_ r8_ whsec_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ lin_api_ sbp_ ntn_",
			`[a-z8]+_(?:(?:live|test|v1|api)_)?[A-Za-z0-9]{20,}`, notWords),
		shape("glpat- glrt- gldt- glptt- gocspx-", `[A-Za-z]+-[\w.-]{19,}[\w-]`, func(s string) bool { return s != strings.ToLower(s) || notWords(s) }),
		shape("xai- pplx- pypi- nvapi- tvly- csk- pmak- tskey- sq0atp- sq0csp- xkeysib- nrak-", `[A-Za-z0]+-[\w.-]{19,}\w`, notWords),
		shape("re_ rt_ fw_ secret_ sb_secret_ dckr_pat_ glsa_ glc_ sntrys_ sntryu_ figd_ pcsk_ lsv2_ pscale_ rubygems_ nfp_ phx_ pul- pat-na pat-eu hvs. hvb. dp.st. dp.pt. dapi atatt 1//0",
			`(?:1//)?[\w.-]{22,}\w(?:=\w*)?`, hasGeneratedPart),
		// The other model and search providers that Pi and OMP ship.
		shape("tp-", `tp-[a-z0-9]{32,}`, nil),
		shape("vck_ wfr_ fpk_ bt_ ak_ kg_ yolo_ vapi_ cfut_ cpk_ syn_ tgp_v1_ crsr_ jina_ wandb_v1_ aq.a absk bedrock-api-key- bce-v3/ llm|",
			`(?:bce-v3/|LLM\|\d+\|)?[\w.+/-]{22,}\w=*`, hasGeneratedPart),
		shape("ls0tls1crudjt", `LS0tLS1CRUdJT[\w+/]{16,}=*`, nil), // a PEM block in base64
		shape("xox xapp-", `(?:xox[a-z]|xapp)[-.][\w.-]{9,}\w`, nil),
		shape("akia asia ltai", `(?:A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12,24})\b`, nil),
		shape("aiza ya29.", `AIza[\w-]{30,}|ya29\.[\w.-]{19,}\w`, nil),
		shape("sg.", `SG\.[\w-]{16,}\.[\w-]{16,}`, nil),
		shape("age-secret-key-", `AGE-SECRET-KEY-\w+`, nil),
		shape(":aa", `:(AA[\w-]{30,})`, notWords), // Telegram
		shape("eyj", `eyJ[\w-]{8,}(?:\.[\w-]+)*`, func(s string) bool { return strings.Contains(s, ".") }),
		shape("hooks.slack.com/ /api/webhooks/", `(?:hooks\.slack\.com/[a-z]+|/api/webhooks)/([\w/-]{20,})`, hasDigit),

		shape("bearer", `(?i:bearer) +([\w.~+/-]{5,}[\w+/]=*)`, notWords),
		shape("authorization", `(?i:authorization)\\?["']?\s*[:=]\s*\\?["']?(?:(?i:basic|bearer|token|bot|apikey) +([\w.~+/:-]{6,}=*)|([\w.~+/-]{16,}=*))`,
			func(s string) bool { return notWords(s) || len(s) >= 16 && !strings.ContainsAny(s, "._-") }),
		shape("cookie", `(?i:cookie)["']?: *["']?([\w.-]+=[^\s"';]+(?:; ?[\w.-]+=[^\s"';]+)*)`, nil),
		shape("://", `://([^\s/:@"'<>\[]*:[^\s/"'<>]{1,256}|[^\s/:@"'<>\[]*:\d*[^\d\s/:@"'<>][^\s:@"'<>]{1,256}|[\w.~%-]{16,})@[\w\[]`,
			func(s string) bool { return notReference(s[strings.IndexByte(s, ':')+1:]) }),
		shape("?key= &key= ?sig= &sig= signature= ?code= &code= appid=", `(?i)[?&]?[a-z]+=([\w%.~+/-]{12,}=*)`, notWords),
		shape("curl", `curl`+arguments+`(?:-u ?|--(?:proxy-)?user[ =])["']?([^\s:"']*:[^\s"']+)`, nil),
		shape("mysql mariadb", `[a-z]+`+arguments+`-p`+shellWord, notReference),
		shape("sshpass docker podman az mongo", `(?:sshpass|(?:docker|podman|az) login|mongo[a-z]*)`+arguments+`-p +`+shellWord,
			func(s string) bool { return notReference(s) && strings.Trim(s, "0123456789") != ":" }),
		shape("redis-cli", `redis-cli`+arguments+`-a +`+shellWord, notReference),
		shape("ldap", `ldap[a-z]+`+arguments+`-w +`+shellWord, notReference),
		shape("sqlcmd", `sqlcmd`+arguments+`-P +`+shellWord, notReference),
		shape("convertto-securestring", `(?i:convertto-securestring(?: -\w+)*) `+shellWord, notReference),
		// These commands take an account's name, and then its password.
		shape("htpasswd mosquitto_passwd", `\w+(?: -\w+)* -\w*b\w*(?: -\w+(?: \d+)?)*(?: [^\s|>;&]+){1,2} `+shellWord+`(?m:$|\x60| *[|>;&#])`, notReference),
		shape("net rabbitmqctl wpa_passphrase", `(?:net user|rabbitmqctl (?:add_user|change_password)|wpa_passphrase) (?:"[^"\n]+"|[\w.@-]+) `+shellWord,
			func(s string) bool { return notReference(s) && s[0] != '/' && unlikeAWord(s) }),
		shape("sqlplus sqlldr expdp impdp rman", `[a-z]+`+arguments+`(?:userid=)?\w+/([^\s@/]+)(?:@\w| as |(?m:$))`,
			func(s string) bool { return notReference(s) && !strings.Contains(s, ".") }),
		shape("smb rpcclient", `[a-z]+`+arguments+`(?:-U ?|--user[ =])["']?[\w.@\\/-]+%([^\s"']+)`, notReference),
		shape("pass:", `pass:(\S+)`, func(s string) bool { return notReference(s) && unlikeAWord(s) }), // OpenSSL's
		shape("machine", `machine \S+\s+login \S+\s+password (\S+)`, notReference),                     // .netrc
		shape(":5432:", `:5432:[^\s:]+:[^\s:]+:(\S+)`, notReference),                                   // .pgpass
		shape("jdbc:oracle:", `jdbc:oracle:\w+:(\w+/\S+)@`, nil),
		shape("auth basicauth httpbasicauth login", `(?i:(?:httpbasic|basic)?auth|login) ?=? ?\(["'][^"'\n]+["'], ?["']([^"'\n]+)["']\)`, notReference),
		shape("login creds credentials", `(?i:login|creds|credentials)(?: with| as| are| is|:)? [\w.@-]+(?: / |[/:])`+chosenWord, looksChosen),
		shape("log sign", `(?i:(?:log|sign)(?:ged|ed)? ?-?[io]n)(?: to \S+)? (?:with|as|using) [a-z][\w.@-]*(?:,| and| with| using) `+chosenWord,
			func(s string) bool { return len(s) >= 8 && isMixed(s) && looksChosen(s) }),
		shape("mnemonic seed recovery passphrase", `(?i:mnemonic|(?:seed|recovery) phrase)(?:[:=]| is)\s*["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})|`+
			`(?i:passphrase)[:=] ?((?:[a-z]{4,} ){2,9}[a-z]{4,})(?m:$)`, nil),
		[]rule{{"@tcp(", passwordBeforeTCP}, {" as ", namedAfterwards}, {" is ", namedAfterwards}, {" for ", namedAfterwards}},
		outsidePaths(shape("admin root postgres guest", `(?i:admin|administrator|root|postgres|guest)[/:]`+chosenWord,
			func(s string) bool {
				return looksChosen(s) && s != strings.ToLower(s) && !strings.ContainsAny(s, ":@") && !imageTag().MatchString(s)
			})),
		shape("app", `(?i:app password)(?: is|:)? ((?:[a-z]{4} ){3}[a-z]{4})\b`, nil), // Google's
		shape("echo printf yes", `(?:echo|printf|yes)(?: -[en]+| ["']%s(?:\\n)?["'])? +`+shellWord+` *\| *`+readsPassword, notReference),
		shape("sudo", `sudo`+arguments+`-k?S\b[^\n<]{0,300}<<< *`+shellWord, notReference),
		[]rule{{" / ", passwordAfterSlash}, {" | ", passwordAfterSlash}},
		shape("identified", `(?i:identified (?:with \w+ )?by) +(?:'([^'\n]+)'|"([^"\n]+)")`, nil),
	)
}

var (
	imageTag   = text.Pattern(`^\d{1,2}-[A-Za-z]+\d?$`) // as in postgres:17-Bookworm
	afterSlash = text.Pattern(`^ [/|] ` + chosenWord)
	// builtLikePassword has a digit and a sign, or a capital and digits in two places.
	builtLikePassword = text.Pattern(`\d.*[`+passwordSigns+`]|[`+passwordSigns+`].*\d`, `^[A-Z][a-z]+\d+[A-Za-z]+\d\w*$`)
	pin               = text.Pattern(`^\d{6,9}$`)
	account           = text.Pattern(`(?i)\b(?:admin|administrator|root|postgres|guest|ubuntu|user|test|demo)$`, `\w@[\w.-]+$`)
	secretRole        = text.Pattern(`^ \w+ (?:the|my|our|an?) (?:\w+ ){0,2}?(?:(password)|(?:api_?)?key|token|secret)\b`)
)

// wordBefore returns the word that ends at the offset, without its quotes.
func wordBefore(s string, at int) span {
	const longest, quotes = 300, "\"'`"
	from := max(0, at-longest)
	end := from + len(strings.TrimRight(s[from:at], quotes))
	start := end
	for start > from && s[start-1] > ' ' && strings.IndexByte(quotes, s[start-1]) < 0 {
		start--
	}
	return span{start, end}
}

// namedAfterwards finds the X of "use X as the API key" and of "X is my password".
func namedAfterwards(s, lower string, at int) (span, int) {
	if word := wordBefore(s, at); unlikeAWord(word.of(s)) {
		role := secretRole().FindStringSubmatch(lower[at:min(len(s), at+nearby)])
		if role != nil && (isGenerated(word.of(s)) && notReference(word.of(s)) || role[1] != "" && looksChosen(word.of(s))) {
			return word, at
		}
	}
	return span{}, at
}

// passwordBeforeTCP reads the address that Go's MySQL driver takes, user:password@tcp(host).
func passwordBeforeTCP(s, _ string, at int) (span, int) {
	if _, password, ok := strings.Cut(wordBefore(s, at).of(s), ":"); ok && notReference(password) {
		return span{at - len(password), at}, at
	}
	return span{}, at
}

// passwordAfterSlash finds the password in "admin / hunter2" and "admin | Hunter2". Any two words can
// stand so, which is why it must be built like a password unless the first word is plainly an account.
func passwordAfterSlash(s, _ string, at int) (span, int) {
	if match := afterSlash().FindStringSubmatchIndex(s[at:min(len(s), at+nearby)]); match != nil {
		secret := lastGroup(match, at)
		word, afterAccount := secret.of(s), account().MatchString(wordBefore(s, at).of(s))
		if s[at+1] == '|' && (!afterAccount || !isMixed(word)) { // more often a pipe or a table
			return span{}, at
		}
		if looksChosen(word) && (afterAccount || isMixed(word) && builtLikePassword().MatchString(word)) || afterAccount && pin().MatchString(word) {
			return secret, secret.end
		}
	}
	return span{}, at
}

// lastGroup locates the last group that took part in a match made at offset at.
func lastGroup(match []int, at int) span {
	i := len(match) - 2
	for match[i] < 0 {
		i -= 2
	}
	return span{at + match[i], at + match[i+1]}
}

// insideWord does not count the letter of an escape such as \n as part of a word.
func insideWord(s string, at int) bool {
	return at > 0 && isAlnum(s[at-1]) && (at < 2 || s[at-2] != '\\')
}

var keyBlock = sync.OnceValues(func() (begin, body *regexp.Regexp) {
	const gap = `(?:\s|\\[rn]|[>"'+,#])+`
	return regexp.MustCompile(`^BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-*`),
		regexp.MustCompile(`^(?:` + gap + `(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)*` +
			`(?:(?:` + gap + `)?[A-Za-z0-9+/=]{16,})*(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]+(?m:\r?$))?`)
})

// privateKey finds a PEM or PGP block. One with no end line stops where its base64 does.
func privateKey(s, _ string, at int) (span, int) {
	const longestKey = 16 << 10
	begin, body := keyBlock()
	head := begin.FindString(s[at:])
	if head == "" {
		return span{}, at
	}
	end := at + len(head)
	rest := s[end:min(len(s), end+longestKey)]
	if before, after, ok := strings.Cut(rest, "PRIVATE KEY"); ok && strings.Contains(before[max(0, len(before)-40):], "END ") {
		end += len(rest) - len(strings.TrimLeft(strings.TrimPrefix(after, " BLOCK"), "-"))
	} else {
		end += len(body.FindString(s[end:]))
	}
	return span{len(strings.TrimRight(s[:at], "-")), end}, end
}
