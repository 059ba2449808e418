// Package scored holds the requests that titles are scored on, for the tests and for `make eval`.
// A model wrote and labelled them, with invented projects.
package scored

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

var (
	//go:embed tuning.jsonl
	tuning string
	//go:embed held-out.jsonl
	heldOut string
	//go:embed messy.jsonl
	messy string
	//go:embed misread.jsonl
	misread string
	//go:embed fresh.jsonl
	fresh string
)

// Case is a session's requests, and what its title must be like.
type Case struct {
	Kind    string
	Prompts []string
	// A title fits if it has one alternative of each MustHave group and nothing of MustNot, in any case.
	MustHave [][]string
	MustNot  []string
	// Types are the acceptable types, in English. With none, the type is not scored.
	Types []string
}

// Tuning returns the cases that the local titler's rules were written against.
func Tuning() []Case { return parse(tuning) }

// HeldOut returns other cases of the same kinds. Change a rule for a kind of fault, never to suit one of them.
func HeldOut() []Case { return parse(heldOut) }

// Messy returns cases in the manner of real sessions: chatty, with pastes and passing remarks.
func Messy() []Case { return parse(messy) }

// Misread returns cases invented after real sessions that an earlier titler named badly.
func Misread() []Case { return parse(misread) }

// Fresh returns cases written after the rules, which were not changed for them.
func Fresh() []Case { return parse(fresh) }

func parse(lines string) (cases []Case) {
	for line := range strings.Lines(lines) {
		var c Case
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			panic(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// Entries returns the prompts as the lines of a Pi session file, without its header.
func (c Case) Entries() (lines [][]byte) {
	var parent any
	for i, prompt := range c.Prompts {
		id := fmt.Sprintf("%08x", i+1)
		line, _ := json.Marshal(map[string]any{
			"type": "message", "id": id, "parentId": parent, "message": map[string]any{"role": "user", "content": prompt},
		})
		lines, parent = append(lines, line), id
	}
	return lines
}

// Conversation returns the prompts as they are read from a session.
func (c Case) Conversation() (conversation transcript.Conversation) {
	for _, line := range c.Entries() {
		entry, _ := transcript.ParseEntry(line)
		conversation = conversation.With(entry)
	}
	return conversation
}

// Score counts titles.
type Score struct{ Total, Fit, RightType, WrongType int }

// Add scores one title, and reports whether it fits and has no wrong type.
func (s *Score) Add(c Case, t title.Title) bool {
	name := strings.ToLower(t.Type + "｜" + t.Topic)
	has := func(word string) bool { return strings.Contains(name, strings.ToLower(word)) }
	fits := !slices.ContainsFunc(c.MustNot, has) &&
		!slices.ContainsFunc(c.MustHave, func(group []string) bool { return !slices.ContainsFunc(group, has) })
	right := slices.ContainsFunc(c.Types, func(want string) bool { return title.KindOfType(want) == title.KindOfType(t.Type) })
	s.Total++
	if fits {
		s.Fit++
	}
	if right {
		s.RightType++
	} else if t.Type != "" && len(c.Types) > 0 {
		s.WrongType++
	}
	return fits && (right || t.Type == "" || len(c.Types) == 0)
}

func (s Score) String() string {
	return fmt.Sprintf("of %d titles, %d fit, %d have a right type and %d a wrong one", s.Total, s.Fit, s.RightType, s.WrongType)
}
