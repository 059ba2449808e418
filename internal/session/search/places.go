package search

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/session/index"
)

// Place is where a match starts in one of some texts.
type Place struct {
	Text, Offset int
	terms        int
}

// Places returns up to n of the best matches in some texts, one for each, and of equals the earlier.
// It forgives what a search of the sessions does.
func Places(texts []string, q Query, n int) (places []Place) {
	const compared = 50
	named := make([]index.Session, len(texts))
	for i, text := range texts {
		named[i].Name = text
	}
	x := OfLabels(named)
	x.nextQuery()
	r := x.rank(q)
	h, order := r.highlighter(), r.order(func(int) bool { return true })
	for _, text := range order[:min(len(order), compared)] {
		offset, terms := h.densest(texts[text])
		places = append(places, Place{text, offset, terms})
	}
	// The ranking takes all the words of a name to stand together, which those of a long text need not.
	slices.SortStableFunc(places, func(a, b Place) int { return b.terms - a.terms })
	for i, place := range places {
		if i == n || 2*place.terms <= places[0].terms && r.scores[place.Text].matched < r.scores[places[0].Text].matched {
			return places[:i]
		}
	}
	return places
}
