package redact

import (
	"slices"
	"strings"
	"sync"
)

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

// isCamelCase accepts a name of which two fifths are words of four letters or more, whatever abbreviations stand between them.
func isCamelCase(s string) bool {
	inWords := 0
	for start, end := 0, 0; start < len(s); start = end {
		for end = start + 1; end < len(s) && isLower(s[end]) && !isDigit(s[start]); {
			end++
		}
		if end-start >= 4 && isWord(s[start:end]) {
			inWords += end - start
		}
	}
	return 5*inWords >= 2*len(s) && s != strings.ToLower(s)
}

// isRepetitive accepts padding and masks, which have fewer than five different characters.
func isRepetitive(s string) bool {
	var seen []byte
	for i := 0; i < len(s) && len(seen) < 5; i++ {
		if !slices.Contains(seen, s[i]) {
			seen = append(seen, s[i])
		}
	}
	return len(seen) < 5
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
	return slices.ContainsFunc(strings.FieldsFunc(s, func(r rune) bool { return r == '_' || r == '.' }), isGenerated)
}

func isGenerated(s string) bool {
	return len(s) >= 16 && (oddness(s) >= opaqueOddness || hexadecimal().MatchString(s))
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
