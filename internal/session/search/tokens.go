package search

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// longestWord is how many bytes of a word count: enough for a SHA-256 hash.
	longestWord = 64
	// longestIdentifier keeps encoded data from being split as if it were camelCase.
	longestIdentifier = 48
)

// token is a word in a text. In a script that has no spaces, each character is one.
type token struct {
	// word is in lower case, and valid until the next token.
	word       []byte
	start, end int
	// variant marks a second reading of the token before it: a part of a camelCase name, or the word without accents.
	variant bool
}

// tokenizer splits text into tokens. It only holds their buffer.
type tokenizer struct{ word []byte }

func (t *tokenizer) each(text []byte, yield func(token)) {
	for at := 0; at < len(text); {
		start, hasUpper, hasHump, ascii := at, false, false, true
		for at < len(text) {
			c := text[at]
			if c-'a' < 26 || c-'0' < 10 {
				at++
			} else if c-'A' < 26 {
				hasUpper, hasHump = true, hasHump || at > start
				at++
			} else if c < utf8.RuneSelf {
				break
			} else if size := spacedLetter(text[at:]); size > 0 {
				ascii = false
				at += size
			} else {
				break
			}
		}
		if at == start && text[at] < utf8.RuneSelf {
			at++
			continue
		}
		if at == start {
			r, size := utf8.DecodeRune(text[at:])
			if at += size; isHalfWidthKana(r) {
				// A voicing mark is a character of its own there, and part of the letter at full width.
				at = start + norm.NFKC.NextBoundary(text[start:], true)
				yield(token{word: norm.NFKC.Bytes(text[start:at]), start: start, end: at})
			} else if isUnspaced(r) {
				yield(token{word: text[start:at], start: start, end: at})
			}
			continue
		}
		if at == start+1 && text[start] > '9' {
			at += languageSign(text[at:])
		}
		word := text[start:min(at, start+longestWord)]
		if hasUpper || !ascii {
			word = t.lower(text[start:at])
		}
		yield(token{word: word, start: start, end: at})
		if !ascii {
			if plain := withoutAccents(word); string(plain) != string(word) && len(plain) > 0 {
				yield(token{plain, start, at, true})
			}
		}
		if hasHump && at-start <= longestIdentifier {
			t.eachPart(text, start, at, yield)
		}
	}
}

// languageSign returns the length of what follows the letter in "C++" or "F#", which would otherwise be the same word as "-c" or "-f".
func languageSign(rest []byte) int {
	for _, sign := range []string{"++", "#"} {
		if after, found := bytes.CutPrefix(rest, []byte(sign)); found && (len(after) == 0 || (after[0]|0x20)-'a' >= 26) {
			return len(sign)
		}
	}
	return 0
}

// eachPart yields "parse", "http" and "header" for parseHTTPHeader.
func (t *tokenizer) eachPart(text []byte, start, end int, yield func(token)) {
	isUpper := func(at int) bool { return text[at]-'A' < 26 }
	from := start
	for at := start + 1; at < end; at++ {
		if isUpper(at) && (!isUpper(at-1) || at+2 < end && text[at+1]-'a' < 26) {
			yield(token{t.lower(text[from:at]), from, at, true})
			from = at
		}
	}
	if from > start {
		yield(token{t.lower(text[from:end]), from, end, true})
	}
}

func (t *tokenizer) lower(word []byte) []byte {
	t.word = t.word[:0]
	for at := 0; at < len(word) && len(t.word) < longestWord; at++ {
		switch c := word[at]; {
		case c-'A' < 26:
			t.word = append(t.word, c+'a'-'A')
		case c < utf8.RuneSelf:
			t.word = append(t.word, c)
		default:
			r, size := utf8.DecodeRune(word[at:])
			t.word = utf8.AppendRune(t.word, unicode.ToLower(unicode.ToUpper(r)))
			at += size - 1
		}
	}
	return t.word
}

// spacedLetter returns the size of the character that text starts with, if it goes on a word.
func spacedLetter(text []byte) int {
	r, size := utf8.DecodeRune(text)
	if !isUnspaced(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)) {
		return size
	}
	return 0
}

// isUnspaced reports whether r is of a script in which spaces do not tell where a word ends.
// Korean has spaces, but joins particles to its words.
func isUnspaced(r rune) bool {
	return r >= 0x4E00 && r <= 0x9FFF || r >= 0x0E00 && (r == 'ー' || isHalfWidthKana(r) ||
		unicode.In(r, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Han, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func isHalfWidthKana(r rune) bool { return r >= 'ｦ' && r <= 'ﾟ' }

// withoutAccents also turns full-width letters into plain ones, and ß into ss.
func withoutAccents(word []byte) (plain []byte) {
	for _, r := range string(norm.NFKD.Bytes(word)) {
		if r == 'ß' {
			plain = append(plain, "ss"...)
		} else if r < 0x300 || r > 0x36F {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return plain
}
