package search

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"slices"
	"sort"
	"sync/atomic"
)

const (
	// format starts a segment. Change it with the layout or the tokenizer.
	format    = "pi-valet words 2"
	wordBreak = '\n'
)

var order = binary.LittleEndian

// posting is one occurrence of a word: its position, counted in words, above two flags.
// That leaves room for a billion words, or about 5 GB of text.
type posting uint32

const (
	variantFlag posting = 1 << iota
	byUserFlag
	flagBits = iota
)

func (p posting) position() uint32 { return uint32(p >> flagBits) }

// segment is an inverted index of some chunks of text, with positions. Its bytes are, in order:
//
//	the header
//	each chunk's key, and each chunk's first position
//	where each word starts in the vocabulary, and where its postings start
//	the vocabulary: the words, sorted, between line breaks
//	a checksum of all the above
//	each word's postings, as steps from one to the next, and their checksum
//
// Postings are read only for the words that a query needs.
type segment struct {
	header
	keys                         []byte
	starts                       []uint32
	wordAt, postingsAt, allWords []byte
	src                          io.ReaderAt

	// offset is added to each position, so that those of several segments do not overlap.
	offset uint32
	// sessions holds each chunk's session, or gone.
	sessions []int
	hasGone  bool
	decoded  memo[[]posting]
	// damaged means that some postings failed their checksum.
	damaged atomic.Bool
}

// gone stands for the session of a chunk whose text has changed since.
const gone = -1

type header struct{ chunks, words, vocabulary int }

const headerSize = len(format) + 3*4

// contents gathers the tables that stand before a segment's postings.
type contents struct{ keys, starts, wordAt, postingsAt, allWords []byte }

func (c *contents) addChunk(key uint64, start uint32) {
	c.keys, c.starts = order.AppendUint64(c.keys, key), order.AppendUint32(c.starts, start)
}

func (c *contents) addWord(word []byte, postingsAt int) {
	c.wordAt, c.postingsAt = order.AppendUint32(c.wordAt, uint32(len(c.allWords))), order.AppendUint32(c.postingsAt, uint32(postingsAt))
	c.allWords = append(append(c.allWords, wordBreak), word...)
}

// head closes the tables with the position after the last chunk and the size of all postings, and returns their bytes.
func (c *contents) head(end uint32, postingsSize int) []byte {
	c.addWord(nil, postingsSize)
	data := []byte(format)
	for _, n := range []int{len(c.keys) / 8, len(c.wordAt)/4 - 1, len(c.allWords)} {
		data = order.AppendUint32(data, uint32(n))
	}
	data = slices.Concat(data, c.keys, order.AppendUint32(c.starts, end), c.wordAt, c.postingsAt, c.allWords)
	return order.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func (h header) postingsStart() int {
	return headerSize + 8*h.chunks + 4*(h.chunks+1) + 2*4*(h.words+1) + h.vocabulary + crc32.Size
}

// openSegment returns nil unless src starts with an intact segment of this format.
func openSegment(src io.ReaderAt, size int64) *segment {
	head := make([]byte, headerSize)
	if _, err := src.ReadAt(head, 0); err != nil || string(head[:len(format)]) != format {
		return nil
	}
	counts := head[len(format):]
	s := &segment{src: src, header: header{number(counts, 0), number(counts, 1), number(counts, 2)}}
	if int64(s.postingsStart()) > size {
		return nil
	}
	data := make([]byte, s.postingsStart())
	if _, err := src.ReadAt(data, 0); err != nil || !hasChecksum(data) {
		return nil
	}
	take := func(n int) (part []byte) {
		part, data = data[:n], data[n:]
		return part
	}
	take(headerSize)
	s.keys = take(8 * s.chunks)
	for range s.chunks + 1 {
		s.starts = append(s.starts, order.Uint32(take(4)))
	}
	s.wordAt, s.postingsAt, s.allWords = take(4*(s.words+1)), take(4*(s.words+1)), take(s.vocabulary)
	if int64(s.postingsStart()+number(s.postingsAt, s.words)) != size {
		return nil
	}
	return s
}

func segmentOf(data []byte) *segment { return openSegment(bytes.NewReader(data), int64(len(data))) }

func number(table []byte, i int) int { return int(order.Uint32(table[4*i:])) }

func hasChecksum(data []byte) bool {
	n := len(data) - crc32.Size
	return crc32.ChecksumIEEE(data[:n]) == order.Uint32(data[n:])
}

func (s *segment) key(chunk int) uint64 { return order.Uint64(s.keys[8*chunk:]) }

// end is the position after the segment's last.
func (s *segment) end() uint32 { return s.offset + s.starts[s.chunks] }

// chunkAt returns the chunk that holds a position, and the position at which the next one starts.
func (s *segment) chunkAt(position uint32) (chunk int, next uint32) {
	after := sort.Search(s.chunks, func(i int) bool { return s.offset+s.starts[i] > position })
	return after - 1, s.offset + s.starts[after]
}

func (s *segment) word(i int) []byte {
	return s.allWords[number(s.wordAt, i)+1 : number(s.wordAt, i+1)]
}

func (s *segment) firstFrom(word string) int {
	return sort.Search(s.words, func(i int) bool { return string(s.word(i)) >= word })
}

// postingsSize is about how often a word occurs, or 0 if it does not.
func (s *segment) postingsSize(word string) int {
	from, to := s.postingsOf(word)
	// A word that only deleted text has must not keep a slip from being corrected.
	if s.hasGone && to > from && to-from < rareSize && len(s.runs(s.postings(word))) == 0 {
		return 0
	}
	return to - from
}

func (s *segment) postingsOf(word string) (from, to int) {
	i := s.firstFrom(word)
	if i == s.words || string(s.word(i)) != word {
		return 0, 0
	}
	return number(s.postingsAt, i), number(s.postingsAt, i+1)
}

func (s *segment) startingWith(prefix string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := s.firstFrom(prefix); i < s.words && bytes.HasPrefix(s.word(i), []byte(prefix)) && yield(s.word(i)); i++ {
		}
	}
}

// containing yields the words that hold some text. With wordBreak at its end, they are those that end with it.
func (s *segment) containing(part string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := s.allWords; ; {
			at := bytes.Index(rest, []byte(part))
			if at < 0 {
				return
			}
			from, to := bytes.LastIndexByte(rest[:at], wordBreak)+1, at+bytes.IndexByte(rest[at:], wordBreak)
			if !yield(rest[from:to]) {
				return
			}
			rest = rest[to:]
		}
	}
}

// postings returns the occurrences of a word, in order. The caller must not change them.
func (s *segment) postings(word string) []posting {
	return s.decoded.get(word, func() []posting { return s.decode(word) })
}

func (s *segment) decode(word string) []posting {
	from, to := s.postingsOf(word)
	if from == to {
		return nil
	}
	data := make([]byte, to-from)
	if _, err := s.src.ReadAt(data, int64(s.postingsStart()+from)); err != nil || !hasChecksum(data) {
		s.damaged.Store(true)
		return nil
	}
	data = data[:len(data)-crc32.Size]
	list, position := make([]posting, 0, len(data)), posting(s.offset)
	for at := 0; at < len(data); {
		// Whether a step has one byte or two is a toss-up, on which a branch would be slow.
		more := data[at] >> 7
		next := data[at+int(more)]
		step, n := uint64(data[at]&0x7F)|uint64(next*more)<<7, 1+int(more)
		if next > 0x7F {
			step, n = binary.Uvarint(data[at:])
		}
		position += posting(step) >> flagBits
		list, at = append(list, position<<flagBits|posting(step)&(1<<flagBits-1)), at+n
	}
	return list
}

// runs splits postings by chunk, and leaves out the chunks that are gone.
func (s *segment) runs(postings []posting) (runs []run) {
	runs = make([]run, 0, min(len(postings), s.chunks))
	for chunk := 0; len(postings) > 0; chunk++ {
		// A common word is in the very next chunk.
		next := s.offset + s.starts[chunk+1]
		if postings[0].position() >= next {
			chunk, next = s.chunkAt(postings[0].position())
		}
		n := 1
		for n < len(postings) && postings[n].position() < next {
			n++
		}
		if session := s.sessions[chunk]; session != gone {
			runs = append(runs, run{session, postings[:n]})
		}
		postings = postings[n:]
	}
	return runs
}

// phrase returns where some words follow one another. An empty one between them stands for any word.
func (s *segment) phrase(words []string) []posting {
	for _, word := range words {
		if word != "" && s.postingsSize(word) == 0 {
			return nil
		}
	}
	// A longer phrase starts with a shorter one, which the query or the one before it often has too.
	return s.decoded.get(fmt.Sprint(words), func() []posting {
		last, starts := len(words)-1, s.postings(words[0])
		if last > 1 {
			starts = s.phrase(words[:last])
		}
		if words[last] == "" || len(starts) == 0 {
			return starts
		}
		return followedBy(starts, s.postings(words[last]), posting(last))
	})
}

// followedBy returns the starts that have one of others at a distance after them. Variants do not count.
// It moves on by arithmetic, since no branch here could be predicted.
func followedBy(starts, others []posting, distance posting) []posting {
	kept, n := make([]posting, len(starts)), 0
	for i, j := 0, 0; i < len(starts) && j < len(others); {
		wanted, other := starts[i]&^byUserFlag+distance<<flagBits, others[j]&^byUserFlag
		kept[n] = starts[i]
		n, i, j = n+oneIf(other == wanted)&oneIf(other&variantFlag == 0), i+oneIf(other >= wanted), j+oneIf(other <= wanted)
	}
	return kept[:n]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
