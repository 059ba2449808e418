package recovery

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const architecture = "../../docs/architecture.md"

var (
	figures    = regexp.MustCompile(`(?:[A-Z][a-z]{2} )?(?:[A-Z][a-z]{2} \d+ )?\d\d:\d\d|\b[a-z-]+/(?:gpt|claude|qwen|key|small|other)\b`)
	spans      = regexp.MustCompile(`\b\d+[dhms](?: \d+[hm])?\b`)
	sessionIDs = regexp.MustCompile(`resume [A-Z]\b`)
	blanks     = regexp.MustCompile(`\\\$\w+`)
	diagram    = regexp.MustCompile("(?s)```mermaid\nstateDiagram.*?\n\n### ")
)

// seen is what the scenarios have said, and the transitions that they have made. Its methods do nothing on nil.
type seen struct {
	wording     map[string]bool
	transitions map[Transition]bool
}

func newSeen() *seen { return &seen{map[string]bool{}, map[Transition]bool{}} }

func (s *seen) addWording(code, text string) {
	if s != nil && text != "" {
		text = figures.ReplaceAllStringFunc(text, func(figure string) string {
			if strings.Contains(figure, "/") {
				return "MODEL"
			}
			return "TIME"
		})
		s.wording[code+"\n    "+sessionIDs.ReplaceAllString(spans.ReplaceAllString(text, "SPAN"), "resume ID")+"\n"] = true
	}
}

// brief notes the words of each of a notice's codes, and returns the codes, the figures, and any lines on usage.
func (s *seen) brief(codes, text string) string {
	if s == nil {
		return text
	}
	rest, list := text, strings.Split(codes, ", ")
	for i, code := range list {
		words := rest
		if template := templateOf(Reason(code)); template != "" {
			// A sentence may end in a blank, so only what follows it tells where it ends.
			pattern := "^(" + patternOf(template) + `)(?:\n|$)`
			if i+1 < len(list) {
				pattern = "^(" + patternOf(template) + `)\s` + patternOf(templateOf(Reason(list[i+1])))
			}
			words = append(regexp.MustCompile(pattern).FindStringSubmatch(rest), "", "")[1]
		}
		rest = strings.TrimSpace(rest[len(words):])
		s.addWording(code, cmp.Or(words, "NOT IN: "+text))
	}
	if found := figures.FindAllString(strings.TrimSuffix(text, rest), -1); found != nil {
		codes += " (" + strings.Join(found, ", ") + ")"
	}
	return strings.TrimSpace(codes + "\n" + rest)
}

func patternOf(template string) string {
	return blanks.ReplaceAllString(regexp.QuoteMeta(template), ".*?")
}

func (s *seen) addTransitions(made []Transition) {
	for _, t := range made {
		if s != nil {
			s.transitions[t] = true
		}
	}
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if flag.Lookup("rewrite").Value.String() == "true" {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date: run this test with -rewrite, and review the difference", path)
	}
}

func (s *seen) compareWording(t *testing.T) {
	expectFile(t, "testdata/wording", strings.Join(slices.Sorted(maps.Keys(s.wording)), ""))
}

// tryEverything brings a session into each state, and does each thing to it there.
func (s *seen) tryEverything(t *testing.T) {
	const money = "A fails Your credit balance is too low to access the API."
	for _, start := range []string{
		"A host slow;" + money, "A host slow;A fails", "A fails;wait 1m", "A fails;wait 1m;A host slow;A now", "A fails;wait 1m;A now",
		`config {"fallbackModels":["anthropic/claude"]};A fails;wait 1s;A host slow;wait 20s`,
		"blocked-for 1m;A fails;wait 64s;A host slow;wait 12s", "turns never-start;A fails;wait 1m;A now", "A fails other;A host slow;A now",
		`config {"fallbackModels":["anthropic/claude"],"reservePercent":20};A host slow;A fails;wait 25s`,
		"A token expired;A fails;A closes;A opens;A host slow;A now", "A token expired;A fails;A closes;A opens;A now",
	} {
		for _, next := range []string{
			"wait 1h", "A fails", money, "A fails fetch failed", "A fails-through claude", "model key turns 400;A fails-through key", "A cancel", "A now", "A types",
			"A starts-a-run", "A compacts", "A selects other", "A status", "A host busy", "A host refuses", "turns never-start", "jump 1h", "A opens-in-a-run",
		} {
			world := newSim()
			world.blockedUntil, world.seen = world.now.Add(2*time.Hour), &seen{map[string]bool{}, s.transitions}
			for line := range strings.SplitSeq(start+";"+next+";wait 6m", ";") {
				if err := world.play(line); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

// compareDiagram draws the scenarios' transitions. The rarer ones would hide those, so they go into a file of their own.
func (s *seen) compareDiagram(t *testing.T) {
	usual := maps.Clone(s.transitions)
	s.tryEverything(t)
	labels, sources, rows := map[string][]string{}, map[Transition][]string{}, []string{}
	for made := range s.transitions {
		switch arrow, into := made.From+" --> "+made.To, (Transition{To: made.To, Why: made.Why}); {
		case made.From == "idle" && made.To == "idle":
		case usual[made]:
			labels[arrow] = append(labels[arrow], made.Why)
		default:
			sources[into] = append(sources[into], made.From)
		}
	}
	for into, from := range sources {
		rows = append(rows, fmt.Sprintf("%s --> %s: %s\n", strings.Join(slices.Sorted(slices.Values(from)), ", "), into.To, into.Why))
	}
	var drawn strings.Builder
	drawn.WriteString("```mermaid\nstateDiagram-v2\n    [*] --> idle\n")
	for _, arrow := range slices.Sorted(maps.Keys(labels)) {
		fmt.Fprintf(&drawn, "    %s: %s\n", arrow, strings.Join(slices.Sorted(slices.Values(labels[arrow])), " / "))
	}
	drawn.WriteString("```\n\n### ")
	expectFile(t, "testdata/transitions", strings.Join(slices.Sorted(slices.Values(rows)), ""))
	page, _ := os.ReadFile(architecture)
	expectFile(t, architecture, diagram.ReplaceAllLiteralString(string(page), drawn.String()))
}

func TestEverySentenceIsFilledIn(t *testing.T) {
	s := newSim()
	if err := s.play("A fails"); err != nil {
		t.Fatal(err)
	}
	for _, reason := range slices.Concat(slices.Collect(maps.Keys(sentences)), slices.Collect(maps.Keys(endings))) {
		if text := s.session("A").machine.line(reason, "one", "two").text; strings.Contains(text, "$") {
			t.Errorf("%s: %s", reason, text)
		}
	}
}
