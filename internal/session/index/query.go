package index

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// maxWord is the length of the longest word that can be searched for, in bytes.
const maxWord = 1000

// Query is a set of words, matched anywhere in a text and in any case. The zero Query matches everything.
type Query struct {
	words [][]byte // folded
	// foldASCII and foldOthers say which letters of a text have to be folded to find them.
	foldASCII, foldOthers bool
}

// ParseQuery splits what the user typed into words.
func ParseQuery(typed string) (Query, error) {
	var q Query
	typed = text.Composed(typed)
	for word := range strings.FieldsSeq(typed) {
		if len(word) > maxWord {
			return Query{}, fmt.Errorf("a word to search for can have at most %d bytes", maxWord)
		}
		q.words = append(q.words, []byte(redact.StartIfHash(word)))
	}
	if len(q.words) == 0 {
		return Query{}, errors.New("give at least one word to search for")
	}
	for _, r := range typed {
		if unicode.SimpleFold(r) != r {
			q.foldASCII = q.foldASCII || r < utf8.RuneSelf
			q.foldOthers = q.foldOthers || r >= utf8.RuneSelf
		}
	}
	for i, word := range q.words {
		q.words[i] = q.fold(nil, word)
	}
	return q, nil
}

// Highlight passes each run of s that is made of the words through mark.
func (q Query) Highlight(s string, mark func(string) string) string {
	folded := q.fold(nil, []byte(s))
	var parts []text.Range
	for at := range s {
		for _, word := range q.words {
			if bytes.HasPrefix(folded[at:], word) {
				parts = append(parts, text.Range{Start: at, End: at + len(word)})
			}
		}
	}
	return text.Highlight(s, parts, mark)
}

// fold copies s into buf in lower case, as far as the words need. Every offset stays the same.
func (q Query) fold(buf, s []byte) []byte {
	buf = append(buf[:0], s...)
	if q.foldASCII {
		text.LowerASCII(buf)
	}
	if q.foldOthers {
		lowerOthers(buf)
	}
	return buf
}

// lowerOthers leaves alone the few letters whose other case has another length.
func lowerOthers(b []byte) {
	for i := 0; i < len(b); {
		if b[i] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRune(b[i:])
		if lower := unicode.ToLower(unicode.ToUpper(r)); lower != r && utf8.RuneLen(lower) == size {
			utf8.EncodeRune(b[i:], lower)
		}
		i += size
	}
}
