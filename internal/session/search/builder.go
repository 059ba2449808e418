package search

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

// The distances, in words, that are left before a passage. They keep a phrase from spanning two passages,
// and make words of one turn count as closer than words of two.
const (
	passageGap = 4
	turnGap    = 60
)

func gapBefore(byUser bool) uint32 {
	if byUser {
		return turnGap
	}
	return passageGap
}

// builder gathers text and writes it as a segment.
//
// It first notes the tokens in the order of the text, and counts the space that each word's postings will take.
// They are then sorted into one buffer of the exact size, so that no word needs a growing list of its own.
type builder struct {
	tokenizer
	// slots is a hash table of indexes into words, plus one. It is quicker than a map, and needs no string for a word.
	slots []uint32
	words []wordState
	// tails holds what the words have beyond their first eight bytes.
	tails []byte
	contents
	notes    []note
	position uint32
}

type wordState struct {
	// start is the first eight bytes, as a number that sorts as they do.
	start                               uint64
	tailAt, tailEnd, lastPosition, size uint32
}

// note is one token: its index in words, and its posting's distance from the word's last one.
type note struct{ word, step uint32 }

func (b *builder) startChunk(key uint64) {
	b.position += turnGap
	b.addChunk(key, b.position)
}

// add takes a passage. The user's own words start a turn, and weigh more.
func (b *builder) add(passage []byte, byUser bool) {
	var flags posting
	if b.position += gapBefore(byUser); byUser {
		flags = byUserFlag
	}
	b.each(passage, func(t token) {
		if t.variant {
			b.note(t.word, flags|variantFlag)
		} else {
			b.position++
			b.note(t.word, flags)
		}
	})
}

func (b *builder) tail(w *wordState) []byte { return b.tails[w.tailAt:w.tailEnd] }

// slotOf returns the slot that has a word, or the empty one that is to have it.
func (b *builder) slotOf(start uint64, tail []byte) *uint32 {
	const odd = 0x9E3779B97F4A7C15
	hash := start
	for _, c := range tail {
		hash = hash*odd + uint64(c)
	}
	for at := int((hash ^ hash>>32) * odd >> 33); ; at++ {
		slot := &b.slots[at&(len(b.slots)-1)]
		if *slot == 0 || b.words[*slot-1].start == start && bytes.Equal(b.tail(&b.words[*slot-1]), tail) {
			return slot
		}
	}
}

func (b *builder) idOf(word []byte) uint32 {
	var start uint64
	for _, c := range word[:min(8, len(word))] {
		start = start<<8 | uint64(c)
	}
	start <<= 8 * max(0, 8-len(word))
	tail := word[min(8, len(word)):]
	if len(b.words) >= len(b.slots)/4 {
		b.slots = make([]uint32, max(1<<10, 4*len(b.slots)))
		for id := range b.words {
			*b.slotOf(b.words[id].start, b.tail(&b.words[id])) = uint32(id + 1)
		}
	}
	slot := b.slotOf(start, tail)
	if *slot == 0 {
		b.words = append(b.words, wordState{start: start, tailAt: uint32(len(b.tails)), tailEnd: uint32(len(b.tails) + len(tail))})
		b.tails, *slot = append(b.tails, tail...), uint32(len(b.words))
	}
	return *slot - 1
}

func (b *builder) note(word []byte, flags posting) {
	id := b.idOf(word)
	state := &b.words[id]
	step := (b.position-state.lastPosition)<<flagBits | uint32(flags)
	state.lastPosition, state.size = b.position, state.size+uint32(bits.Len32(step|1)+6)/7
	b.notes = append(b.notes, note{id, step})
}

// finish returns the segment's bytes, laid out as segment describes, and leaves the builder empty.
func (b *builder) finish() []byte {
	sorted := make([]uint32, len(b.words))
	for id := range sorted {
		sorted[id] = uint32(id)
	}
	slices.SortFunc(sorted, func(i, j uint32) int {
		if one, other := b.words[i].start, b.words[j].start; one != other {
			return cmp.Compare(one, other)
		}
		return bytes.Compare(b.tail(&b.words[i]), b.tail(&b.words[j]))
	})
	next := make([]uint32, len(sorted)) // by id: where the word's next posting goes
	size := 0
	var word []byte
	for _, id := range sorted {
		word = append(bytes.TrimRight(binary.BigEndian.AppendUint64(word[:0], b.words[id].start), "\x00"), b.tail(&b.words[id])...)
		b.addWord(word, size)
		next[id], size = uint32(size), size+int(b.words[id].size)+crc32.Size
	}
	data := append(b.head(b.position+turnGap, size), make([]byte, size)...)
	postings := data[len(data)-size:]
	for _, n := range b.notes {
		next[n.word] += uint32(binary.PutUvarint(postings[next[n.word]:], uint64(n.step)))
	}
	for id, end := range next {
		order.PutUint32(postings[end:], crc32.ChecksumIEEE(postings[end-b.words[id].size:end]))
	}
	clear(b.slots)
	*b = builder{slots: b.slots, words: b.words[:0], notes: b.notes[:0]}
	return data
}
