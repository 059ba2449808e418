package search

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Results are the sessions that answer a query.
type Results struct {
	// Order holds indexes into the Index's Sessions, best first.
	Order []int
	// Notes say which words were read as a time or a project, which were corrected, and which were not found.
	Notes []string
	Highlighter

	ranking *ranking
}

// Search ranks the sessions that keep accepts.
func (x *Index) Search(q Query, keep func(index.Session) bool) Results {
	x.nextQuery()
	q, prefer := x.preferenceIn(q, time.Now())
	r, kept := x.rank(q), func(session int) bool { return keep(x.Sessions[session]) }
	found := Results{ranking: r, Order: prefer.reorder(r, r.order(kept), kept), Highlighter: r.highlighter(), Notes: prefer.notes}
	if len(found.Order) > 0 && !prefer.isAll {
		found.Notes = append(found.Notes, r.notes(found.Order)...)
	}
	return found
}

func (r *ranking) notes(order []int) (notes []string) {
	var missing []string
	for _, t := range r.terms {
		isPart := slices.ContainsFunc(r.terms, func(other rankedTerm) bool { return other.typed == t.typed && other.role == whole })
		switch meant := r.correction(t, order); {
		case meant.quality == asCommoner:
			notes = append(notes, fmt.Sprintf(`Also looked for "%s".`, meant.corrects))
		case meant.corrects != "":
			notes = append(notes, fmt.Sprintf(`Took "%s" to mean "%s".`, t.words[0], meant.corrects))
		case t.best > asLookalike || !t.counts():
		case isPart:
			missing = append(missing, `all of "`+t.typed+`"`)
		default:
			missing = append(missing, `"`+t.typed+`"`)
		}
	}
	if len(missing) > 0 {
		notes = append(notes, "No session has "+strings.Join(slices.Compact(missing), " or ")+".")
	}
	return notes
}

// correction returns what a term was taken to mean in the best session for which it was corrected.
func (r *ranking) correction(t rankedTerm, order []int) spelling {
	meant := map[int]spelling{}
	for _, s := range t.sources {
		for _, run := range s.runs {
			if s.corrects != "" && s.quality > meant[run.session].quality {
				meant[run.session] = s.spelling
			}
		}
	}
	for i := 0; i < len(order) && len(meant) > 0; i++ {
		if spelt, found := meant[order[i]]; found {
			return spelt
		}
	}
	return spelling{}
}

// Matched tells which words of the query the nth session of the results has, in any form, and which it lacks.
func (r Results) Matched(n int) (has, lacks []string) {
	if r.ranking == nil {
		return nil, nil
	}
	for _, t := range r.ranking.terms {
		if !t.counts() {
			continue
		}
		word := t.typed
		if t.role != required && len(t.words) < len(wordsOf(word)) {
			word = strings.Join(t.words, "")
		}
		if slices.ContainsFunc(t.tallies, func(found tally) bool { return found.session == r.Order[n] && found.quality > asLookalike }) {
			has = append(has, word)
		} else {
			lacks = append(lacks, word)
		}
	}
	return has, lacks
}

// Excerpt shows, on one line, where a session of the results matches best.
func (r Results) Excerpt(session int) string {
	if r.ranking == nil {
		return ""
	}
	s := r.ranking.Sessions[session]
	kind, passage, at := r.ranking.passageAt(r.ranking.scores[session].best)
	if passage == "" {
		if folder := folderOf(&s); r.Count(s.Label()) < r.Count(folder) {
			return "folder: " + index.ShortPath(s.Cwd)
		}
		return s.Label()
	}
	return excerptPrefix(kind) + r.excerptAt(passage, at)
}

// UsersExcerpt is Excerpt, but of the user's own words if they match at least half as well.
func (r Results) UsersExcerpt(session int) string {
	x, best := r.ranking.Index, r.Excerpt(session)
	most := max(0, r.Count(best)-1) / 2
	for _, chunk := range x.corpus.Chunks {
		if chunk.Session != session {
			continue
		}
		passages, intact := x.corpus.Passages(chunk, &x.buf)
		x.damaged = x.damaged || !intact
		for kind, said := range passages {
			if kind != transcript.RequestText {
				continue
			}
			if at, terms := r.densest(string(said)); terms > most {
				best, most = "user: "+r.excerptAt(string(said), at), terms
			}
		}
	}
	return best
}

func (r Results) excerptAt(passage string, at int) string {
	const before, after = 300, 1000
	if at > before {
		passage, at = "…"+passage[at-before:], len("…")+before
	}
	passage = strings.ToValidUTF8(passage[:min(len(passage), at+after)], "")
	shown := index.Showable(passage)
	at, _ = r.densest(shown)
	return index.Excerpt(shown, at)
}

func excerptPrefix(kind transcript.Kind) string {
	switch kind {
	case transcript.CallText:
		return "tool: "
	case transcript.FailureText:
		return "error: "
	case transcript.SkillName:
		return "skill: "
	default:
		return ""
	}
}

// passageAt counts its way through a chunk, as the builder did, to the passage and the offset of a position.
func (x *Index) passageAt(position uint32) (_ transcript.Kind, passage string, offset int) {
	for _, s := range x.segments()[1:] {
		if position <= s.offset || position >= s.end() {
			continue
		}
		chunk, _ := s.chunkAt(position)
		passages, intact := x.corpus.Passages(x.chunks[s.key(chunk)], &x.buf)
		x.damaged = x.damaged || !intact
		var words tokenizer
		at := s.offset + s.starts[chunk]
		for kind, said := range passages {
			at += gapBefore(isByUser(kind))
			words.each(said, func(t token) {
				if !t.variant {
					if at++; at == position {
						offset = t.start
					}
				}
			})
			if at >= position {
				return kind, string(said), offset
			}
		}
	}
	return 0, "", 0
}
