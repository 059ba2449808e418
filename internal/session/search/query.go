package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// MaxQuery is the length of the longest query, in bytes.
const MaxQuery = 1000

// Query is what a person typed, split into terms. The zero Query has none.
type Query struct {
	terms []term
	typed string
}

// term is one thing to look for.
type term struct {
	// words holds one word, which may match loosely, or several, which must follow one another exactly.
	words []string
	// humps holds the parts of a word that was typed in camelCase.
	humps []string
	// typed is the word or phrase of the query that the term comes from.
	typed string
	role  role
	// suffices means that a session with this term alone is worth listing.
	suffices bool
}

type role int

const (
	// needed is a term that a full match has.
	needed role = iota
	// required is a quoted phrase. No session without it is listed.
	required
	// whole is a path, an identifier, an expression or a run of Chinese as it was typed, beside the terms for its parts.
	whole
	// hint adds a little to a score: it helps when a character is wrong.
	hint
)

// ErrNoWords means that a query has no letter or digit.
var ErrNoWords = errors.New("give at least one word to search for")

// Parse splits a query. Text between double quotes is a phrase, and an unclosed quote runs to the end.
func Parse(typed string) (Query, error) {
	if len(typed) > MaxQuery {
		return Query{}, fmt.Errorf("a search can have at most %d bytes", MaxQuery)
	}
	var q Query
	typed = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(text.Composed(text.Line(typed)))
	q.typed = typed
	for i, part := range strings.Split(typed, `"`) {
		if i%2 == 1 {
			q.add(term{words: wordsOf(part), typed: part, role: required, suffices: true})
			continue
		}
		all, kept := strings.Fields(part), keyWords(part)
		for _, word := range kept {
			q.addWord(redact.StartIfHash(word))
		}
		if len(kept) < len(all) && mayBeExpression(all) {
			q.add(term{words: wordsOf(part), typed: strings.Join(all, " "), role: whole})
		}
	}
	if len(q.terms) == 0 {
		return Query{}, ErrNoWords
	}
	return q, nil
}

// IsEmpty reports whether there is nothing to look for.
func (q Query) IsEmpty() bool { return len(q.terms) == 0 }

// NotFound is what to say when no session answers the query.
func (q Query) NotFound() string {
	if slices.ContainsFunc(q.terms, func(t term) bool { return t.role == required }) {
		return "No session has that exact phrase."
	}
	return "No session has any of those words."
}

func wordsOf(s string) (words []string) {
	new(tokenizer).each([]byte(s), func(t token) {
		if !t.variant {
			words = append(words, string(t.word))
		}
	})
	return words
}

func humpsOf(word string) (humps []string) {
	var whole token
	new(tokenizer).each([]byte(word), func(t token) {
		if !t.variant {
			whole = t
		} else if t.end-t.start < whole.end-whole.start {
			humps = append(humps, string(t.word))
		}
	})
	return humps
}

func (q *Query) add(t term) {
	isSame := func(other term) bool { return other.role == t.role && slices.Equal(other.words, t.words) }
	if len(t.words) > 0 && !slices.ContainsFunc(q.terms, isSame) {
		q.terms = append(q.terms, t)
	}
}

// addWord adds the terms for what stands between two spaces, such as "login", "src/auth.go" or "登录超时".
func (q *Query) addWord(typed string) {
	words := wordsOf(typed)
	if len(words) <= 1 {
		q.add(term{words: words, humps: humpsOf(typed), typed: typed, suffices: true})
		return
	}
	isCharacter := func(i int) bool { return i >= 0 && i < len(words) && isCharacter(words[i]) }
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	for i, word := range words {
		if !isCharacter(i) || !isCharacter(i-1) && !isCharacter(i+1) {
			q.add(term{words: words[i : i+1], typed: typed, suffices: len(word) == len(longest)})
			continue
		}
		// Most words of these scripts have two characters, so each pair may be one.
		if isCharacter(i + 1) {
			q.add(term{words: words[i : i+2], typed: typed, suffices: true})
		}
		if len(words) > 2 {
			q.add(term{words: words[i : i+1], typed: typed, role: hint})
		}
	}
	if len(words) == 3 && isCharacter(0) && isCharacter(1) && isCharacter(2) {
		// A wrong character in the middle leaves no pair intact.
		q.add(term{words: []string{words[0], "", words[2]}, typed: typed, role: hint, suffices: true})
	}
	if len(words) > 2 || !isCharacter(0) || !isCharacter(1) {
		q.add(term{words: words, typed: typed, role: whole, suffices: true})
	}
}

func isCharacter(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return isUnspaced(r)
}

// counts reports whether a session needs the term to match the query in full.
func (t term) counts() bool { return t.role == needed || t.role == required }

func (t term) isLoose() bool {
	return len(t.words) == 1 && t.role == needed && !isCharacter(t.words[0])
}
