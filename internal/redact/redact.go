// Package redact takes keys, tokens, passwords and other credentials out of text.
//
// Every rule starts from a literal cue, so ordinary text costs a few substring
// searches and no pattern ever runs over the whole input.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// span is the bytes of one secret.
type span struct{ start, end int }

// Secrets returns s with each secret replaced by Mark. Commit hashes, UUIDs,
// identifiers and talk about secrets stay.
func Secrets(s string) string {
	lower := lowerASCII(s)
	spans := slices.Concat(privateKeys(s), shaped(s, lower), labelled(s, lower), randomStrings(s))
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, secret := range spans {
		if i == 0 || secret.start > done {
			out.WriteString(s[done:secret.start])
			out.WriteString(Mark)
		}
		done = max(done, secret.end)
	}
	out.WriteString(s[done:])
	return out.String()
}

// eachCue calls visit where cue occurs in s, and goes on from the offset that visit returns.
func eachCue(s, cue string, visit func(at int) (next int)) {
	for from := 0; from < len(s); {
		i := strings.Index(s[from:], cue)
		if i < 0 {
			return
		}
		from = max(visit(from+i), from+i+len(cue))
	}
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if isUpper(c) {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
