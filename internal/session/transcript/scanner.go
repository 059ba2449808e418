package transcript

import (
	"bytes"
	"encoding/json"
)

const (
	maxDepth  = 10_000
	maxScalar = 512 // bytes in a number, or in a key that could be one of ours
)

// scanner checks the JSON grammar of a line and tells where its values lie. It does not look inside
// strings, which are nearly all of a session's bytes, until one is asked for.
type scanner struct {
	window
	bad     bool // the line is not JSON
	strict  bool // check the spelling of strings and numbers too
	depth   int
	scratch []byte
	words   []string
}

// peek returns the next byte that is not white space, or 0 at the end of the line.
func (s *scanner) peek() byte {
	for {
		for ; s.pos < s.end; s.pos++ {
			switch c := s.buf[s.pos]; c {
			case ' ', '\t', '\r', '\n':
			default:
				return c
			}
		}
		if !s.more() {
			return 0
		}
	}
}

func (s *scanner) accept(c byte) bool {
	if (s.pos == s.end || s.buf[s.pos] != c) && s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) atLineEnd() bool { return s.peek() == 0 && s.pos == s.end }

// value passes over any value.
func (s *scanner) value() span {
	c := s.peek()
	from := s.offset()
	switch c {
	case '"':
		s.skipString()
	case '{':
		s.object(func([]byte) { s.value() })
	case '[':
		s.array(func() { s.value() })
	default:
		s.scalar()
	}
	return span{from, s.offset()}
}

// object calls member with each key, to consume its value. A value that is no object is passed over.
func (s *scanner) object(member func(key []byte)) {
	if !s.accept('{') {
		s.value()
		return
	}
	for more := s.enter('}'); more; more = s.next('}') {
		if key := s.plainKey(); key != nil {
			member(key)
			continue
		}
		key := s.str()
		if key.len() == 0 || !s.accept(':') {
			s.bad = true
			return
		}
		member(s.short(key))
	}
}

// plainKey takes a key and its colon if they are written as the hosts write them, which most of a line's tokens are.
func (s *scanner) plainKey() []byte {
	rest := s.buf[s.pos:min(s.end, s.pos+maxScalar)]
	if len(rest) == 0 || rest[0] != '"' {
		return nil
	}
	n := 1
	for n < len(rest) && rest[n]|0x20-'a' < 26 {
		n++
	}
	if n+1 >= len(rest) || rest[n] != '"' || rest[n+1] != ':' {
		return nil
	}
	s.pos += n + 2
	return rest[1:n]
}

// array calls element to consume each element of the array that comes next.
func (s *scanner) array(element func()) {
	s.pos++
	for more := s.enter(']'); more; more = s.next(']') {
		element()
	}
}

func (s *scanner) enter(closer byte) bool {
	if s.accept(closer) {
		return false
	}
	s.depth++
	s.bad = s.bad || s.depth > maxDepth
	return !s.bad
}

func (s *scanner) next(closer byte) bool {
	if !s.bad && s.accept(',') {
		return true
	}
	s.depth--
	s.bad = s.bad || !s.accept(closer)
	return false
}

// str passes over any value, and returns its span, quotes included, if it is a string.
func (s *scanner) str() span {
	if s.peek() != '"' {
		s.value()
		return span{}
	}
	from := s.offset()
	s.skipString()
	return span{from, s.offset()}
}

func (s *scanner) skipString() {
	s.pos++
	if s.strict {
		s.checkString()
		return
	}
	for {
		rest := s.buf[s.pos:s.end]
		i := bytes.IndexByte(rest, '"')
		if i >= 0 {
			s.pos += i + 1
			if !endsInEscape(rest[:i]) {
				return
			}
			continue
		}
		s.pos = s.end
		if endsInEscape(rest) {
			s.pos-- // Keep the backslash with what it escapes.
		}
		if !s.more() {
			s.bad = true
			return
		}
	}
}

func (s *scanner) checkString() {
	const longest = len(`\u0000`)
	for !s.bad {
		if s.end-s.pos < longest {
			s.more()
		}
		switch rest := s.buf[s.pos:s.end]; {
		case len(rest) == 0 || rest[0] < ' ':
			s.bad = true
		case rest[0] == '"':
			s.pos++
			return
		case rest[0] == '\\':
			n := min(2, len(rest))
			if rest[n-1] == 'u' {
				n = min(longest, len(rest))
			}
			s.bad = !json.Valid([]byte(`"` + string(rest[:n]) + `"`))
			s.pos += n
		default:
			s.pos++
		}
	}
}

// endsInEscape reports whether b ends in a backslash that escapes the byte after b.
func endsInEscape(b []byte) bool {
	i := len(b)
	for i > 0 && b[i-1] == '\\' {
		i--
	}
	return (len(b)-i)%2 == 1
}

// scalar passes over a number, true, false or null.
func (s *scanner) scalar() []byte {
	if s.end-s.pos < maxScalar {
		s.more()
	}
	rest := s.buf[s.pos:s.end]
	n := 0
	for n < len(rest) && isNumberByte(rest[n]) {
		n++
	}
	if n == 0 {
		for _, word := range [...]string{"null", "true", "false"} {
			if len(rest) >= len(word) && string(rest[:len(word)]) == word {
				n = len(word)
			}
		}
	}
	s.bad = s.bad || n == 0 || s.strict && !json.Valid(rest[:n])
	s.pos += n
	return rest[:n]
}

func isNumberByte(c byte) bool {
	return '0' <= c && c <= '9' || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E'
}

// count passes over any value, and returns its whole part if it is written like a count or a time.
func (s *scanner) count() int64 {
	if c := s.peek(); c < '0' || c > '9' {
		s.value()
		return 0
	}
	var n int64
	for _, c := range s.scalar() {
		if c == '.' {
			break
		}
		if n = n*10 + int64(c-'0'); c < '0' || c > '9' || n >= 1<<47 {
			return 0
		}
	}
	return n
}

// isTrue passes over any value, and reports whether it is true.
func (s *scanner) isTrue() bool {
	c := s.peek()
	s.value()
	return c == 't'
}
