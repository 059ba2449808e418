// Package redact takes keys, tokens, passwords and other credentials out of text.
//
// Every rule starts from a literal cue or a long run, so ordinary text costs a table look-up
// a byte and no pattern ever runs over the whole input.
package redact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

const (
	// Mark stands where a secret was.
	Mark = "[redacted]"
	// hashKept is how many characters stay of a hash that nothing labels.
	hashKept = 12
)

// span is a range of bytes.
type span struct{ start, end int }

func (p span) len() int           { return p.end - p.start }
func (p span) of(s string) string { return s[p.start:p.end] }

// Secrets replaces with Mark each secret that has a label or a known shape, each word that is built like a password,
// and each long run that does not read as words. A hash that nothing labels may be a key too, so only its start stays.
func Secrets(s string) string {
	known := append(cued(s), percentEncoded(s, 2)...)
	keys, hashes := opaqueRuns(s, known)
	secrets := slices.Concat(known, keys, barePasswords(s))
	if len(secrets)+len(hashes) == 0 {
		return s
	}
	type cut struct {
		span
		mark string
	}
	var cuts []cut
	for _, secret := range secrets {
		cuts = append(cuts, cut{secret, Mark})
	}
	for _, hash := range hashes {
		cuts = append(cuts, cut{span{hash.start + keptOf(hash.of(s)), hash.end}, "…"})
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, c := range cuts {
		if i == 0 || c.start > done {
			out.WriteString(s[done:c.start])
			out.WriteString(c.mark)
		}
		if c.mark == Mark && c.end > done && c.len() >= shortestWrappedStart {
			c.span = withWrappedLines(s, c.span)
		}
		done = max(done, c.end)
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
	// groupOf is the pre-filter. For the hash of three bytes, it numbers the group of rules whose cues may start so, or is 0.
	groupOf [1 << 16]uint16
	groups  [][]int
}

func hashOf(a, b, c byte) uint16 { return uint16(a)<<10 ^ uint16(b)<<5 ^ uint16(c) }

var table = sync.OnceValue(func() *ruleTable {
	t := &ruleTable{rules: slices.Concat([]rule{{"begin ", privateKey}}, shapeRules(), labelRules()), groups: [][]int{nil}}
	for i, r := range t.rules {
		for third := range 256 {
			if len(r.cue) == 2 || r.cue[2] == byte(third) {
				group := &t.groupOf[hashOf(r.cue[0], r.cue[1], byte(third))]
				if *group == 0 {
					*group, t.groups = uint16(len(t.groups)), append(t.groups, nil)
				}
				t.groups[*group] = append(t.groups[*group], i)
			}
		}
	}
	return t
})

func cued(s string) (found []span) {
	folded := []byte(s)
	text.LowerASCII(folded)
	t, lower := table(), string(folded)
	var resumeAt map[int]int // keeps a rule from reading the same text twice
	for at := range len(lower) - 2 {
		group := t.groupOf[hashOf(lower[at], lower[at+1], lower[at+2])]
		if group == 0 {
			continue
		}
		for _, i := range t.groups[group] {
			if !strings.HasPrefix(lower[at:], t.rules[i].cue) || at < resumeAt[i] {
				continue
			}
			secret, next := t.rules[i].find(s, lower, at)
			if secret.len() > 0 {
				found = append(found, secret)
			}
			if next > at {
				if resumeAt == nil {
					resumeAt = map[int]int{}
				}
				resumeAt[i] = next
			}
		}
	}
	return found
}

// percentEncoded finds the secrets in words such as next=%2F%3Fpassword%3Dx, by decoding them up to depth times.
func percentEncoded(s string, depth int) (found []span) {
	for done := 0; depth > 0; {
		percent := strings.IndexByte(s[done:], '%')
		if percent < 0 {
			break
		}
		at := done + strings.LastIndexAny(s[done:done+percent], " \t\n") + 1
		var decoded []byte
		var offsets []int // in s, of each decoded byte
		for ; at < len(s) && s[at] > ' '; at++ {
			decoded, offsets = append(decoded, s[at]), append(offsets, at)
			if s[at] == '%' && at+2 < len(s) {
				if code, err := strconv.ParseUint(s[at+1:at+3], 16, 7); err == nil {
					decoded[len(decoded)-1] = byte(code)
					at += 2
				}
			}
		}
		if offsets = append(offsets, at); at-offsets[0] > len(decoded) {
			for _, secret := range append(cued(string(decoded)), percentEncoded(string(decoded), depth-1)...) {
				found = append(found, span{offsets[secret.start], offsets[secret.end]})
			}
		}
		done = min(len(s), at+1)
	}
	return found
}

const (
	smallLetters = "abcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789"
	alphanumeric = smallLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits
)

type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

// end returns where the stretch of members that starts at an offset ends.
func (set *byteSet) end(s string, at int) int {
	for at < len(s) && set[s[at]] {
		at++
	}
	return at
}

// around returns the whole stretch of members that an offset lies in.
func (set *byteSet) around(s string, at int) span {
	stretch := span{at, set.end(s, at)}
	for stretch.start > 0 && set[s[stretch.start-1]] {
		stretch.start--
	}
	return stretch
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }

func hasDigit(s string) bool { return strings.ContainsAny(s, digits) }
