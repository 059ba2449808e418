package search

import (
	"math"
	"slices"
	"sync"
)

const (
	// userWeight and labelWeight say how many ordinary occurrences one in a request, a name or a folder is worth.
	userWeight  = 2.5
	labelWeight = 4
	hintWeight  = 0.3
)

// occurrences is all that the sessions have of one term.
type occurrences struct {
	sources []source
	// tallies has one for each session that has the term.
	tallies []tally
	// weight grows with the term's rarity.
	weight float32
	// best is the quality of the best match in any session.
	best float32
}

// source is where one spelling of a term occurs in one segment.
type source struct {
	spelling
	runs []run
}

// run is the postings in one chunk.
type run struct {
	session  int
	postings []posting
}

// tally is what one term found in one session.
type tally struct {
	session, hits          int
	count, quality, inName float32
	// best is the best match's position in the text, counted in words.
	best        uint32
	bestQuality float32
}

func (x *Index) occurrencesOf(t term) *occurrences {
	spellings := []spelling{{words: t.words, quality: exact}}
	if t.isLoose() {
		spellings = append(x.spellings(t.words[0]), x.splits(t)...)
	}
	found := &occurrences{tallies: make([]tally, len(x.Sessions))}
	for _, spelt := range spellings {
		for _, s := range x.segments() {
			var postings []posting
			switch {
			case len(spelt.words) > 1 || t.role == required:
				postings = s.phrase(spelt.words)
			case s == x.labels || spelt.quality > asPrefix || len(t.words[0]) >= shortestPart:
				postings = s.postings(spelt.words[0])
			}
			from := source{spelt, s.runs(postings)}
			if len(from.runs) == 0 {
				continue
			}
			for _, run := range from.runs {
				found.tallies[run.session].add(from, run, s == x.labels)
			}
			found.sources = append(found.sources, from)
		}
	}
	found.tallies = slices.DeleteFunc(found.tallies, func(t tally) bool { return t.hits == 0 })
	if found.weigh(len(x.Sessions)); t.role == hint {
		found.weight *= hintWeight
	}
	return found
}

// weigh goes by the good matches, or a rare word that is part of a common one would count as common.
func (o *occurrences) weigh(sessions int) {
	for _, tally := range o.tallies {
		o.best = max(o.best, tally.quality)
	}
	having := 0.0
	for _, tally := range o.tallies {
		if tally.quality >= o.best*asCorrected {
			having++
		}
	}
	o.weight = 0.1 + float32(math.Log(1+(float64(sessions)-having+0.5)/(having+0.5)))
}

func (s *spelling) qualityOf(p posting) float32 {
	if p&variantFlag != 0 {
		return s.quality * asVariant
	}
	return s.quality
}

func (t *tally) add(from source, r run, isLabel bool) {
	t.session, t.hits = r.session, t.hits+len(r.postings)
	var byFlags [1 << flagBits]int
	for _, p := range r.postings {
		byFlags[p&(1<<flagBits-1)]++
	}
	for flags, n := range byFlags {
		if n == 0 {
			continue
		}
		quality, worth, byUser := from.qualityOf(posting(flags)), float32(1), posting(flags)&byUserFlag != 0
		switch {
		case isLabel && byUser:
			worth, t.inName = labelWeight, max(t.inName, quality)
		case isLabel:
			worth = labelWeight
		case byUser:
			worth = userWeight
		}
		t.count, t.quality = t.count+float32(n)*quality*worth, max(t.quality, quality)
	}
	for i := 0; i < len(r.postings) && !isLabel && t.bestQuality < from.quality; i++ {
		if quality := from.qualityOf(r.postings[i]); quality > t.bestQuality {
			t.best, t.bestQuality = r.postings[i].position(), quality
		}
	}
}

// memo keeps what this query and the one before it have worked out. While a person types, most of it is wanted again.
// Several goroutines may get values at once.
type memo[T any] struct {
	lock              sync.Mutex
	current, previous map[string]func() T
}

func (m *memo[T]) nextQuery() { m.previous, m.current = m.current, nil }

func (m *memo[T]) get(key string, compute func() T) T {
	m.lock.Lock()
	value := m.current[key]
	if value == nil {
		if value = m.previous[key]; value == nil {
			value = sync.OnceValue(compute)
		}
		if m.current == nil {
			m.current = map[string]func() T{}
		}
		m.current[key] = value
	}
	m.lock.Unlock()
	return value()
}
