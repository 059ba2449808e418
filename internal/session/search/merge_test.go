package search

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// anyText has words that share their first eight bytes, variants, and steps of one, two and three bytes.
var anyText = rapid.Map(rapid.SliceOfN(rapid.OneOf(
	rapid.SampledFrom([]string{"a", "b", "aB", "登", "录", "résumé", "resume", "overflow", "overflows", "overflowed", strings.Repeat("x ", 5000)}),
	rapid.StringMatching(`[a-z]{1,12}( [a-z]{2,3}){0,60}`),
), 0, 20), func(words []string) string { return strings.Join(words, " ") })

func addChunk(b *builder, key int, text string) {
	b.startChunk(uint64(key))
	b.add([]byte(text), key%2 == 0)
}

func TestAMergeIsWhatABuilderMakes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var segments []*segment
		var part, whole builder
		key := 0
		for _, texts := range rapid.SliceOfN(rapid.SliceOfN(anyText, 0, 5), 0, 4).Draw(t, "texts") {
			var sessions []int
			for _, text := range texts {
				key++
				addChunk(&part, key, text)
				if sessions = append(sessions, rapid.SampledFrom([]int{0, 1, gone}).Draw(t, "session")); sessions[len(sessions)-1] != gone {
					addChunk(&whole, key, text)
				}
			}
			segments = append(segments, segmentOf(part.finish()))
			segments[len(segments)-1].sessions = sessions
		}
		if head, postings := merge(segments); !bytes.Equal(slices.Concat(head, postings), whole.finish()) {
			t.Fatal("the bytes differ")
		}
	})
}

func TestADamagedSegmentIsNotMerged(t *testing.T) {
	var b builder
	addChunk(&b, 1, "apple")
	data := b.finish()
	data[len(data)-5]++
	s := segmentOf(data)
	s.sessions = []int{0}
	if head, _ := merge([]*segment{s}); head != nil {
		t.Error("the damage got a new checksum")
	}
}

func TestASegmentAnswersAsAScanDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		var b builder
		addChunk(&b, 1, text)
		s, position := segmentOf(b.finish()), posting(turnGap+passageGap)
		words, want := map[posting]string{}, map[string][]posting{}
		new(tokenizer).each([]byte(text), func(t token) {
			flags := variantFlag
			if !t.variant {
				position, flags = position+1, 0
				words[position] = string(t.word)
			}
			want[string(t.word)] = append(want[string(t.word)], position<<flagBits|flags)
		})
		for word, postings := range want {
			if got := s.postings(word); !slices.Equal(got, postings) {
				t.Fatalf("%s: got %v, want %v", word, got, postings)
			}
		}

		some := rapid.SampledFrom([]string{"a", "b", "ab", "登", "resume", "x", ""})
		phrase := rapid.SliceOfN(some, 1, 4).Filter(func(all []string) bool { return all[0] != "" && all[len(all)-1] != "" }).Draw(t, "phrase")
		var starts []posting
		for _, start := range slices.Sorted(maps.Keys(words)) {
			matches := true
			for i, word := range phrase {
				matches = matches && (word == "" || words[start+posting(i)] == word)
			}
			if matches {
				starts = append(starts, start<<flagBits)
			}
		}
		if got := s.phrase(phrase); !slices.Equal(got, starts) {
			t.Fatalf("got %v, want %v", got, starts)
		}
	})
}
