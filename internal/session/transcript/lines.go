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
	// salvaged marks an entry that shares its line with damage.
	salvaged bool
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
			if p.err != nil || !yield(l) || !l.valid && p.salvages && !p.salvage(l.from, yield) {
				return
			}
		}
	}
}

// salvage yields the whole entries on the current line, which is damaged. A host that is killed
// while it writes leaves a line unfinished, and the next one to write goes on from there.
func (p *parser) salvage(from int64, yield func(line) bool) (goOn bool) {
	const reach, mostFailures = 4 << 20, 100
	for p.pos = p.end; p.more(); p.pos = p.end {
	}
	from = max(from, p.offset()-reach)
	data := p.bytes(span{from, p.offset()})
	defer func(file window) { p.window = file }(p.window)
	for at, failures := 0, 0; failures < mostFailures; {
		start := bytes.Index(data[at:], []byte(`{"`))
		if start < 0 {
			break
		}
		start += at
		p.window = window{buf: data, base: from, limit: from + int64(len(data)), pos: start, end: len(data)}
		p.bad, p.depth = false, 0
		object := p.value()
		if p.bad {
			at, failures = start+1, failures+1
			continue
		}
		at, p.end, p.pos = p.pos, p.pos, start
		// The blocks of a message have a type too, but no time.
		if e, ok := p.entry(); ok && (e.Message != nil || !e.Time.IsZero()) && !yield(line{e, true, true, object}) {
			return false
		}
	}
	return true
}
