package redact

import (
	"regexp"
	"strings"
	"sync"
)

// hexKey is a key that only a few signs set apart from a hash: Z.AI's, Mailchimp's, Twilio's and Mailgun's.
var hexKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[0-9a-f]{32}(?:\.[A-Za-z0-9]{16}|-us\d+)|(?:SK|key-)[0-9a-f]{32})$`)
})

// randomStrings finds keys that have neither a known prefix nor a label, in either
// alphabet of base64. They mix both cases, which hashes and UUIDs do not.
func randomStrings(s string) []span {
	const shortest = 32
	var found []span
	for start := 0; start < len(s); start++ {
		end := start
		for end < len(s) && isKeyByte[s[end]] {
			end++
		}
		if end-start >= shortest && !isChecksum(s, start) {
			for _, signs := range []string{"+/", "-_.~"} {
				for _, run := range runsIn(s, span{start, end}, signs) {
					whole := s[run.start:run.end]
					if key := withoutPrefix(whole); len(key) >= shortest && isRandom(key) || len(whole) > shortest && hexKey().MatchString(whole) {
						found = append(found, run)
					}
				}
			}
		}
		start = end
	}
	return found
}

const smallLetters = "abcdefghijklmnopqrstuvwxyz"

var isKeyByte = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlnum(byte(c)) || strings.ContainsRune("+/-_.~", rune(c))
	}
	return table
}()

// runsIn splits part of s into its runs of letters, digits and signs.
func runsIn(s string, part span, signs string) (runs []span) {
	for start := part.start; start < part.end; start++ {
		if s[start] == '/' {
			continue
		}
		if start == part.start && s[start] == '-' { // a flag's letter
			start++
			continue
		}
		// A host's name and the plain words of its path are no part of a key.
		if rest := strings.TrimLeft(s[start:part.end], smallLetters); start > part.start && !isAlnum(s[start-1]) && strings.HasPrefix(rest, "/") {
			start = part.end - len(rest)
			continue
		}
		end := start
		for end < part.end && (isAlnum(s[end]) || strings.IndexByte(signs, s[end]) >= 0) {
			end++
		}
		runs = append(runs, span{start, start + len(strings.TrimRight(s[start:end], "."))})
		start = end
	}
	return runs
}

// withoutPrefix drops the word in front of an id, such as chatcmpl-, which would make it as long as a key.
func withoutPrefix(s string) string {
	if rest := strings.TrimLeft(s, smallLetters); len(s)-len(rest) >= 2 && strings.IndexAny(rest, "-_.") == 0 {
		return withoutPrefix(rest[1:])
	}
	return s
}

// isRandom allows for the share of each case, and the rate of change, that chance gives a short key.
func isRandom(s string) bool {
	var upper, lower, signs int
	for i := range len(s) {
		switch {
		case isUpper(s[i]):
			upper++
		case isLower(s[i]):
			lower++
		case !isDigit(s[i]):
			signs++
		}
	}
	rate := changeRate(s)
	return min(upper, lower)*6 >= len(s) && signs*7 < len(s) && wordShare(s) < 0.4 && (rate > 0.4 && hasDigit(s) || rate > 0.55)
}

// wordShare is how much of s is in runs of three or more small letters with a vowel, as most of a name in camel case is.
func wordShare(s string) float64 {
	inWords := 0
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if len(run) >= 3 && strings.ContainsAny(run, "aeiou") {
			inWords += len(run)
		}
	}
	return float64(inWords) / float64(len(s))
}

func isChecksum(s string, start int) bool {
	for _, label := range []string{"sha256-", "sha384-", "sha512-", "SHA256:", "h1:"} {
		if strings.HasSuffix(s[:start], label) || strings.HasPrefix(s[start:], label) {
			return true
		}
	}
	return false
}
