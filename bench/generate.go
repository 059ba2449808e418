package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The words that searches look for, and in how many sessions out of a hundred each one is said.
const (
	latinWord    = "Quicksilver"
	latinSlip    = "quicksivler"
	chineseWord  = "熔断"
	sayingPer100 = 1
)

// rareWords is how many invented words there are to draw from, beside the few common ones.
const rareWords = 300_000

// generator writes Pi sessions in which tool calls, their results and thinking are 97% of the bytes.
type generator struct {
	rand        *rand.Rand
	zipf        *rand.Zipf
	used        []bool // by rank, the rare words that have been written
	distinct    int
	prose, code []string // fragments, already escaped for JSON
	out         *bufio.Writer
	size, said  int64 // all bytes written, and those of conversation text
	entries     int
	parent      string
	path        string // of the session written last
	clock       time.Time
}

func newGenerator() *generator {
	random := rand.New(rand.NewPCG(1, 2))
	return &generator{
		rand:  random,
		zipf:  rand.NewZipf(random, 1.01, 20, rareWords-1),
		used:  make([]bool, rareWords),
		clock: time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC),
		prose: strings.Split(`the |test |fails |when |a |request |is |retried, |so |I |moved |The |Handler |into |its |own |file. |`+
			`Please |check |why |queue |cache |login |redirect |returns |null |and |quickly |update |docs.\n\n|`+
			`\"config\" |parseHeader() |修复|登录|页面|的|问题，|测试|通过。`, "|"),
		code: strings.Split(`\tif (result.error !== undefined) {\n|\t\tthrow new Error(\"request failed: \" + reason);\n|\t}\n|`+
			`import { parse, format } from \"./util.js\";\n|export async function handle(request, options = {}) {\n|`+
			`\t// Keep the previous value until the write has been confirmed.\n|\treturn items.filter((item) => item.active).length;\n|`+
			`src/server/routes.ts:142:  const session = await store.load(id);\n|PASS test/queue.test.ts (12 tests, 340 ms)\n`, "|"),
	}
}

// store writes sessions of uneven sizes, about total bytes in all, into a home directory.
func (g *generator) store(ctx context.Context, home string, sessions int, total int64) error {
	for i := range sessions {
		size := float64(total-g.size) / float64(sessions-i)
		if i < sessions-1 {
			size *= g.rand.ExpFloat64()
		}
		if err := errors.Join(ctx.Err(), g.session(home, i, int64(size))); err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) session(home string, n int, size int64) error {
	id := fmt.Sprintf("%08x-0000-7000-8000-%012x", g.rand.Uint32(), n)
	project := fmt.Sprintf("project%d", n%40)
	dir := filepath.Join(home, ".pi", "agent", "sessions", "--work-"+project+"--")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, g.clock.Format("2006-01-02T15-04-05-000Z_")+id+".jsonl"))
	if err != nil {
		return err
	}
	g.out, g.parent, g.path = bufio.NewWriterSize(file, 64<<10), "null", file.Name()
	end := g.size + size
	g.printf(`{"type":"session","version":3,"id":%q,"timestamp":%q,"cwd":"/src/%s"}`+"\n", id, g.tick(), project)
	g.turn("")
	if n%3 == 0 {
		g.entry("session_info", `"name":"%s"`, g.fill(g.prose, 30))
	}
	for g.size < end {
		before := g.parent
		g.turn("")
		if g.rand.IntN(50) == 0 {
			g.parent = before // The user goes back and branches.
		}
	}
	if n%100 < sayingPer100 {
		g.turn(" " + latinWord + " " + chineseWord)
	} else {
		g.turn("")
	}
	return errors.Join(g.out.Flush(), file.Close())
}

// grow appends turns of about size bytes to the last session. The final request has a word in it.
func (g *generator) grow(size int64, word string) error {
	file, err := os.OpenFile(g.path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	g.out.Reset(file)
	for end := g.size + size; g.size < end; {
		g.turn("")
	}
	g.turn(" " + word)
	return errors.Join(g.out.Flush(), file.Close())
}

func (g *generator) turn(extra string) {
	const reply = `"message":{"role":"assistant","content":[%s],"api":"anthropic-messages","provider":"anthropic","model":"claude-sonnet-4-6",` +
		`"usage":{"input":12,"output":340,"cacheRead":51200,"cacheWrite":800,"totalTokens":52352,` +
		`"cost":{"input":0.000036,"output":0.0051,"cacheRead":0.01536,"cacheWrite":0.003,"total":0.023496}},"stopReason":%q,"timestamp":%d}`
	g.entry("message", `"message":{"role":"user","content":[%s],"timestamp":%d}`, g.say(200, extra), g.clock.UnixMilli())
	for range 1 + g.rand.IntN(7) {
		call := fmt.Sprintf(`{"type":"thinking","thinking":"%s"},{"type":"toolCall","id":"call_%d","name":"bash","arguments":{"command":"%s"}}`,
			g.fill(g.prose, 300), g.entries, g.varied(g.code, 200))
		g.entry("message", reply, call, "toolUse", g.clock.UnixMilli())
		g.entry("message", `"message":{"role":"toolResult","toolCallId":"call_%d","toolName":"bash",`+
			`"content":[{"type":"text","text":"%s"}],"isError":%t,"timestamp":%d}`, g.entries-1, g.fill(g.code, 6000), g.rand.IntN(25) == 0, g.clock.UnixMilli())
	}
	g.entry("message", reply, g.say(750, ""), "stop", g.clock.UnixMilli())
}

func (g *generator) say(length int, extra string) string {
	text := g.varied(g.prose, length) + extra
	g.said += int64(len(text))
	return `{"type":"text","text":"` + text + `"}`
}

// fill joins random fragments, to the given length on average.
func (g *generator) fill(fragments []string, length int) string {
	var text strings.Builder
	length = 1 + g.rand.IntN(2*length)
	text.Grow(length + 100)
	for text.Len() < length {
		text.WriteString(fragments[g.rand.IntN(len(fragments))])
	}
	return text.String()
}

// varied is fill for text that is searched. A third of its pieces are rare words, whose frequencies follow Zipf's law.
func (g *generator) varied(fragments []string, length int) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var text strings.Builder
	for length = 1 + g.rand.IntN(2*length); text.Len() < length; text.WriteByte(' ') {
		if g.rand.IntN(3) > 0 {
			text.WriteString(strings.TrimSuffix(fragments[g.rand.IntN(len(fragments))], " "))
			continue
		}
		rank := int(g.zipf.Uint64())
		if !g.used[rank] {
			g.used[rank] = true
			g.distinct++
		}
		// Its digits, in a base of syllables, spell the word.
		for n := rank + len(consonants)*len(vowels); n > 0; n /= len(consonants) * len(vowels) {
			text.WriteByte(consonants[n%len(consonants)])
			text.WriteByte(vowels[n/len(consonants)%len(vowels)])
		}
	}
	return text.String()
}

func (g *generator) entry(kind, format string, args ...any) {
	id := fmt.Sprintf(`"%08x"`, g.entries)
	g.printf(`{"type":%q,"id":%s,"parentId":%s,"timestamp":%q,`, kind, id, g.parent, g.tick())
	g.printf(format+"}\n", args...)
	g.parent = id
	g.entries++
}

// printf leaves errors for Flush to report.
func (g *generator) printf(format string, args ...any) {
	n, _ := fmt.Fprintf(g.out, format, args...)
	g.size += int64(n)
}

func (g *generator) tick() string {
	g.clock = g.clock.Add(5 * time.Second)
	return g.clock.Format("2006-01-02T15:04:05.000Z")
}
