// Package title decides what a session is called: what a model is shown, which
// of its replies make a name, the title that needs no model, and the final
// format. It is pure; when to name is the caller's business.
package title

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// Title is a name in segments. The plain styles use Topic alone.
type Title struct{ Type, Topic, Progress string }

// Input is what a model's title is made from.
type Input struct {
	Config       config.Naming
	Conversation transcript.Conversation
	Cwd          string
	Current      Title
	// Snapshot shows the whole branch and does not offer KEEP or SKIP.
	Snapshot bool
	Hint     string
	// Thinking leaves the reply room for the model's reasoning.
	Thinking bool
}

// pattern compiles on first use: most runs of the binary never name anything.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// oneOf tests a word, in any case, against a list separated by white space.
func oneOf(list string) func(word string) bool {
	set := sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
	return func(word string) bool { return set()[strings.ToLower(word)] }
}
