package search

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Highlighter finds in any text the words that a search matched. The zero Highlighter finds none.
// It is safe for several goroutines.
type Highlighter struct {
	// byFirstWord holds what to look for, under its first word.
	byFirstWord map[string][]pattern
}

type pattern struct {
	words []string
	term  int
}

// span is a match in a text, with the index of its term.
type span struct{ start, end, term int }

func (r *ranking) highlighter() Highlighter {
	h := Highlighter{map[string][]pattern{}}
	for i, t := range r.terms {
		for _, s := range t.sources {
			if s.quality > asLookalike && (t.role != hint || t.suffices) {
				h.byFirstWord[s.words[0]] = append(h.byFirstWord[s.words[0]], pattern{s.words, i})
			}
		}
	}
	return h
}

// spans returns the matches in s, ordered by their start. They may overlap.
func (h Highlighter) spans(s string) (found []span) {
	if len(h.byFirstWord) == 0 {
		return nil
	}
	type word struct {
		text       string
		start, end int
	}
	var words []word
	new(tokenizer).each([]byte(s), func(t token) {
		if !t.variant {
			words = append(words, word{string(t.word), t.start, t.end})
		} else if patterns := h.byFirstWord[string(t.word)]; len(patterns) > 0 && len(patterns[0].words) == 1 {
			found = append(found, span{t.start, t.end, patterns[0].term})
		}
	})
	for i, first := range words {
		for _, p := range h.byFirstWord[first.text] {
			rest := words[i:min(len(words), i+len(p.words))]
			if slices.EqualFunc(p.words, rest, func(wanted string, w word) bool { return wanted == "" || wanted == w.text }) {
				found = append(found, span{first.start, rest[len(rest)-1].end, p.term})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b span) int { return a.start - b.start })
	return found
}

// Highlight passes each match in s through mark.
func (h Highlighter) Highlight(s string, mark func(string) string) string {
	var parts []text.Range
	for _, found := range h.spans(s) {
		parts = append(parts, text.Range{Start: found.start, End: found.end})
	}
	return text.Highlight(s, parts, mark)
}

// Count returns how many of the query's terms s has.
func (h Highlighter) Count(s string) int { return countTerms(h.spans(s)) }

func countTerms(spans []span) int {
	var terms []int
	for _, s := range spans {
		if !slices.Contains(terms, s.term) {
			terms = append(terms, s.term)
		}
	}
	return len(terms)
}

// densest returns the offset of the match that has the most terms within half a line after it, and their number.
func (h Highlighter) densest(s string) (offset, most int) {
	const reach = 60
	for spans := h.spans(s); len(spans) > 0; spans = spans[1:] {
		n := 1
		for n < len(spans) && spans[n].start < spans[0].start+reach {
			n++
		}
		if terms := countTerms(spans[:n]); terms > most {
			offset, most = spans[0].start, terms
		}
	}
	return offset, most
}
