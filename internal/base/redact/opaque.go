package redact

import (
	"iter"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// An opaque run is a stretch of letters and digits that does not read as words. It may be a key
// that nothing labels, so it counts as a secret unless it is plainly something else.
const (
	shortestRun = 20
	// shortestAfterSecretWord applies right after a word such as "key".
	shortestAfterSecretWord = 16
	// shortestWrappedStart is the least of a key that is looked for at the end of a line.
	shortestWrappedStart = 8
	// opaqueOddness lies between names in camel case, which stay under 0.25, and random text, at about 0.6.
	opaqueOddness = 0.33
	// nearby is how many bytes either side of a run can say what it is.
	nearby = 80
)

var (
	uuid        = text.Pattern(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	hexadecimal = text.Pattern(`^(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)$`)
	// secretWord and hashLabel end where a run starts. The keys of tables and caches are no secrets.
	secretWord = text.Pattern(`(?i)(?:key|token|secret|password|credential|auth|bearer|cookie|\b(?:pat|pk|pw)|密钥|秘钥|密鑰|私钥|密码|令牌|キー|トークン|토큰|ключ|токен|clave|schlüssel|clé)` +
		`(?: is| was)?[\s"'\x60*:=,(：-]*$`)
	tableKey  = text.Pattern(`(?i)(?:cache|primary|foreign|partition|sort|row|object|idempotency|public|gpg)[ _-]?key\W*$`)
	hashLabel = text.Pattern(`(?i)(?:\b(?:commits?|revert|cherry-pick|blob|tree|md5|sha-?\d*|checksum|digest|h1)|(?:request|trace|correlation)[ _-]?id)["'\x60]?[ :=/-]{1,2}["'\x60]?$`)
	// idPrefix starts the ids that services give to requests and objects, npm's checksums, mangled symbols and ULIDs.
	idPrefix = text.Pattern(`^(?:(?:req|msg|resp|call|toolu|chatcmpl|run|thread|file|evt|ch|cus|sub|price|prod|acct)[_-]|sha\d+-|_+Z[NL\d]|01[0-9A-HJKMNP-TV-Z]{24}$)`)
	// filePath starts a path on a disk, where random names are those of temporary files and builds. An address may hold a key.
	filePath = text.Pattern(`^(?:/*(?:/(?:tmp|private|var|nix|gnu|home|Users|root|opt|usr|run|mnt))|~|\.\.|\.\w*)/`)
)

// StartIfHash cuts a hash as Secrets may have, so that the whole of one still finds it. Other words stay.
func StartIfHash(word string) string {
	if isHash(word) {
		return word[:keptOf(word)]
	}
	return word
}

// keptOf is how much stays of a hash. Its "0x" does not count.
func keptOf(hash string) int { return len(hash) - len(strings.TrimPrefix(hash, "0x")) + hashKept }

// isHash accepts hexadecimal digits, and those of Nix.
func isHash(word string) bool {
	const nixDigits = digits + "abcdfghijklmnpqrsvwxyz"
	return len(word) >= shortestRun && strings.Trim(word, digits) != "" &&
		(strings.Trim(strings.TrimPrefix(word, "0x"), digits+"abcdefABCDEF") == "" || len(word) == 32 && strings.Trim(word, nixDigits) == "")
}

// opaqueRuns finds the long runs that are not plainly a name in code, an id, or part of a file's path.
// It passes over the tokens that are known secrets already.
func opaqueRuns(s string, known []span) (keys, hashes []span) {
	isKnown := make(map[span]bool, len(known))
	for _, secret := range known {
		isKnown[secret] = true
	}
	for token := range keyTokens(s) {
		if isKnown[token] {
			continue
		}
		for run := range runsIn(s, token) {
			if !isOpaque(s, run) || plainlyHarmless(s, token, run) {
				continue
			}
			if found := hashesIn(s, run); found != nil && !followsSecretWord(s, found[0]) {
				hashes = append(hashes, found...)
			} else {
				keys = append(keys, run)
			}
		}
	}
	return keys, hashes
}

// keyTokens yields each stretch of the bytes that keys are made of, if it could be a key or the start of a wrapped one.
func keyTokens(s string) iter.Seq[span] {
	return func(yield func(span) bool) {
		// No such stretch lies between two steps.
		for at := shortestWrappedStart - 1; at < len(s); at += shortestWrappedStart {
			if !inKey[s[at]] {
				continue
			}
			token := inKey.around(s, at)
			at = token.end
			if token.len() < shortestWrappedStart || token.len() < shortestAfterSecretWord && !strings.Contains(s[at:min(len(s), at+4)], "\n") {
				continue
			}
			switch before := s[:token.start]; {
			case strings.HasSuffix(before, "%") && strings.HasPrefix(token.of(s), "25"):
				token.start += 4 // an escape that was escaped again
			case s[token.start] == '-' && isAlnum(s[token.start+1]), strings.HasSuffix(before, "%"):
				token.start += 2 // a flag's letter, or the digits of an escape
			case strings.HasSuffix(before, `\`) && strings.IndexByte("nrt", s[token.start]) >= 0:
				token.start++
			}
			if !yield(token) {
				return
			}
		}
	}
}

var inKey, inPart = setOf(alphanumeric + "+/-_.~"), setOf(alphanumeric)

// runsIn yields what is left of a token between its words. Signs may be part of a key, so they end no run. A UUID is a run by itself.
func runsIn(s string, token span) iter.Seq[span] {
	return func(yield func(span) bool) {
		var run span
		for start := token.start; start < token.end; start++ {
			part := span{start, inPart.end(s, start)}
			// A short word is left out of a run only where it is plainly a folder or an extension.
			inPath := run.len() == 0 && strings.HasPrefix(s[part.end:], "/") || part.end == token.end && start > 0 && s[start-1] == '.'
			switch word, id := part.of(s), (span{start, min(token.end, start+uuidLength)}); {
			case word == "":
			case len(word) == 8 && isUUID(id.of(s)):
				if !yield(run) || !yield(id) {
					return
				}
				run, part = span{}, id
			case (len(word) > 3 || inPath) && isWord(word):
				if !yield(run) {
					return
				}
				run = span{}
			case run.len() == 0:
				run = part
			default:
				run.end = part.end
			}
			start = part.end
		}
		yield(run)
	}
}

const uuidLength = 36

func isUUID(s string) bool { return len(s) == uuidLength && s[8] == '-' && uuid().MatchString(s) }

func isOpaque(s string, run span) bool {
	if run.len() < shortestWrappedStart || isRepetitive(run.of(s)) {
		return false
	}
	if isUUID(run.of(s)) {
		return followsSecretWord(s, run)
	}
	parts, odd := strings.FieldsFunc(run.of(s), func(r rune) bool { return !isAlnum(byte(r)) }), oddness(run.of(s))
	if odd >= opaqueOddness+0.1 && withWrappedLines(s, run).len() >= shortestRun+4 && !isNameWithNumbers(parts) {
		return !isCamelCase(run.of(s))
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		return isGenerated(part) && strings.Trim(part, digits) != "" && !isCamelCase(part) && (len(part) >= shortestRun || followsSecretWord(s, run))
	})
}

// isNameWithNumbers tells the name of a model or a build from a key with signs in it. Its parts are short, of
// uneven length, and seldom change case.
func isNameWithNumbers(parts []string) bool {
	changes, isEven := 0, len(parts) > 3
	for _, part := range parts {
		if len(part) >= shortestAfterSecretWord {
			return false
		}
		for i := 1; i < len(part); i++ {
			if isUpper(part[i]) && isLower(part[i-1]) || i > 1 && isLower(part[i]) && isUpper(part[i-1]) {
				changes++
			}
		}
		isEven = isEven && len(part) == len(parts[0]) && len(part) > 3
	}
	return changes < 3 && !isEven
}

// hashesIn returns the hashes of a run, unless something else in it could be a key.
func hashesIn(s string, run span) (hashes []span) {
	for at := run.start; at < run.end; at++ {
		part := span{at, inPart.end(s[:run.end], at)}
		if at = part.end; isHash(part.of(s)) {
			hashes = append(hashes, part)
		} else if part.len() > hashKept && !hexadecimal().MatchString(part.of(s)) && oddness(part.of(s)) >= opaqueOddness {
			return nil
		}
	}
	return hashes
}

func plainlyHarmless(s string, token, run span) bool {
	return idPrefix().MatchString(token.of(s)) || filePath().MatchString(token.of(s)) || followsHashLabel(s, run) || followsHashLabel(s, token)
}

// followsHashLabel reads only as far back as a label can start, since the pattern is slow.
func followsHashLabel(s string, run span) bool {
	const longest = len(`x"correlation_id": "`)
	return hashLabel().MatchString(s[max(0, run.start-longest):run.start])
}

func followsSecretWord(s string, run span) bool {
	before := s[max(0, run.start-32):run.start]
	return secretWord().MatchString(before) && !tableKey().MatchString(before)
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
		end := inKey.end(s, start)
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
