package catalog

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/redact"
	"github.com/pi-valet/pi-valet/internal/transcript"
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

func (s *search) scan(text []byte) {
	if s.done() {
		return
	}
	s.folded = s.query.fold(s.folded, text)
	s.missing = slices.DeleteFunc(s.missing, func(word []byte) bool {
		at := bytes.Index(s.folded, word)
		if at >= 0 && len(word) > len(s.passageWord) {
			s.passage, s.passageWord = append(s.passage[:0], messageAround(text, at)...), word
		}
		return at >= 0
	})
}

func messageAround(text []byte, at int) []byte {
	from, to := max(0, at-secretReach), min(len(text), at+secretReach)
	from += bytes.LastIndexByte(text[from:at], transcript.TextEnd) + 1
	if end := bytes.IndexByte(text[at:to], transcript.TextEnd); end >= 0 {
		to = at + end
	}
	return text[from:to]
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
	passage := showable(string(s.passage))
	s.folded = s.query.fold(s.folded, []byte(passage))
	at := bytes.Index(s.folded, s.passageWord)
	if at < 0 {
		// The word was part of a secret.
		at = max(0, strings.Index(passage, redact.Mark))
	}
	from := at
	for range excerptLead {
		_, size := utf8.DecodeLastRuneInString(passage[:from])
		from -= size
	}
	if from == 0 {
		return shorten(passage, excerptLength)
	}
	from += strings.IndexByte(passage[from:at], ' ') + 1
	return "…" + shorten(passage[from:], excerptLength)
}
