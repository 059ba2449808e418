package search

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"strings"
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
	// Most words fit in a number, and looking that up spares a visit to the word's own memory.
	shortIDs map[uint64]uint32
	longIDs  map[string]uint32
	// words and states are indexed by id.
	words  []string
	states []wordState
	keys   []uint64
	starts []uint32
	// notes holds two numbers for each token: its word's id, and its posting's distance from the word's last one.
	notes    [][]byte
	position uint32
}

type wordState struct{ lastPosition, size uint32 }

func newBuilder() *builder {
	return &builder{shortIDs: map[uint64]uint32{}, longIDs: map[string]uint32{}}
}

func (b *builder) startChunk(key uint64) {
	b.position += turnGap
	b.keys, b.starts = append(b.keys, key), append(b.starts, b.position)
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

func (b *builder) idOf(word []byte) (id uint32) {
	var packed uint64
	known, isShort := false, len(word) <= 8
	if isShort {
		for _, c := range word {
			packed = packed<<8 | uint64(c)
		}
		id, known = b.shortIDs[packed]
	} else {
		id, known = b.longIDs[string(word)]
	}
	if known {
		return id
	}
	id = uint32(len(b.words))
	b.words, b.states = append(b.words, string(word)), append(b.states, wordState{})
	if isShort {
		b.shortIDs[packed] = id
	} else {
		b.longIDs[b.words[id]] = id
	}
	return id
}

func (b *builder) note(word []byte, flags posting) {
	id := b.idOf(word)
	state := &b.states[id]
	step := uint64(b.position-state.lastPosition)<<flagBits | uint64(flags)
	state.lastPosition, state.size = b.position, state.size+uint32(bits.Len64(step|1)+6)/7

	const page = 64 << 10
	if len(b.notes) == 0 || len(b.notes[len(b.notes)-1]) > page-2*binary.MaxVarintLen64 {
		b.notes = append(b.notes, make([]byte, 0, page))
	}
	notes := &b.notes[len(b.notes)-1]
	*notes = binary.AppendUvarint(binary.AppendUvarint(*notes, uint64(id)), step)
}

// finish returns the segment's bytes, laid out as segment describes.
func (b *builder) finish() []byte {
	b.shortIDs, b.longIDs = nil, nil
	sorted := make([]int, len(b.words))
	for id := range sorted {
		sorted[id] = id
	}
	slices.SortFunc(sorted, func(one, other int) int { return strings.Compare(b.words[one], b.words[other]) })
	wordAt, postingsAt := make([]uint32, len(sorted)+1), make([]uint32, len(sorted)+1)
	next := make([]uint32, len(sorted)) // by id: where the word's next posting goes
	for i, id := range sorted {
		next[id] = postingsAt[i]
		wordAt[i+1], postingsAt[i+1] = wordAt[i]+1+uint32(len(b.words[id])), postingsAt[i]+b.states[id].size+crc32.Size
	}

	h := header{chunks: len(b.keys), words: len(sorted), vocabulary: int(wordAt[len(sorted)]) + 1}
	data := h.appendTo(make([]byte, 0, h.postingsStart()+int(postingsAt[len(sorted)])))
	for _, key := range b.keys {
		data = order.AppendUint64(data, key)
	}
	for _, numbers := range [][]uint32{b.starts, {b.position + turnGap}, wordAt, postingsAt} {
		for _, n := range numbers {
			data = order.AppendUint32(data, n)
		}
	}
	for _, id := range sorted {
		data = append(append(data, wordBreak), b.words[id]...)
	}
	data = append(data, wordBreak)
	data = order.AppendUint32(data, crc32.ChecksumIEEE(data))

	postings := data[len(data):cap(data)]
	for _, notes := range b.notes {
		for len(notes) > 0 {
			id, idSize := binary.Uvarint(notes)
			step, stepSize := binary.Uvarint(notes[idSize:])
			next[id] += uint32(binary.PutUvarint(postings[next[id]:], step))
			notes = notes[idSize+stepSize:]
		}
	}
	for i := range sorted {
		end := postingsAt[i+1] - crc32.Size
		order.PutUint32(postings[end:], crc32.ChecksumIEEE(postings[postingsAt[i]:end]))
	}
	return data[:cap(data)]
}
