package index

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	excerptLength = 160 // graphemes
	excerptLead   = 20  // code points before the word
)

// match is how a session answers a query.
type match struct {
	found       bool
	wordsInName int
	excerpt     string
}

// search looks for a query's words in the text of one session, chunk by chunk.
type search struct {
	query   Query
	missing [][]byte
	// passage is the text around the longest word found, which is likely the most telling.
	passage, passageWord []byte
	folded               []byte
}

func (s *search) restart() {
	s.missing = append(s.missing[:0], s.query.words...)
	s.passageWord = nil
}

func (s *search) done() bool { return len(s.missing) == 0 }

func (s *search) scan(said []byte) {
	if s.done() {
		return
	}
	s.folded = s.query.fold(s.folded, said)
	s.missing = slices.DeleteFunc(s.missing, func(word []byte) bool {
		at := bytes.Index(s.folded, word)
		if at >= 0 && len(word) > len(s.passageWord) {
			s.passage, s.passageWord = append(s.passage[:0], messageAround(said, at)...), word
		}
		return at >= 0
	})
}

func messageAround(said []byte, at int) []byte {
	from, to := max(0, at-secretReach), min(len(said), at+secretReach)
	from += bytes.LastIndexByte(said[from:at], passageEnd) + 1
	if end := bytes.IndexByte(said[at:to], passageEnd); end >= 0 {
		to = at + end
	}
	return said[from:to]
}

// result ends the search with the session's name.
func (s *search) result(name string) match {
	if len(s.query.words) == 0 {
		return match{found: true}
	}
	s.folded = s.query.fold(s.folded, []byte(name))
	for _, word := range s.missing {
		if !bytes.Contains(s.folded, word) {
			return match{}
		}
	}
	m := match{found: true, excerpt: name}
	for _, word := range s.query.words {
		if bytes.Contains(s.folded, word) {
			m.wordsInName++
		}
	}
	if s.passageWord != nil {
		m.excerpt = s.excerpt()
	}
	return m
}

func (s *search) excerpt() string {
	passage := Showable(string(s.passage))
	s.folded = s.query.fold(s.folded, []byte(passage))
	return Excerpt(passage, max(0, bytes.Index(s.folded, s.passageWord)))
}

// Excerpt is the part of a line of text that shows the word at an offset.
func Excerpt(passage string, at int) string {
	from := at
	for range excerptLead {
		_, size := utf8.DecodeLastRuneInString(passage[:from])
		from -= size
	}
	if from == 0 {
		return Shorten(passage, excerptLength)
	}
	from += strings.IndexByte(passage[from:at], ' ') + 1
	return "…" + Shorten(passage[from:], excerptLength)
}
