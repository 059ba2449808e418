package search

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"sort"
)

// mergeSource reads one segment's words in order.
type mergeSource struct {
	*segment
	// upcoming is the word at next.
	next      int
	upcoming  []byte
	postings  *bufio.Reader
	stretches []stretch
}

// stretch is a run of chunks that all stay or are all gone. Those that stay have shift added to their positions.
type stretch struct {
	end, shift uint32
	gone       bool
}

// merge returns the two parts of the segment that a builder would make of the chunks that are not gone, ten times as fast.
// It returns nothing if a segment is damaged.
func merge(segments []*segment) (head, postings []byte) {
	var all contents
	var sources []*mergeSource
	size, position := 0, uint32(turnGap)
	for _, s := range segments {
		from := &mergeSource{segment: s, postings: bufio.NewReaderSize(io.NewSectionReader(s.src, int64(s.postingsStart()), 1<<32), 64<<10)}
		for chunk, session := range s.sessions {
			if chunk == 0 || (session == gone) != (s.sessions[chunk-1] == gone) {
				from.stretches = append(from.stretches, stretch{shift: position - s.starts[chunk], gone: session == gone})
			}
			if from.stretches[len(from.stretches)-1].end = s.starts[chunk+1]; session != gone {
				all.addChunk(s.key(chunk), position)
				position += s.starts[chunk+1] - s.starts[chunk]
			}
		}
		if size += number(s.postingsAt, s.words); s.words > 0 {
			sources, from.upcoming = append(sources, from), s.word(0)
		}
	}
	postings = make([]byte, 0, size+size/16)
	var list []byte
	for len(sources) > 0 {
		word := slices.MinFunc(sources, func(a, b *mergeSource) int { return bytes.Compare(a.upcoming, b.upcoming) }).upcoming
		start, last := len(postings), uint32(0)
		for _, s := range sources {
			if !bytes.Equal(s.upcoming, word) {
				continue
			}
			size := number(s.postingsAt, s.next+1) - number(s.postingsAt, s.next)
			list = slices.Grow(list[:0], size)[:size]
			if _, err := io.ReadFull(s.postings, list); err != nil || !hasChecksum(list) {
				return nil, nil
			}
			postings, last = s.appendMoved(postings, list[:size-crc32.Size], last)
			if s.next++; s.next < s.words {
				s.upcoming = s.word(s.next)
			}
		}
		if len(postings) > start {
			all.addWord(word, start)
			postings = order.AppendUint32(postings, crc32.ChecksumIEEE(postings[start:]))
		}
		sources = slices.DeleteFunc(sources, func(s *mergeSource) bool { return s.next == s.words })
	}
	return all.head(position, len(postings)), postings
}

// appendMoved adds the postings of a list that stay, at their new positions, after the one at last.
func (s *mergeSource) appendMoved(postings, list []byte, last uint32) (_ []byte, newLast uint32) {
	for position := uint32(0); len(list) > 0; {
		first, n := binary.Uvarint(list)
		position += uint32(first >> flagBits)
		within := s.stretches[sort.Search(len(s.stretches), func(i int) bool { return s.stretches[i].end > position })]
		// Within a stretch, only the first step changes.
		moved, end := position+within.shift, n
		for end < len(list) {
			step, size := binary.Uvarint(list[end:])
			if position+uint32(step>>flagBits) >= within.end {
				break
			}
			position, end = position+uint32(step>>flagBits), end+size
		}
		if !within.gone {
			postings = append(binary.AppendUvarint(postings, uint64(moved-last)<<flagBits|first&(1<<flagBits-1)), list[n:end]...)
			last = position + within.shift
		}
		list = list[end:]
	}
	return postings, last
}
