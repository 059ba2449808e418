package transcript

import (
	"bytes"
	"io"
	"iter"
	"sync"
)

const byteOrderMark = "\ufeff"

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// line is a line that is not blank, with the entry on it if it is valid.
type line struct {
	Entry
	valid bool
	// The span of a valid line is all of it but the newline.
	span
}

// lines yields the lines in a span of src. While one is being yielded, the parser is still on it.
func (p *parser) lines(src io.ReaderAt, within span) iter.Seq[line] {
	return func(yield func(line) bool) {
		buf := windows.Get().(*[windowSize]byte)
		defer windows.Put(buf)
		p.window = window{src: src, limit: within.to, buf: buf[:]}
		p.load(within.from, 0)
		if within.from == 0 && bytes.HasPrefix(p.buf, []byte(byteOrderMark)) {
			p.pos = len(byteOrderMark)
		}
		for more := true; more && p.err == nil; more = p.nextLine() {
			l := line{span: span{from: p.offset()}}
			if p.atLineEnd() {
				continue
			}
			l.Entry, l.valid = p.entry()
			l.to = p.offset()
			if p.err != nil || !yield(l) {
				return
			}
		}
	}
}
