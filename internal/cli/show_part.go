package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
)

// shownMatches is how many matches --around shows at most.
const shownMatches = 3

// part is the blocks of a conversation that were asked for.
type part struct {
	blocks []block
	// main holds the matches, and each turn's request and last reply; rest holds the others. Both start with the most wanted.
	main, rest []int
	// matchAt holds the offset of the match in each block that has one of the best.
	matchAt map[int]int
}

// choosePart takes the last turns, or all if that is 0, and of those the ones around a query's best matches.
func choosePart(blocks []block, last int, around search.Query) (part, error) {
	p := part{blocks: blocks, matchAt: map[int]int{}}
	var wanted []int
	var texts []string
	for i, b := range slices.Backward(blocks) {
		if last == 0 || b.turn > blocks[len(blocks)-1].turn-last {
			wanted, texts = append(wanted, i), append(texts, cmp.Or(b.whole, b.text))
		}
	}
	if !around.IsEmpty() {
		for _, place := range search.Places(texts, around, shownMatches) {
			i := wanted[place.Text]
			p.main, p.matchAt[i], blocks[i].text = append(p.main, i), place.Offset, texts[place.Text]
		}
		if p.main == nil {
			return p, errors.New("none of those words is in that part of the conversation; try others, or --last without --around")
		}
		// A match's own turn comes before its neighbours, and in each turn the nearest blocks come first.
		distance := func(i int) int {
			least := math.MaxInt
			for match := range p.matchAt {
				turns := blocks[i].turn - blocks[match].turn
				least = min(least, max(turns, -turns)*len(blocks)+max(i-match, match-i))
			}
			return least
		}
		wanted = slices.DeleteFunc(wanted, func(i int) bool { return slices.Contains(p.main, i) || distance(i) >= 2*len(blocks) })
		slices.SortStableFunc(wanted, func(a, b int) int { return distance(a) - distance(b) })
	}
	lastOfTurn := map[int]int{}
	for i, b := range blocks {
		if b.isMessage {
			lastOfTurn[b.turn] = i
		}
	}
	for _, i := range wanted {
		if b := blocks[i]; b.speaker == index.You || i >= lastOfTurn[b.turn] && !b.isCall {
			p.main = append(p.main, i)
		} else {
			p.rest = append(p.rest, i)
		}
	}
	return p, nil
}

// within returns the part as Markdown of at most limit bytes, or whole if that is 0.
func (p part) within(s index.Session, limit int) string {
	limit = cmp.Or(limit, math.MaxInt32)
	title, facts := markdownTitle(s)
	head := text.Start(title, limit/10) + "\n\n" + text.Start(facts, limit/6) + "\n"
	// What headings and remarks take depends on which blocks there is room for.
	for room := limit; ; {
		out := head + p.markdown(room)
		if len(out) <= limit || room == 0 {
			return out
		}
		room = int(float64(room) * min(0.95, float64(limit)/float64(len(out))))
	}
}

// markdown shares out room among the blocks. One long message must not crowd out the other main ones.
func (p part) markdown(room int) string {
	const leastWorthShowing = 150
	given, left := make([]int, len(p.blocks)), room
	give := func(blocks []int, most int) {
		for _, i := range blocks {
			size := len(p.blocks[i].text)
			if size <= left || left >= leastWorthShowing || left == room || given[i] > 0 {
				more := min(size-given[i], most, left)
				given[i], left = given[i]+more, left-more
			} else {
				return
			}
		}
	}
	give(p.main, max(room/4, leastWorthShowing))
	give(p.main, room)
	give(p.rest, room)

	var out strings.Builder
	var m markdown
	skipped := 0
	sayLeftOut := func() {
		if skipped > 0 {
			fmt.Fprintf(&out, "\n[%s left out]\n", text.Count(skipped, "step"))
			m, skipped = markdown{}, 0
		}
	}
	for i, b := range p.blocks {
		if given[i] > 0 {
			sayLeftOut()
			b.text = p.shortened(i, given[i])
			out.WriteString(m.next(b))
		} else if b.text != "" {
			skipped++
		}
	}
	sayLeftOut()
	return out.String()
}

// shortened keeps size bytes of a block: those around its match, or else its two ends.
func (p part) shortened(i, size int) string {
	const cut = "[… left out …]"
	s := p.blocks[i].text
	at, isMatch := p.matchAt[i]
	if len(s) <= size+len(cut) {
		return s
	} else if !isMatch {
		return strings.ToValidUTF8(s[:size/2]+cut+s[len(s)-size/2:], "")
	}
	from := max(0, min(at-size/4, len(s)-size))
	kept := strings.ToValidUTF8(s[from:from+size], "")
	if from > 0 {
		kept = cut + kept
	}
	if from+size < len(s) {
		kept += cut
	}
	return kept
}
