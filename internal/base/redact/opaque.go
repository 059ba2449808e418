package redact

import (
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// An opaque run is a stretch of letters and digits that does not read as words. It may be a key
// that nothing labels, so it counts as a secret unless it is plainly something else.
const (
	shortestRun = 20
	// shortestNearSecretWord applies on a line that speaks of a key or a password.
	shortestNearSecretWord = 16
	// opaqueOddness lies between names in camel case, which stay under 0.25, and random text, at about 0.6.
	opaqueOddness = 0.33
	// nearby is how many bytes either side of a run can say what it is.
	nearby = 80
)

var (
	uuid        = text.Pattern(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	hexadecimal = text.Pattern(`^(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)$`)
	camelCase   = text.Pattern(`^[a-z]*(?:[A-Z][a-z]{1,14}){2,}$`)
	secretWord  = text.Pattern(`(?i)key|token|secret|passw|credential|auth(?:[^o]|ori[sz])|bearer|cookie|login|\b(?:pat|pk|pw)\b|密钥|秘钥|密鑰|私钥|密码|令牌|キー|トークン|토큰|ключ|токен|clave|schlüssel|clé`)
	gitWord     = text.Pattern(`(?i)\b(?:commit|revert|cherry|rebas|bisect|merg|check(?:ed)? ?out|branch|backport|regress|introduc|squash|roll(?:ed)? ?back)`,
		`(?i)\b(?:git|sha1?|rev|diff|blame)\b|\b(?-i:HEAD)\b`, `提交|回滚|回退|コミット|커밋|коммит`)
	// Everyday words tell of a commit only if they stand next to the hash: "since X", "what did X change".
	beforeCommit = text.Pattern(`(?i)\b(?:since|head|blob|tree|(?:broke|breaks?|changed?) (?:in|at|after))[ :\x60]+$`)
	afterCommit  = text.Pattern(`(?i)^\x60? (?:broke|breaks?|change[ds]?)\b`)
	// hashLabel ends where a hash or an id starts.
	hashLabel = text.Pattern(`(?i)(?:\b(?:commit|revert|cherry-pick|(?:introduced|broken?|regressed) (?:in|by)|md5|sha-?\d*|checksum|digest|h1)|(?:request|trace|correlation)[ _-]?id)["'\x60]?[ :=/-]{1,2}["'\x60]?$`)
	// idPrefix starts the ids that model providers give to requests and messages, and npm's checksums.
	idPrefix = text.Pattern(`^(?:(?:req|msg|resp|call|toolu|chatcmpl)[_-]|sha\d+-)`)
)

// opaqueRuns finds the long runs that are not plainly a name in code, an id or a commit hash.
// It passes over the tokens that are known secrets already.
func opaqueRuns(s string, known []span) (found []span) {
	isKnown := make(map[span]bool, len(known))
	for _, secret := range known {
		isKnown[secret] = true
	}
	for token := range keyTokens(s) {
		if isKnown[token] {
			continue
		}
		from := token.start
		if token.len() >= len("123e4567-e89b-12d3-a456-426614174000") {
			for _, match := range uuid().FindAllStringIndex(token.of(s), -1) {
				id := span{token.start + match[0], token.start + match[1]}
				if nearSecretWord(s, id) {
					found = append(found, id)
				}
				found = append(found, opaqueIn(s, token, span{from, id.start})...)
				from = id.end
			}
		}
		found = append(found, opaqueIn(s, token, span{from, token.end})...)
	}
	return found
}

// keyTokens yields each stretch of the bytes that keys are made of, if it could be half a key or more.
func keyTokens(s string) func(yield func(span) bool) {
	return func(yield func(span) bool) {
		for start := 0; start < len(s); start++ {
			token := span{start, tokenEnd(s, start)}
			if start = token.end; token.len() < shortestNearSecretWord/2 {
				continue
			}
			switch before := s[:token.start]; {
			case strings.HasSuffix(before, "%") && strings.HasPrefix(token.of(s), "25"):
				token.start += 4 // an escape that was escaped again
			case s[token.start] == '-' && isAlnum(s[token.start+1]), strings.HasSuffix(before, "%"):
				token.start += 2 // a flag's letter, or the digits of an escape
			case strings.HasSuffix(before, `\`):
				token.start++
			}
			if !yield(token) {
				return
			}
		}
	}
}

func tokenEnd(s string, at int) int {
	for at < len(s) && (isAlnum(s[at]) || strings.IndexByte("+/-_.~", s[at]) >= 0) {
		at++
	}
	return at
}

// opaqueIn looks at a stretch of a token. Signs may be part of a key, so only a word ends a run.
func opaqueIn(s string, token, stretch span) (found []span) {
	var run span
	judge := func() {
		if run.len() > 0 && isOpaque(s, run) && !plainlyHarmless(s, token, run) {
			found = append(found, run)
		}
		run = span{}
	}
	for start := stretch.start; start < stretch.end; start++ {
		part := span{start, start}
		for part.end < stretch.end && isAlnum(s[part.end]) {
			part.end++
		}
		// A short word is left out of a run only where it is plainly a folder or an extension.
		inPath := run.len() == 0 && strings.HasPrefix(s[part.end:], "/") || part.end == stretch.end && start > 0 && s[start-1] == '.'
		switch word := part.of(s); {
		case word == "":
		case isWord(word) && (len(word) > 3 || inPath):
			judge()
		case run.len() == 0:
			run = part
		default:
			run.end = part.end
		}
		start = part.end
	}
	judge()
	return found
}

func isOpaque(s string, run span) bool {
	if run.len() < shortestNearSecretWord/2 || camelCase().MatchString(run.of(s)) && oddness(run.of(s)) < 0.5 {
		return false
	}
	length, needed := withWrappedLines(s, run).len(), shortestRun
	if length >= shortestNearSecretWord && length < needed && nearSecretWord(s, run) {
		needed = shortestNearSecretWord
	}
	if length >= needed+4 && oddness(run.of(s)) >= opaqueOddness+0.1 {
		return true
	}
	// Names with many signs, such as build targets, are odd more often than one unbroken word is.
	for part := range strings.FieldsFuncSeq(run.of(s), func(r rune) bool { return !isAlnum(byte(r)) }) {
		if len(part) >= needed && (oddness(part) >= opaqueOddness || strings.Trim(part, digits) != "" && hexadecimal().MatchString(part)) {
			return true
		}
	}
	return false
}

func plainlyHarmless(s string, token, run span) bool {
	before, after := lineAround(s, run)
	if idPrefix().MatchString(token.of(s)) || endsInHashLabel(before) || token.start < run.start && endsInHashLabel(s[:token.start]) {
		return true
	}
	// A range of commits has two hashes.
	for hash := range strings.FieldsFuncSeq(run.of(s), func(r rune) bool { return r == '.' }) {
		if len(hash) > 40 || len(hash) > 12 && len(hash) < 40 || !hexadecimal().MatchString(hash) {
			return false
		}
	}
	isAboutGit := gitWord().MatchString(before+" "+after) || beforeCommit().MatchString(before) || afterCommit().MatchString(after)
	return isAboutGit && !nearSecretWord(s, run)
}

// endsInHashLabel reads only as far back as a label can start, since the pattern is slow.
func endsInHashLabel(s string) bool {
	const longest = len(`x"correlation_id": "`)
	return hashLabel().MatchString(s[max(0, len(s)-longest):])
}

func nearSecretWord(s string, run span) bool {
	before, after := lineAround(s, run)
	return secretWord().MatchString(before + " " + after)
}

// lineAround returns the nearby text on the line of a run. A run that starts its line gets the line
// above too, if that ends in a colon.
func lineAround(s string, run span) (before, after string) {
	before = s[max(0, run.start-nearby):run.start]
	if lead := strings.TrimRight(before, " \t\r\n`"); strings.HasSuffix(lead, ":") || strings.HasSuffix(lead, "：") {
		before = lead
	}
	after, _, _ = strings.Cut(s[run.end:min(len(s), run.end+nearby)], "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], after
}

// lineBreak is what a terminal, a shell or a mail program puts inside a key that it wraps.
var lineBreak = text.Pattern(`^ ?\\?[ \t│|]*\r?\n[ \t>│|]*`)

// withWrappedLines extends a secret that ends its line over the opaque starts of the lines below.
func withWrappedLines(s string, secret span) span {
	for {
		rest := s[secret.end:min(len(s), secret.end+nearby)]
		if !strings.Contains(rest, "\n") {
			return secret
		}
		start := secret.end + len(lineBreak().FindString(rest))
		end := tokenEnd(s, start)
		piece, after := strings.TrimRight(s[start:end], "."), strings.TrimLeft(s[end:], "=")
		endsLine := after == "" || after[0] == '\r' || after[0] == '\n'
		isName := !endsLine && (s[end] == '=' && after[0] != ' ' || s[end] == ':') || idPrefix().MatchString(piece)
		looksGenerated := oddness(piece) >= opaqueOddness || hasDigit(piece) && hexadecimal().MatchString(piece)
		if start == secret.end || isName || !looksGenerated || len(piece) < 6 && !endsLine {
			return secret
		}
		secret.end = start + len(piece)
	}
}

// oddness is the share of neighbouring letters and digits that seldom stand together in words,
// numbers or names in camel case.
func oddness(s string) float64 {
	common := commonPairs()
	var odd, pairs float64
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if !isAlnum(a) || !isAlnum(b) {
			continue
		}
		pairs++
		switch {
		case isDigit(a) && isDigit(b):
		case isUpper(b) && !isUpper(a) && i+2 < len(s) && isWord(s[i:i+3]) && isLower(s[i+1]):
			odd += 0.5 // the next word of a name
		case isDigit(a), isDigit(b), isLower(a) && isUpper(b), common[a&31]&(1<<(b&31)) == 0:
			odd++
		}
	}
	return odd / max(pairs, 1)
}

// isWord accepts letters in one case, or capitalised, with at most one uncommon pair in every five.
func isWord(s string) bool {
	common, odd := commonPairs(), 0
	for i := range len(s) {
		if !isLower(s[i]) && !isUpper(s[i]) || i > 0 && isUpper(s[i]) && isLower(s[i-1]) || i > 1 && isLower(s[i]) && isUpper(s[i-1]) {
			return false
		}
		if i > 0 && common[s[i-1]&31]&(1<<(s[i]&31)) == 0 {
			odd++
		}
	}
	return odd*5 <= len(s)
}

// commonPairs has, for each letter, a bit for every letter that often follows it in English and in
// code. Letters are numbered by their low five bits, which are the same in both cases.
var commonPairs = sync.OnceValue(func() (follows [32]uint32) {
	for row := range strings.FieldsSeq(`a:bcdfgiklmnprstuvwy b:aeijlorsuy c:acehiklortu d:adeilorsuy e:acdefgilmnopqrstvwxy f:aefilortu
		g:aehilnorstu h:aeiortu i:abcdefglmnoprstvxz j:aeou k:aeins l:adeilostuvy m:abeimopu n:acdefgiklnostuv o:abcdfgiklmnoprstuvw
		p:aeiloprstu q:u r:acdefgiklmnorstuvy s:acehiklopstuy t:acehiloprstuy u:abcdegilmnprst v:aeio w:aehinors x:eipt y:nopst z:aeh`) {
		for _, next := range []byte(row[2:]) {
			follows[row[0]&31] |= 1 << (next & 31)
		}
	}
	return follows
})
