// Package redact takes keys, tokens, passwords and other credentials out of text.
//
// Every rule starts from a literal cue, so ordinary text costs a table look-up
// a byte and no pattern ever runs over the whole input.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// span is the bytes of one secret.
type span struct{ start, end int }

// Secrets returns s with each secret replaced by Mark. Commit hashes, UUIDs,
// identifiers and talk about secrets stay.
func Secrets(s string) string {
	spans := append(cued(s), randomStrings(s)...)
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

// A rule is tried wherever its cue occurs.
type rule struct {
	cue string // lower case, of two bytes or more
	// find returns the secret, which is empty if there is none, and where to look next.
	find func(s, lower string, at int) (secret span, next int)
}

type ruleTable struct {
	rules []rule
	// opens is the pre-filter: whether any cue starts with these two bytes.
	opens   [256][256]bool
	byFirst [256][]int
}

var table = sync.OnceValue(func() *ruleTable {
	t := &ruleTable{rules: slices.Concat([]rule{{"begin ", privateKey}}, shapeRules(), labelRules())}
	for i, r := range t.rules {
		t.opens[r.cue[0]][r.cue[1]] = true
		t.byFirst[r.cue[0]] = append(t.byFirst[r.cue[0]], i)
	}
	return t
})

func cued(s string) (found []span) {
	t, lower := table(), lowerASCII(s)
	var resumeAt map[int]int // keeps a rule from reading the same text twice
	for at := range len(lower) - 1 {
		if !t.opens[lower[at]][lower[at+1]] {
			continue
		}
		for _, i := range t.byFirst[lower[at]] {
			if !strings.HasPrefix(lower[at:], t.rules[i].cue) || at < resumeAt[i] {
				continue
			}
			secret, next := t.rules[i].find(s, lower, at)
			if secret.end > secret.start {
				found = append(found, secret)
			}
			if resumeAt == nil {
				resumeAt = map[int]int{}
			}
			resumeAt[i] = next
		}
	}
	return found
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
