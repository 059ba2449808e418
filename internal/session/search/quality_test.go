package search

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

type sampleSession struct {
	ID, Cwd, Name string
	Turns         []sampleTurn
}

type sampleTurn struct {
	User, Assistant string
	Tools           []struct{ Name, Path, Command, Error string }
}

type sampleQuery struct{ Query, ID, Kind string }

func readLines[T any](t *testing.T, path string) (all []T) {
	for line := range strings.Lines(Content(t, path)) {
		var value T
		Must(t, json.Unmarshal([]byte(line), &value))
		all = append(all, value)
	}
	return all
}

func (s sampleSession) file() string {
	var entries []string
	for _, turn := range s.Turns {
		entries = append(entries, User(turn.User))
		for _, tool := range turn.Tools {
			entries = append(entries, Call(tool.Name, `"path":`+Quoted(tool.Path)+`,"command":`+Quoted(tool.Command)), Result(tool.Error, tool.Error != ""))
		}
		entries = append(entries, Reply(turn.Assistant))
	}
	return strings.Replace(File(s.ID, append(entries, Named(s.Name))...), `"/w"`, Quoted(s.Cwd), 1)
}

// lengthen hides each session's turns among up to 100 others. Their words are drawn from all the sessions,
// so a long session has many words of any query, but by chance and far apart.
func lengthen(sessions []sampleSession) []sampleSession {
	var words []string
	for _, s := range sessions {
		for _, turn := range s.Turns {
			words = append(words, strings.Fields(turn.User+" "+turn.Assistant)...)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	sentence := func(length int) (text string) {
		for range length {
			text += words[random.IntN(len(words))] + " "
		}
		return text
	}
	sessions = slices.Clone(sessions)
	for i := range sessions {
		filler := make([]sampleTurn, 5+random.IntN(10)*random.IntN(10))
		for n := range filler {
			filler[n] = sampleTurn{User: sentence(8), Assistant: sentence(30)}
		}
		sessions[i].Turns = slices.Insert(filler, random.IntN(len(filler)), sessions[i].Turns...)
	}
	return sessions
}

func TestTheRightSessionComesFirst(t *testing.T) {
	sessions := readLines[sampleSession](t, "testdata/sessions.jsonl")
	sets := map[string][]sampleQuery{}
	for _, name := range []string{"queries", "more-queries"} {
		sets[name] = readLines[sampleQuery](t, "testdata/"+name+".jsonl")
	}
	for length, sessions := range map[string][]sampleSession{"short": sessions, "long": lengthen(sessions)} {
		t.Run(length, func(t *testing.T) {
			// By chance, some long sessions answer a query as well as the right one does.
			least := map[string][2]float64{"short": {0.9, 0.97}, "long": {0.85, 0.95}}[length]
			NewHome(t)
			for _, s := range sessions {
				Write(t, PiStore+s.ID+".jsonl", s.file())
			}
			x := opened(t)
			for name, queries := range sets {
				var first, topFive float64
				for _, q := range queries {
					rank := slices.Index(strings.Fields(ids(t, x, q.Query)), q.ID)
					if rank == 0 {
						first++
					} else {
						t.Logf("%s %q: rank %d", q.Kind, q.Query, rank+1)
					}
					if rank >= 0 && rank < 5 {
						topFive++
					}
				}
				n := float64(len(queries))
				report := fmt.Sprintf("%s: of %v, %v first and %v in the top five", name, n, first, topFive)
				if t.Log(report); first < least[0]*n || topFive < least[1]*n {
					t.Errorf("the least is %v and %v", least[0]*n, least[1]*n)
				}
			}
		})
	}
}
