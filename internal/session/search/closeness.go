package search

import "slices"

const (
	// halfDistance is the number of words between two matches at which their closeness counts half.
	halfDistance = 25
	// togetherWithin is the most words that may lie between exact matches for the session to rank above all forgiven ones.
	togetherWithin = 30
	// labelCloseness is how close a word of the name or the folder is to every word of the session.
	labelCloseness = 0.7
	// closenessWeight scales the second round against the first.
	closenessWeight = 2
	// orderBonus rewards two words of the query that follow one another in the text too.
	orderBonus = 0.5
	// The second round takes the best sessions of the first, until it has this many and this many occurrences.
	leastRescored, hitBudget = 20, 15_000
)

// hit is one occurrence of a term, packed so that plain numbers sort by position.
type hit uint64

const qualitySteps = 1 << 10

func newHit(position uint32, term int, quality float32) hit {
	return hit(position)<<32 | hit(term)<<16 | hit(quality*qualitySteps)
}

func (h hit) position() uint32 { return uint32(h >> 32) }
func (h hit) term() int        { return int(uint16(h >> 16)) }
func (h hit) quality() float32 { return float32(uint16(h)) / qualitySteps }

// addCloseness rescores the first of some sessions, and returns how many.
func (r *ranking) addCloseness(sessions []int) (rescored int) {
	hits := make([][]hit, len(r.scores))
	for total := 0; rescored < len(sessions) && (rescored < leastRescored || total < hitBudget); rescored++ {
		session := sessions[rescored]
		hits[session] = make([]hit, 0, r.scores[session].hits)
		total += r.scores[session].hits
	}
	for term, t := range r.terms {
		for _, s := range t.sources {
			for _, run := range s.runs {
				for i := 0; i < len(run.postings) && hits[run.session] != nil; i++ {
					hits[run.session] = append(hits[run.session], newHit(run.postings[i].position(), term, s.qualityOf(run.postings[i])))
				}
			}
		}
	}
	seen := make([]lastSeen, len(r.terms))
	for _, session := range sessions[:rescored] {
		slices.Sort(hits[session])
		clear(seen)
		r.scoreCloseness(&r.scores[session], hits[session], seen)
	}
	return rescored
}

// lastSeen is what is known of a term at some point in a session.
type lastSeen struct {
	at, exactAt uint32
	quality     float32
	// inLabel is the quality of its match in the name or the folder, and inOrder that of its best one right after the term before.
	inLabel, inOrder float32
}

// scoreCloseness adds the points of the place where the most of the query stands together.
// The labels have the lowest positions, so their hits come first.
func (r *ranking) scoreCloseness(s *score, hits []hit, seen []lastSeen) {
	var most, mostInText float32
	textStart := r.labels.end()
	for _, h := range hits {
		at, now := h.position(), &seen[h.term()]
		inText := at >= textStart
		now.at, now.quality = at, h.quality()
		if now.quality == exact {
			now.exactAt = at
		}
		if !inText {
			now.inLabel = max(now.inLabel, now.quality)
		}
		if before := h.term() - 1; before >= 0 && seen[before].at > 0 && at-seen[before].at <= 2 {
			now.inOrder = max(now.inOrder, now.quality*seen[before].quality)
		}

		var sum, largest, here float32
		together := true
		for i, other := range seen {
			near := r.terms[i].weight * other.quality * halfDistance / float32(halfDistance+at-other.at)
			points := max(near, r.terms[i].weight*other.inLabel*labelCloseness)
			here, sum, largest = here+near, sum+points, max(largest, points)
			together = together && (!r.terms[i].counts() || other.inLabel == exact || other.exactAt > 0 && at-other.exactAt <= togetherWithin)
		}
		// One word alone is close to nothing.
		most, s.exact = max(most, sum-largest), s.exact || together
		if inText && here > mostInText {
			mostInText, s.best = here, at
		}
	}
	s.points += closenessWeight * most
	for i := 1; i < len(seen); i++ {
		s.points += orderBonus * seen[i].inOrder * min(r.terms[i-1].weight, r.terms[i].weight)
	}
}
