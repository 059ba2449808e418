package search

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/kljensen/snowball/english"

	"github.com/pi-valet/pi-valet/internal/base/period"
)

// How well each kind of match answers a word, from 0 to 1.
const (
	exact = 1.0
	// asVariant scales a match with a part of a camelCase name, or with a word whose accents were left out.
	asVariant   = 0.85
	asOtherForm = 0.8
	asCorrected = 0.75
	// asForeignForm is less sure than an English form, since a word's language is a guess.
	asForeignForm = 0.7
	asPrefix      = 0.55
	// asCommoner is a lookalike that is far more common than the word itself, which may then be a slip that a session has too.
	asCommoner = 0.4
	asInfix    = 0.35
	// asLookalike is a word one slip away from a word that does occur. It is probably another word.
	asLookalike = 0.3
)

const (
	// shortestPart and shortestSlip are the letters that a word needs to match inside others, and to be corrected.
	shortestPart = 3
	shortestSlip = 4
	// maxLonger and maxLongerSize bound the longer words that a part stands for, and the bytes of their postings.
	maxLonger     = 300
	maxLongerSize = 200 << 10
	// rareSize is the bytes of postings, of about 30 occurrences, from which a word is too common to be a slip.
	rareSize = 100
	// farCommoner is how many times a word's postings those of a lookalike must take to count as a correction.
	farCommoner = 8
)

// spelling is one way in which the sessions may have a word of the query.
type spelling struct {
	// words is more than one if the query ran them together.
	words   []string
	quality float32
	// corrects is the word that the person is taken to have meant, if they made a slip.
	corrects string
}

// spellings returns the words of the sessions that may stand for a word of the query.
func (x *Index) spellings(word string) []spelling {
	found := map[string]spelling{}
	add := func(word string, quality float32, corrects string) {
		if quality > found[word].quality && x.frequency(word) > 0 {
			found[word] = spelling{[]string{word}, quality, corrects}
		}
	}
	add(word, exact, "")
	add(string(withoutAccents([]byte(word))), asVariant, "")
	for _, form := range x.forms(word) {
		add(form, asOtherForm, "")
	}

	for _, form := range x.foreignForms(word) {
		add(form, asForeignForm, "")
	}
	for _, longer := range x.longer(word, (*segment).startingWith) {
		add(longer, asPrefix, "")
	}
	occurs := len(found) > 0
	if utf8.RuneCountInString(word) >= shortestPart {
		for _, longer := range x.longer(word, (*segment).containing) {
			add(longer, asInfix, "")
		}
	}
	if !occurs {
		for _, meant := range x.corrections(word, true) {
			add(meant, asCorrected, meant)
			for _, form := range x.forms(meant) {
				add(form, asCorrected*asOtherForm, meant)
			}
		}
	} else if len(word) > shortestSlip && x.frequency(word) < rareSize {
		size := 0
		for spelt := range found {
			size += x.frequency(spelt)
		}
		for _, other := range x.corrections(word, false) {
			if x.frequency(other) > farCommoner*size {
				add(other, asCommoner, other)
			} else {
				add(other, asLookalike, "")
			}
		}
	}
	all := make([]spelling, 0, len(found))
	for _, word := range slices.Sorted(maps.Keys(found)) {
		all = append(all, found[word])
	}
	return all
}

func (x *Index) frequency(word string) (size int) {
	for _, s := range x.segments() {
		size += s.postingsSize(word)
	}
	return size
}

// forms returns the words with the same English stem.
func (x *Index) forms(word string) (forms []string) {
	const longestEnding = len("izations")
	if len(word) < shortestPart || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return nil
	}
	stem := english.Stem(word, true)
	for _, s := range x.segments() {
		// A stem may end in an i or an e that its words lack ("retry" gives "retri"), so the search leaves that letter out.
		for other := range s.startingWith(strings.TrimSuffix(strings.TrimSuffix(stem, "i"), "e")) {
			if len(other) <= len(stem)+longestEnding && isEnding(other[min(len(stem), len(other)):]) && english.Stem(string(other), true) == stem {
				forms = append(forms, string(other))
			}
		}
	}
	return forms
}

// isEnding spares the stemmer, which is slow, the many words that cannot be a stem with an English ending.
func isEnding(rest []byte) bool {
	return len(rest) == 0 || strings.IndexByte("cdegilmnrsty", rest[len(rest)-1]) >= 0
}

// longer returns the shortest of the words that a part is found in. One or two letters only stand for words of names.
func (x *Index) longer(part string, find func(*segment, string) iter.Seq[[]byte]) (words []string) {
	for _, s := range x.segments() {
		if s != x.labels && utf8.RuneCountInString(part) < shortestPart {
			continue
		}
		all := slices.Collect(find(s, part))
		if len(all) > maxLonger {
			slices.SortStableFunc(all, func(a, b []byte) int { return cmp.Compare(len(a), len(b)) })
		}
		size := 0
		for _, word := range all[:min(len(all), maxLonger)] {
			if size += s.postingsSize(string(word)); size > maxLongerSize && s != x.labels {
				break
			}
			words = append(words, string(word))
		}
	}
	return words
}

// corrections returns the words that are one slip from a word or, if asked and there are none, from its singular or its stem.
func (x *Index) corrections(word string, orStem bool) (meant []string) {
	letters := []rune(word)
	// A number that is one digit off is another number, and a month is no slip.
	if len(letters) < shortestSlip || !strings.ContainsFunc(word, unicode.IsLetter) || period.IsName(word) {
		return nil
	}
	// One slip leaves the start or the end as it was, even if it swaps the two letters in the middle.
	half := len(letters) / 2
	for _, s := range x.segments() {
		for _, near := range []iter.Seq[[]byte]{s.startingWith(string(letters[:half])), s.containing(string(letters[half+1:]) + string(wordBreak))} {
			for other := range near {
				if extra := utf8.RuneCount(other) - len(letters); -1 <= extra && extra <= 1 && isOneSlip(word, string(other)) {
					meant = append(meant, string(other))
				}
			}
		}
	}
	// "thme" is "theme" rather than "the": nobody searches for the shortest words, which would match everywhere.
	if isShort := func(word string) bool { return len(word) < shortestSlip }; slices.ContainsFunc(meant, func(word string) bool { return !isShort(word) }) {
		meant = slices.DeleteFunc(meant, isShort)
	}
	if orStem {
		for _, base := range slices.Compact([]string{strings.TrimSuffix(word, "s"), english.Stem(word, true)}) {
			if len(meant) == 0 && base != word && len(base) > shortestSlip {
				meant = x.corrections(base, false)
			}
		}
	}
	return meant
}

// isOneSlip reports whether two words differ by one letter, or by the order of two neighbours.
func isOneSlip(a, b string) bool {
	switch levenshtein.ComputeDistance(a, b) {
	case 1:
		return true
	case 2:
		letters := []rune(a)
		for i := range len(letters) - 1 {
			swapped := slices.Clone(letters)
			if swapped[i], swapped[i+1] = letters[i+1], letters[i]; string(swapped) == b {
				return true
			}
		}
	}
	return false
}

// splits returns the ways to read a word as several, so that "waitlist" finds "wait list" and "getUserId" finds "get_user_id".
func (x *Index) splits(t term) (pairs []spelling) {
	if len(t.humps) > 1 {
		return []spelling{{words: t.humps, quality: asOtherForm}}
	}
	word := t.words[0]
	// "wont" may be "won't".
	if start, ok := strings.CutSuffix(word, "nt"); ok && x.frequency(start+"n") > 0 {
		pairs = append(pairs, spelling{words: []string{start + "n", "t"}, quality: asVariant})
	}
	shortest := shortestPart
	if len(word) > shortestSlip && x.frequency(word) < rareSize {
		shortest = 2 // as in "optin". Such parts are too common to look up for every word.
	}
	for at := shortest; at <= len(word)-shortest; at++ {
		if x.frequency(word[:at]) > 0 && x.frequency(word[at:]) > 0 {
			pairs = append(pairs, spelling{words: []string{word[:at], word[at:]}, quality: asOtherForm})
		}
	}
	return pairs
}
