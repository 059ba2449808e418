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

const shellWord = `(?:'([^'\n]+)'|"([^"\n]+)"|([^\s'"\x60]+))`

func shapeRules() []rule {
	return slices.Concat(
		shape("sk-", `sk-[\w-]{12,}`, notWords),
		shape("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(?:gh[pousr]|github_pat)_\w{16,}`, nil),
		shape("sk_ rk_ gsk_ hf_ npm_ r8_ whsec_ dop_v1_ shpat_ lin_api_ sbp_ ntn_",
			`[a-z8]+_(?:(?:live|test|v1|api)_)?[A-Za-z0-9]{20,}`, notWords),
		shape("glpat- xai- pplx- pypi- gocspx- nvapi- tvly-", `[A-Za-z]+-[\w.-]{19,}\w`, notWords),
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
		shape("curl", `curl(?: [^\n]{0,300}?)? (?:-u ?|--(?:proxy-)?user[ =])["']?([^\s:"']*:[^\s"']+)`, nil),
		shape("mysql mariadb", `[a-z]+(?: [^\n]{0,200}?)? -p`+shellWord, notReference),
		shape("sshpass docker podman mongo", `(?:sshpass|(?:docker|podman) login|mongo[a-z]*)(?: [^\n]{0,200}?)?? -p +`+shellWord,
			func(s string) bool { return notReference(s) && strings.Trim(s, "0123456789") != ":" }),
		shape("redis-cli", `redis-cli(?: [^\n]{0,200}?)? -a +`+shellWord, notReference),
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

// randomStrings finds keys that have neither prefix nor label. They mix both
// cases, which hashes and UUIDs do not.
func randomStrings(s string) (found []span) {
	const shortest = 32
	for start := 0; start < len(s); start++ {
		if s[start] == '/' {
			continue
		}
		end := start
		for end < len(s) && (isAlnum(s[end]) || s[end] == '+' || s[end] == '/') {
			end++
		}
		if end-start >= shortest && isRandom(s[start:end]) && !isChecksumLabel(s[:start]) {
			found = append(found, span{start, end})
		}
		start = end
	}
	return found
}

func isRandom(s string) bool {
	var upper, lower int
	for i := range len(s) {
		if isUpper(s[i]) {
			upper++
		} else if isLower(s[i]) {
			lower++
		}
	}
	return min(upper, lower)*4 >= len(s) && hasDigit(s) && strings.Count(s, "/")*10 < len(s) && changeRate(s) > 0.45
}

func isChecksumLabel(before string) bool {
	for _, label := range []string{"sha256-", "sha384-", "sha512-", "SHA256:", "h1:"} {
		if strings.HasSuffix(before, label) {
			return true
		}
	}
	return false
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
