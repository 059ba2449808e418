package transcript

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxText is how many bytes of one text are kept, half from each end.
	maxText = 128 << 10
	// omission stands for the middle of a longer text.
	omission  = "\n…\n"
	pieceSize = 64 << 10
	maxWords  = 64
)

// short decodes a key or a keyword. The result is valid until the scanner is used again.
func (s *scanner) short(str span) []byte {
	if str.len() < 2 || str.len() > maxScalar {
		return nil
	}
	raw := s.bytes(str)
	if bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return raw[1 : len(raw)-1]
	}
	return s.unquote(raw)
}

// word decodes a keyword or a short name. The few that fill a file are allocated once.
func (s *scanner) word(str span) string { return s.intern(s.short(str)) }

func (s *scanner) intern(decoded []byte) string {
	for _, known := range s.words {
		if known == string(decoded) {
			return known
		}
	}
	word := string(decoded)
	if len(s.words) < maxWords {
		s.words = append(s.words, word)
	}
	return word
}

func (s *scanner) unquote(quoted []byte) []byte {
	// The error tells of lone surrogates and invalid UTF-8, which come out as U+FFFD.
	s.scratch, _ = jsontext.AppendUnquote(s.scratch[:0], quoted)
	return s.scratch
}

// text decodes strings and joins them with newlines. It reports whether the middle was left out.
func (s *scanner) text(strs ...span) (text string, clipped bool) {
	if len(strs) == 0 || strs[0].len() == 0 {
		return "", false
	}
	if len(strs) == 1 && strs[0].len() <= pieceSize {
		return string(s.unquote(s.bytes(strs[0]))), false
	}
	var kept []byte
	s.decode(strs, func(piece []byte) {
		kept = append(kept, piece...)
		if len(kept) > maxText {
			kept = append(kept[:maxText/2], kept[len(kept)-maxText/2:]...)
			clipped = true
		}
	})
	if clipped {
		return strings.ToValidUTF8(string(kept[:maxText/2])+omission+string(kept[maxText/2:]), ""), true
	}
	return string(kept), false
}

func (s *scanner) string(str span) string {
	if str.len() <= maxScalar {
		return string(s.short(str))
	}
	text, _ := s.text(str)
	return text
}

// decode passes the whole of some strings, joined with newlines, to yield in pieces.
func (s *scanner) decode(strs []span, yield func(piece []byte)) {
	var quoted []byte
	for i, str := range strs {
		if i > 0 {
			yield([]byte{'\n'})
		}
		for at, end := str.from+1, str.to-1; at < end; {
			raw := s.bytes(span{at, min(end, at+pieceSize)})
			if at+pieceSize < end {
				raw = raw[:wholeCharacters(raw)]
			}
			at += int64(len(raw))
			quoted = append(append(append(quoted[:0], '"'), raw...), '"')
			yield(s.unquote(quoted))
		}
	}
}

// wholeCharacters returns a length near the end of raw, a piece of a JSON string,
// that splits no escape, surrogate pair or UTF-8 sequence.
func wholeCharacters(raw []byte) int {
	const escape = len(`\ud83d`)
	n := 0
	for n < len(raw)-2*escape {
		switch {
		case raw[n] != '\\':
			_, size := utf8.DecodeRune(raw[n:])
			n += size
		case raw[n+1] != 'u':
			n += 2
		case isSurrogate(raw[n:], "89abAB") && isSurrogate(raw[n+escape:], "cdefCDEF"):
			n += 2 * escape
		default:
			n += escape
		}
	}
	return n
}

// isSurrogate reports whether b starts with a surrogate's escape whose second digit is one of digits.
func isSurrogate(b []byte, digits string) bool {
	return b[0] == '\\' && b[1] == 'u' && b[2]|0x20 == 'd' && strings.IndexByte(digits, b[3]) >= 0
}
