package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/cores"
)

const (
	// nameBonus is added, as a share of the term's weight, for a term in the session's name.
	nameBonus = 0.4
	// leastShare is the part of the best score that a session needs if it lacks some of the words.
	leastShare = 0.35
)

// ranking scores the sessions for one query, in two rounds. The first is BM25, term by term.
// Long sessions hold most words somewhere, so the second looks at how close together the words stand.
type ranking struct {
	*Index
	terms  []rankedTerm
	scores []score
}

type score struct {
	points float32
	// matched and required count the session's terms.
	matched, required int
	// resembles means that it has a lookalike of a term that suffices, which is enough beside another term.
	suffices, resembles bool
	// exact means that all the words occur as they were typed, and close together.
	// For a lone word that no session has, the best of its other spellings takes that place.
	exact bool
	hits  int
	// best is the position of the best match in the text, or 0.
	best       uint32
	bestPoints float32
}

// nextQuery forgets what only the queries before the last one needed. It comes before any search.
func (x *Index) nextQuery() {
	x.terms.nextQuery()
	for _, s := range x.segments() {
		s.decoded.nextQuery()
	}
}

func (x *Index) rank(q Query) *ranking {
	r := &ranking{Index: x, scores: make([]score, len(x.Sessions))}
	all := make([]*occurrences, len(q.terms))
	cores.Each(len(all), func(_, i int) {
		t := q.terms[i]
		all[i] = x.terms.get(fmt.Sprint(t.role, t.words, t.humps), func() *occurrences { return x.occurrencesOf(t) })
	})
	for i, t := range q.terms {
		found := all[i]
		ranked := rankedTerm{t, found}
		for _, tally := range found.tallies {
			r.scores[tally.session].add(ranked, tally, x.lengths[tally.session])
		}
		r.terms = append(r.terms, ranked)
	}
	return r
}

type rankedTerm struct {
	term
	*occurrences
}

// add scores a term. length is the session's, as a multiple of the mean.
func (s *score) add(t rankedTerm, found tally, length float32) {
	// Having a word at all earns a good part of its weight, however long the session is.
	const presence, saturation, lengthShare = 0.4, 1.5, 0.6
	frequency := found.count / (found.count + saturation*(1-lengthShare+lengthShare*length))
	s.points += t.weight * (found.quality*(presence+(1-presence)*frequency) + nameBonus*found.inName)
	s.hits += found.hits
	if points := t.weight * found.bestQuality; points > s.bestPoints {
		s.best, s.bestPoints = found.best, points
	}
	if found.quality <= asLookalike {
		s.resembles = s.resembles || t.suffices
		return
	}
	s.suffices = s.suffices || t.suffices
	if t.counts() {
		s.matched++
		s.exact = found.quality == t.best
	}
	if t.role == required {
		s.required++
	}
}

// order returns the sessions worth listing, best first.
func (r *ranking) order(keep func(session int) bool) (sessions []int) {
	var counting, phrases int
	for _, t := range r.terms {
		if t.counts() {
			counting++
		}
		if t.role == required {
			phrases++
		}
	}
	for session := range r.scores {
		s := &r.scores[session]
		// With several words, only the second round can tell whether they stand together.
		s.exact = s.exact && counting == 1
		if (s.suffices || s.resembles && s.matched > 0) && s.required == phrases && keep(session) {
			sessions = append(sessions, session)
		}
	}
	slices.SortFunc(sessions, r.compare)
	if counting == 1 || len(sessions) == 0 {
		return sessions
	}
	rescored := r.addCloseness(sessions)
	slices.SortFunc(sessions[:rescored], r.compare)
	least := r.scores[sessions[0]].points * leastShare
	return slices.DeleteFunc(sessions, func(session int) bool {
		return r.scores[session].matched < counting && r.scores[session].points < least
	})
}

// compare puts the newer of two equal sessions first.
func (r *ranking) compare(a, b int) int {
	first, second := &r.scores[a], &r.scores[b]
	switch {
	case first.exact && !second.exact:
		return -1
	case second.exact && !first.exact:
		return 1
	}
	return cmp.Or(cmp.Compare(second.points, first.points), a-b)
}
