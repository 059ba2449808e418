package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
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

// behind makes the rule for a secret that stands before its cue. The secret is the last group of expr, which ends at the cue
// and starts within reach bytes of it.
func behind(cue string, reach int, expr string, accept func(secret string) bool) []rule {
	pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:` + expr + `)$`) })
	return []rule{{cue, func(s, _ string, at int) (span, int) {
		from := max(0, at-reach)
		if match := pattern().FindStringSubmatchIndex(s[from:at]); match != nil {
			if secret := lastGroup(match, from); accept(s[secret.start:secret.end]) {
				return secret, at
			}
		}
		return span{}, at
	}}}
}

const (
	shellWord = `(?:'([^'\n]+)'|"([^"\n]+)"|([^\s'"\x60]+))`
	// arguments is what may stand between a command and one of its flags, continued lines included.
	arguments = `(?: (?:\\\n|[^\n]){0,300}?)??\s`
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
		shape("?key= &key= ?sig= &sig= signature= ?code= &code=", `(?i)[?&]?[a-z]+=([\w%.~+/-]{12,}=*)`, notWords),
		shape("curl", `curl`+arguments+`(?:-u ?|--(?:proxy-)?user[ =])["']?([^\s:"']*:[^\s"']+)`, nil),
		shape("mysql mariadb", `[a-z]+`+arguments+`-p`+shellWord, notReference),
		shape("sshpass docker podman az mongo", `(?:sshpass|(?:docker|podman|az) login|mongo[a-z]*)`+arguments+`-p +`+shellWord,
			func(s string) bool { return notReference(s) && strings.Trim(s, "0123456789") != ":" }),
		shape("redis-cli", `redis-cli`+arguments+`-a +`+shellWord, notReference),
		shape("sqlcmd", `sqlcmd`+arguments+`-P +`+shellWord, notReference),
		shape("convertto-securestring", `(?i:convertto-securestring(?: -\w+)*) `+shellWord, notReference),
		shape("machine", `machine \S+\s+login \S+\s+password (\S+)`, notReference), // .netrc
		shape(":5432:", `:5432:[^\s:]+:[^\s:]+:(\S+)`, notReference),               // .pgpass
		shape("jdbc:oracle:", `jdbc:oracle:\w+:(\w+/\S+)@`, nil),
		shape("auth basicauth httpbasicauth", `(?i:(?:httpbasic|basic)?auth) ?=? ?\(["'][^"'\n]+["'], ?["']([^"'\n]+)["']\)`, notReference),
		shape("login creds credentials", `(?i:login|creds|credentials)(?: with| as| are| is|:)? [\w.@-]+(?: / |[/:])([^\s,;]*[^\s,;.])`, looksChosen),
		shape("mnemonic seed recovery passphrase", `(?i:mnemonic|(?:seed|recovery) phrase)(?:[:=]| is)\s*["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})|`+
			`(?i:passphrase)[:=] ?((?:[a-z]{4,} ){2,9}[a-z]{4,})(?m:$)`, nil),
		behind("@tcp(", 200, `\w+:([^\s"']+)`, notReference),
		behind("password", 60, `["'\x60]?([^\s"'\x60]+)["'\x60]? (?:as|is) (?:the|my|our) (?:\w+ )?`, looksChosen),
		behind("--password-stdin", 300, `echo `+shellWord+` \| [^\n|]+`, notReference),
		shape("identified", `(?i:identified (?:with \w+ )?by) +(?:'([^'\n]+)'|"([^"\n]+)")`, nil),
	)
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

// notWords tells a generated string from a name such as sk-learn-pipeline-v2.
func notWords(s string) bool {
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune("-_./", r) }) {
		if len(part) >= 20 || len(part) >= 6 && (hasDigit(part) && len(strings.TrimRight(part, "0123456789")) != len(part)-1 || changeRate(part) > 0.5) {
			return true
		}
	}
	return false
}

// hasGeneratedPart is stricter than notWords, for prefixes that also start ordinary names.
func hasGeneratedPart(s string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(s, func(r rune) bool { return r == '_' || r == '.' }), func(part string) bool {
		letters := strings.ReplaceAll(part, "-", "")
		return len(letters) >= 16 && notWords(part) && wordShare(letters) < 0.5 && (digitGroups(letters) >= 3 || changeRate(letters) > 0.45)
	})
}

func digitGroups(s string) int {
	return len(strings.FieldsFunc(s, func(r rune) bool { return r < '0' || r > '9' }))
}

// changeRate is how often neighbours differ in class: about 0.6 in random
// letters and digits, and half that in camel case.
func changeRate(s string) float64 {
	changes := 0
	for i := 1; i < len(s); i++ {
		if isUpper(s[i]) != isUpper(s[i-1]) || isLower(s[i]) != isLower(s[i-1]) {
			changes++
		}
	}
	return float64(changes) / float64(len(s))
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
