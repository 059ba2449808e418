package search

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kljensen/snowball/english"

	"github.com/pi-valet/pi-valet/internal/base/period"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// longestPreference is the most words of a time or a project.
const longestPreference = 7

// preference is the time and the project that a query names. It leaves no session out, as memories of both are often wrong.
type preference struct {
	when      period.Period
	inProject func(index.Session) bool
	notes     []string
	// isAll means that the query has nothing else.
	isAll bool
}

// preferenceIn takes a time and a project out of a query, but not out of its quoted phrases.
// The word that names each stays as a hint, since it may be the subject after all.
func (x *Index) preferenceIn(q Query, now time.Time) (_ Query, p preference) {
	var hints []string
	parts := strings.Split(q.typed, `"`)
	for part := 0; part < len(parts); part += 2 {
		typed := strings.Fields(parts[part])
		words := make([]string, len(typed))
		for i, word := range typed {
			words[i] = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.Trim(word, "(),.;:!?")), "'s"), "’s")
		}
		for from := 0; from < len(words); from++ {
			before := strings.TrimSuffix(" "+strings.Join(words[:from], " "), " in")
			isRuledOut := strings.HasSuffix(before, " not") || strings.HasSuffix(before, " except")
			for to := min(len(words), from+longestPreference); to > from && !isRuledOut; to-- {
				meaning, name := p.read(x, words[from:to], words[to:], now)
				if meaning == "" {
					continue
				}
				p.notes = append(p.notes, fmt.Sprintf(`Took "%s" to mean %s; those come first.`, strings.Join(typed[from:to], " "), meaning))
				clear(typed[from:to])
				// A month or a date alone may well be the subject, and "in spring" the framework.
				mayBeSubject := to == from+1 && (period.IsName(name) || strings.Contains(name, "-")) || strings.Join(words[from:to], " ") == "in spring"
				if hints = append(hints, name); mayBeSubject && x.hasPhrase(wordsOf(name)) {
					typed[from] = name
				}
				from = to - 1
				break
			}
		}
		parts[part] = strings.Join(typed, " ")
	}
	if hints == nil {
		return q, p
	}
	rest, err := Parse(strings.Join(parts, `"`))
	if p.isAll = err != nil || !slices.ContainsFunc(rest.terms, isSubject); p.isAll {
		return q, p
	}
	for _, name := range hints {
		rest.add(term{words: wordsOf(name), typed: name, role: hint})
	}
	return rest, p
}

// isSubject is false for all of "what did we do" and of "the sessions".
func isSubject(t term) bool {
	word := strings.ToLower(t.typed)
	return !english.IsStopWord(word) && !isOneOf(strings.TrimSuffix(word, "s"), "one session chat conversation")
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// read takes some words as the time or the project, if they are one and it has none yet.
func (p *preference) read(x *Index, words, after []string, now time.Time) (meaning, name string) {
	if when, ok := period.Spoken(words, now); ok && p.when.To.IsZero() {
		// What goes on as the sessions have it is no time: "in spring boot", "the last week filter".
		start := strings.Join(words, " ")
		if name = words[len(words)-1]; period.IsName(name) {
			start = name
		}
		if len(after) == 0 || english.IsStopWord(after[0]) || !x.hasPhrase(wordsOf(start+" "+after[0])) {
			p.when = when
			return when.String(), name
		}
	}
	home, _ := os.UserHomeDir()
	for _, name := range projectNames(words) {
		inProject := index.Filter{Project: name, Subagents: true}.Keeps()
		if p.inProject == nil && !inProject(index.Session{Cwd: home}) && slices.ContainsFunc(x.Sessions, inProject) {
			p.inProject = inProject
			return "the project " + name, name
		}
	}
	return "", ""
}

func (x *Index) hasPhrase(words []string) bool {
	return slices.ContainsFunc(x.segments(), func(s *segment) bool { return len(s.phrase(words)) > 0 })
}

// projectNames returns the folders that "in the blog repo", "pi valet project" or "in repo blog" may mean.
func projectNames(words []string) (names []string) {
	const nouns = "repo repository project codebase"
	n := len(words) - 1
	if n > 1 && isOneOf(words[0], "in from for of on the my our") {
		names = projectNames(words[1:])
	}
	switch {
	case n == 1 && isOneOf(words[0], nouns):
		names = append(names, words[1])
	case n >= 1 && n <= 3 && isOneOf(words[n], nouns):
		names = append(names, strings.Join(words[:n], "-"), strings.Join(words[:n], "_"), strings.Join(words[:n], " "))
	}
	return slices.Compact(names)
}

// fit is 2 for each of the time and the project that a session has, and 1 for a time that it just misses.
func (p *preference) fit(s *index.Session) (fit int) {
	const day = 24 * time.Hour
	if p.inProject != nil && p.inProject(*s) {
		fit = 2
	}
	// A file changes without any work in it when it is copied, so that counts only as one instant.
	usedWithin := func(margin time.Duration) bool {
		from, to := p.when.From.Add(-margin), p.when.To.Add(margin)
		return s.CreatedAt.Before(to) && !cmp.Or(s.LastStepAt, s.UpdatedAt).Before(from) || s.UpdatedAt.Before(to) && !s.UpdatedAt.Before(from)
	}
	switch {
	case p.when.To.IsZero():
	case usedWithin(0):
		fit += 2
	case usedWithin(min(max(p.when.To.Sub(p.when.From)/2, day), 30*day)):
		fit++
	}
	return fit
}

// reorder puts first the sessions that fit, unless they have fewer of the words and match far worse than the best.
func (p *preference) reorder(r *ranking, order []int, keep func(session int) bool) []int {
	if p.notes == nil {
		return order
	}
	fits := make([]int, len(r.Sessions))
	for _, session := range order {
		if s, best := &r.scores[session], &r.scores[order[0]]; p.isAll || s.matched >= best.matched || 2*s.points >= best.points {
			fits[session] = p.fit(&r.Sessions[session])
		}
	}
	for session := 0; session < len(fits) && p.isAll; session++ {
		if fit := p.fit(&r.Sessions[session]); fit > 1 && fits[session] == 0 && keep(session) {
			fits[session], order = fit, append(order, session)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return fits[b] - fits[a] })
	return order
}
