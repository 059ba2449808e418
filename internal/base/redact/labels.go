package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// A label is a name that says its value is secret: DB_PASSWORD, "apiKey", --token, 密码.
type label int

const (
	noLabel   label = iota
	anyKey          // a bare "key" is usually a map's
	qualified       // a secret's name and one more word, as in API_KEY_OPENAI, which may also be a setting about it
	token           // generated, so a plain word is not one
	password        // chosen by a person, so it can be anything
)

const (
	// Cues are parts of names; foreign words are whole labels.
	nameCues         = "pass pw psk _pat secret token key credential auth jsessionid phpsessid"
	foreignPasswords = "密码 密碼 口令 パスワード 비밀번호 пароль Пароль contraseña contraseÑa senha kennwort wachtwoord hasło şifre lösenord salasana khẩu"
	foreignTokens    = "密钥 秘钥 密鑰 金鑰 私钥 令牌 凭证 トークン キー 토큰 токен Токен ключ"
)

type labelPatterns struct {
	password, token, anyKey, qualified *regexp.Regexp // names, in lower case
	afterUser                          *regexp.Regexp
	afterCue                           *regexp.Regexp // a quick test that turns away names such as "author" and "keyboard"
	pointedOut                         *regexp.Regexp // "the key", unlike "cache key"
	link                               *regexp.Regexp // what joins a label to its value
	value                              *regexp.Regexp
	reference                          *regexp.Regexp
	description                        *regexp.Regexp
	count                              *regexp.Regexp // too short for a generated token, as in max_token=8192
	clauseEnd                          *regexp.Regexp
}

var patterns = sync.OnceValue(func() labelPatterns {
	const suffix = `(?:[_.-]?(?:\d+|prod|production|dev|test|staging|old|new|value|base|base64|confirmation))?$`
	return labelPatterns{
		password:  regexp.MustCompile(`(?:pass(?:word|wort|wd|phrase|code|e)|(?:^|[_.-]|db|user|admin|store|key|require)pass|[a-z_.-]pwd|^pwd|(?:^|[_.-])(?:pw|psk))` + suffix),
		qualified: regexp.MustCompile(`(?:^|_)(?:password|secret|token|(?:api|secret|private)_?key)(?:_[a-z]+){1,2}$`),
		token: regexp.MustCompile(`(?:secret|token|credentials?|_auth|_pat|^jsessionid|^phpsessid|` +
			`(?:api|access|secret|private|signing|encryption|licen[cs]e|master|auth|client|app|account|subscription|service|deploy|admin)[_.-]?key)` + suffix),
		anyKey:     regexp.MustCompile(`(?:key|auth)` + suffix),
		afterUser:  regexp.MustCompile(`\b(?:user(?:name)?|login)[: ] ?[\w.@-]+,?\s+$`),
		afterCue:   regexp.MustCompile(`^(?:word|wort|wd|phrase|code|[des])?(?:(?:_[a-z]+){1,2}$|` + suffix + `)`),
		pointedOut: regexp.MustCompile(`(?i)\b(?:the|this|our|new|use|with) key$`),
		link: regexp.MustCompile(`^(?:\\?["'\x60]\]?|\*\*)?(?:` +
			`(?P<assign>=|: ?(?:string|str) = )|(?P<spaced>[ \t]*(?:[:?]=|[=-]>|=|＝)[ \t]*)|` +
			`(?P<below>:\s*?\n\s*(?:\x60{3}\w*\s+)?)|(?P<colon>(?:,\s*|\s+)["']?value["']?[:=] ?| *[:：](?:\*\*)?(?:[ \t]*[|>]-?\n)?[ \t]*|>)|` +
			`(?P<prose>(?: (?:for|of|to|on)(?: \S+){1,3}?)? (?:is|was|ist|lautet|es|est|é)(?: now| just| still)?:?\s+| (?:for|of|to|on)(?: [^\s:]+){1,3}?:\s+|` +
			` ?(?:就?是|为|為|改成|改为|设为|设置为|设置成|は|는|은|[—-] )[:：]? *)|` +
			`(?P<listed>, ?|\(| +\| +)|(?P<beside>(?: to| as)?[ \t]+|))`),
		value: regexp.MustCompile(`^(?:\\"([^"\\\n]+)\\"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|\x60([^\x60\n]+)\x60|[“「‘]([^”」’\n]+)[”」’]|["'\x60]?((?:[!#-&(-_a-~À-ž]|\b"\b)+))`),
		reference: regexp.MustCompile(`^(?:\$[A-Z_a-z]+$|\$[A-Z_][A-Z_0-9]*$|\$[{(]|\{\{|\{\w*\}?$|<[\w -]+>\]?$|<[a-z]+$|%\w+%$|%[sqv]$|[*.x]+$|\[redacted|\[\]|\(?\[[#\w]+\]\(|(?i:your|my)[-_](?i:[a-z_-]*(?:key|token|secret|password)(?:[-_]here)?)$|[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD)$|[a-z_-]+[-_]$|urn:|[=~]$|[~.]*/[a-z.]+/|` +
			`[A-Za-z_][\w.:]*(?:\((?:\)|$|["'a-z_.]+[,)]?\)*$)|\[$)|\w+\.[A-Za-z_.]+\(|[a-z_]+\[[\w+-]+\]$|include$|same-origin$|omit$|[A-Za-z_]+(?:\.[A-Za-z_]+)+!?$|` +
			`(?i:null|nil|none|undefined|true|false|yes|no|string|str|bool|boolean|int|number|any|await|new|password|token|secret)$)`),
		description: regexp.MustCompile(`^(?i:[a-z]+(?:ed|ing|ly|ble)|not|never|always|also|still|too|now|in|an?|the|it|ok|fine|wrong|right|correct|incorrect|invalid|valid|` +
			`empty|blank|weak|strong|short|long|optional|mandatory|hidden|shown|sent|set|unset|reset|lost|gone|broken|unknown|plain|plaintext|cleartext|case-(?:in)?sensitive|secure|insecure|safe|` +
			`flag|value|option|argument|parameter|same|different|there|here|below|above|bad|good|old|stale|error|bug|fix|done|todo|review|falsch|leer|incorrecta|` +
			`(?:step|phase|stage|part|page|screen|version|round|attempt|case|option)-?\d\d?|\d+x\d+\S*|(?:[a-z]+-)?(?:sha|md|aes|rsa|hs|rs|utf|base|argon|pbkdf|oauth|v)-?\d+[a-z]{0,2}\d?|[a-z]+(?:-[a-z]+)+-\d00|\d+-?(?:bit|char|digit|byte|ms$)\w*|\d{1,3}\+?)$`),
		count:     regexp.MustCompile(`^\d{1,5}$`),
		clauseEnd: regexp.MustCompile(`^(?:[.,;!)}]|[ \t]*(?:$|\r?\n|#|[^\x00-\x7f])| (?:and|but|so|please)\b)`),
	}
})

func labelRules() (rules []rule) {
	follow := func(s string, kind label, name span) (span, int) {
		if secret, ok := valueOf(s, kind, name); ok && notReference(secret.of(s)) {
			return secret, secret.end
		}
		return span{}, name.end
	}
	for cue := range strings.FieldsSeq(nameCues) {
		rules = append(rules, rule{cue, func(s, lower string, at int) (span, int) {
			name := nameAround(s, at)
			if rest := lower[min(at+len(cue), name.end):name.end]; rest != "" && !patterns().afterCue.MatchString(rest) {
				return span{}, at
			}
			if s[name.start] != '-' && proseGoesOn(lower[name.end:]) {
				return span{}, name.end
			}
			return follow(s, kindOf(lower, name), name)
		}})
	}
	for kind, cues := range map[label]string{password: foreignPasswords, token: foreignTokens} {
		for cue := range strings.FieldsSeq(cues) {
			rules = append(rules, rule{cue, func(s, _ string, at int) (span, int) { return follow(s, kind, span{at, at + len(cue)}) }})
		}
	}
	return rules
}

// proseGoesOn spares the patterns most labels: those before a plain word or path, which is no value and links to none.
func proseGoesOn(rest string) bool {
	rest, spaced := strings.CutPrefix(strings.TrimLeft(rest, ",."), " ")
	end := inPlainWord.end(rest, 0)
	links := []string{"is", "was", "ist", "lautet", "es", "est", "for", "of", "to", "on", "as", "value"}
	return spaced && end > 0 && isLower(rest[0]) && (end == len(rest) || rest[end] <= ' ') && !slices.Contains(links, rest[:end])
}

var inPlainWord = setOf(smallLetters + "/._-,")

func nameAround(s string, at int) span {
	const longest = 64
	inName := func(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }
	name := span{at, at}
	for name.start > max(0, at-longest) && inName(s[name.start-1]) {
		name.start--
	}
	for name.end < min(len(s), at+longest) && inName(s[name.end]) {
		name.end++
	}
	return name
}

func kindOf(lower string, name span) label {
	p, word := patterns(), lower[name.start:name.end]
	switch {
	case word == "passe" && !strings.HasSuffix(lower[:name.start], "mot de "), word == "oldpwd", word == "1password", strings.HasSuffix(lower[:name.end], "--- pass"):
		return noLabel
	case word == "pass" && !followsUser(lower[max(0, name.start-60):name.start]): // more often a test's result
		return token
	case strings.HasSuffix(word, "-pass") && word[0] != '-': // as in first-pass
		return token
	case word == "token" && strings.HasSuffix(lower[:name.start], "unexpected "): // a parser's
		return anyKey
	case p.password.MatchString(word):
		return password
	case p.token.MatchString(word), word == "key" && p.token.MatchString(strings.ReplaceAll(lower[max(0, name.start-16):name.end], " ", "")):
		return token
	case word == "key" && strings.HasSuffix(lower[:name.start], "my "):
		return token
	case p.qualified.MatchString(word):
		return qualified
	case p.anyKey.MatchString(word):
		return anyKey
	}
	return noLabel
}

// followsUser spares the pattern, which is slow, the many lines of a test run.
func followsUser(before string) bool {
	return (strings.Contains(before, "user") || strings.Contains(before, "login")) && patterns().afterUser.MatchString(before)
}

// valueOf finds the value given to a label, if what follows the label is a secret or stands in for one.
func valueOf(s string, kind label, name span) (span, bool) {
	if kind == noLabel {
		return span{}, false
	}
	p := patterns()
	link := p.link.FindStringSubmatchIndex(s[name.end:min(len(s), name.end+120)])
	linkedBy := func(group string) bool { return link[2*p.link.SubexpIndex(group)] >= 0 }
	at := name.end + link[1]
	match := p.value.FindStringSubmatchIndex(s[at:min(len(s), at+4096)])
	if match == nil {
		return span{}, false
	}
	secret := lastGroup(match, at)
	quoted := secret.end < at+match[1]
	if !quoted {
		secret = withoutEmphasis(s, secret)
		secret.end = secret.start + len(bareValue(s[secret.start:secret.end], s[:name.start]))
	}
	value, word := s[secret.start:secret.end], s[name.start:name.end]
	if value == "" || link[1] == 0 && isAlnum(word[len(word)-1]) {
		return span{}, false
	}

	assigned := linkedBy("assign") || linkedBy("beside") && strings.HasPrefix(word, "--") && value[0] != '-' && !p.description.MatchString(value)
	written := linkedBy("spaced") || linkedBy("colon")
	generated := len(value) >= 8 && !strings.Contains(value, " ") && hasDigit(value) && notWords(value)
	switch {
	case linkedBy("below") && strings.HasPrefix(s[secret.end:], ":"), linkedBy("listed") && !quoted && !strings.Contains(s[name.end:at], "|"):
		return span{}, false // the next key of a map, or the next word of a sentence
	case !quoted && word == strings.ToLower(word) && (value == word || (kind == token || linkedBy("spaced")) && isVariable(value)):
		return span{}, false
	case kind == qualified:
		return secret, (assigned || written) && (generated && len(value) >= 16 && !strings.Contains(value, "/") || looksChosen(value) && strings.Contains(strings.ToLower(word), "password"))
	case kind == anyKey:
		return secret, generated && len(value) >= 16 && (!linkedBy("beside") && !linkedBy("listed") && word != "key" && word == strings.ToUpper(word) ||
			isGenerated(value) && (!hexadecimal().MatchString(value) && !uuid().MatchString(value) || p.pointedOut.MatchString(s[max(0, name.start-16):name.end])))
	case assigned:
		return secret, kind == password || len(value) >= 4 && !p.count.MatchString(value)
	case kind == token && (linkedBy("beside") || linkedBy("below") || linkedBy("listed")):
		return secret, generated && len(value) >= 16
	case linkedBy("below") || linkedBy("listed"):
		return secret, looksChosen(value)
	case kind == token && p.description.MatchString(value) && !quoted:
		return span{}, false
	case kind == token:
		return secret, generated || quoted && written && len(value) >= 6 && !strings.Contains(value, " ") ||
			len(value) >= 6 && !p.description.MatchString(value) && (hasDigit(value) || written && strings.ContainsAny(word, "_-") && p.clauseEnd.MatchString(s[secret.end:]))
	case quoted && !linkedBy("beside"):
		return secret, true
	case p.description.MatchString(value):
		return span{}, false
	case linkedBy("beside"):
		return secret, len(value) >= 4 && !strings.ContainsAny(value, "/.(") && value[0] != '#' && (unlikeAWord(value) || quoted && strings.ToUpper(word) == word)
	}
	return secret, len(value) >= 6 && unlikeAWord(value) || p.clauseEnd.MatchString(s[secret.end:])
}

// emphasized matches a value with the stars of Markdown around it or after it. Stars amid a value are part of it.
var emphasized = text.Pattern(`^\*+([^*]+)\*+[.,;:!?)]*$`, `^([^*]+)\*\*[.,;:!?)]*$`, `^\*\*([^*]+)$`)

func withoutEmphasis(s string, value span) span {
	if match := emphasized().FindStringSubmatchIndex(value.of(s)); match != nil {
		return lastGroup(match, value.start)
	}
	return value
}

// bareValue drops the punctuation that follows an unquoted value, and the rest of a query string or tag.
func bareValue(value, beforeName string) string {
	switch {
	case strings.HasSuffix(beforeName, "?"), strings.HasSuffix(beforeName, "&"):
		value, _, _ = strings.Cut(value, "&")
	case strings.HasSuffix(beforeName, "<"):
		value, _, _ = strings.Cut(value, "</")
	}
	if strings.Contains(value, "(") {
		return strings.TrimRight(value, ".,;")
	}
	return strings.TrimRight(value, `.,;:?)}\`)
}

func unlikeAWord(value string) bool {
	return len(value) >= 4 && (strings.ContainsAny(value, "0123456789@#$%^&*+") || strings.Contains(strings.TrimRight(value, "!"), "!"))
}

// looksChosen is for a password that only its place points to: it needs letters, and a digit or a sign.
func looksChosen(value string) bool {
	return len(value) >= 6 && unlikeAWord(value) && strings.ToUpper(value) != strings.ToLower(value) && !strings.ContainsAny(value, "/.( ") &&
		notReference(value) && !patterns().description.MatchString(value)
}

// isVariable recognises code that passes a secret on by its name, as in token=access_token.
func isVariable(value string) bool {
	return strings.Trim(value, smallLetters+"_") == "" &&
		(strings.HasSuffix(value, "_token") || strings.HasSuffix(value, "_key") || strings.HasSuffix(value, "_password"))
}

// notReference is false for what stands in for a value: a variable, a call, a type, a blank to fill.
func notReference(value string) bool { return !patterns().reference.MatchString(value) }
