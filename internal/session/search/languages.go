package search

import (
	"strings"
	"unicode/utf8"

	"github.com/kljensen/snowball/french"
	"github.com/kljensen/snowball/hungarian"
	"github.com/kljensen/snowball/norwegian"
	"github.com/kljensen/snowball/russian"
	"github.com/kljensen/snowball/spanish"
	"github.com/kljensen/snowball/swedish"
)

// languages are those beside English that have a stemmer. Each has the letters and the common words that English and code lack.
var languages = []struct {
	stem           func(word string, alsoStopWords bool) string
	letters, words string
}{
	{russian.Stem, "абвгдеёжзийклмнопрстуфхцчшщъыьэюя", ""},
	{spanish.Stem, "áéíñóú", "que los las una para por como pero esta"},
	{french.Stem, "àâçèéêëîïôùû", "les une dans pour avec pas qui nous le"},
	{swedish.Stem, "åäö", "och att inte för är på det som"},
	{norwegian.Stem, "åæø", "ikke til jeg på det som"},
	{hungarian.Stem, "áéíóöőúüű", "egy nem hogy és vagy"},
}

// foreignForms returns the words with the same stem in a language that a word may be of: by its letters,
// or because the sessions use that language. Another language's rules would join English words that differ.
func (x *Index) foreignForms(word string) (forms []string) {
	// The sessions use a language if its common words together occur a hundredth as often as "the".
	const longestEnding, rarest = 12, 100
	english := x.frequency("the")
	for _, language := range languages {
		used := 0
		for common := range strings.FieldsSeq(language.words) {
			used += x.frequency(common)
		}
		if used*rarest <= english && !strings.ContainsAny(word, language.letters) {
			continue
		}
		stem := language.stem(word, true)
		for _, s := range x.segments() {
			if utf8.RuneCountInString(stem) < shortestPart {
				break
			}
			for other := range s.startingWith(stem) {
				if len(other) <= len(stem)+longestEnding && language.stem(string(other), true) == stem {
					forms = append(forms, string(other))
				}
			}
		}
	}
	return forms
}
