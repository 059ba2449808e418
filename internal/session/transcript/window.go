package transcript

import (
	"bytes"
	"errors"
	"io"
)

// windowSize is how much of a file is held at once.
const windowSize = 128 << 10

// span is a range of offsets in the input.
type span struct{ from, to int64 }

func (s span) len() int64 { return s.to - s.from }

// window moves over the input one line at a time. A line that fits is held whole;
// a longer one passes through in parts.
type window struct {
	src   io.ReaderAt
	limit int64  // where the input ends
	buf   []byte // the input from base on
	base  int64
	pos   int // the next byte of buf
	end   int // where the current line, or the part of it in buf, ends
	err   error
}

func (w *window) offset() int64 { return w.base + int64(w.pos) }

// load fills the buffer with the input from an offset on, of which it starts with some already.
func (w *window) load(at int64, have int) {
	w.buf = w.buf[:min(int64(cap(w.buf)), w.limit-at)]
	n, err := w.src.ReadAt(w.buf[have:], at+int64(have))
	if n += have; n < len(w.buf) {
		w.buf, w.limit = w.buf[:n], at+int64(n)
		w.fail(err)
	}
	w.base, w.pos = at, 0
	w.findLineEnd()
}

func (w *window) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = errors.New("the file shrank while it was being read")
	}
	w.err = err
}

func (w *window) findLineEnd() {
	w.end = len(w.buf)
	if i := bytes.IndexByte(w.buf[w.pos:], '\n'); i >= 0 {
		w.end = w.pos + i
	}
}

// more loads the rest of the line from pos on. It reports false if the line ends in the buffer.
func (w *window) more() bool {
	if w.end < len(w.buf) || w.base+int64(len(w.buf)) >= w.limit {
		return false
	}
	w.load(w.offset(), copy(w.buf, w.buf[w.pos:]))
	return true
}

// nextLine moves past the current line, and reports whether a newline ended it.
func (w *window) nextLine() bool {
	for w.pos = w.end; w.more(); w.pos = w.end {
	}
	if w.end == len(w.buf) {
		return false
	}
	w.pos++
	w.findLineEnd()
	w.more()
	return true
}

// bytes returns a span of the input, valid until the window moves.
func (w *window) bytes(s span) []byte {
	if s.from >= w.base && s.to <= w.base+int64(len(w.buf)) {
		return w.buf[s.from-w.base : s.to-w.base]
	}
	b := make([]byte, s.len())
	if n, err := w.src.ReadAt(b, s.from); n < len(b) {
		w.fail(err)
	}
	return b
}
