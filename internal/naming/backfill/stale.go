package backfill

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/rename"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	skipUnnamed    rename.Skip = "it has no name; leave out --stale to give it one"
	skipChosen     rename.Skip = "you chose its name"
	skipCurrent    rename.Skip = "it has had no run since it was named"
	skipNeedsModel rename.Skip = "the local titler finds no new task in it; give --model"
)

// IsStale reports whether a session has an automatic name that later runs have outdated.
// A file that cannot be read may have one, and naming it will say what is wrong.
func IsStale(s index.Session) bool {
	if s.Name == "" {
		return false
	}
	file, err := transcript.ReadFile(s.Path)
	return err != nil || checkStale(file, naming.ReadClosed(file.Outline, time.Now())) == nil
}

// checkStale says why a session's name is not stale.
func checkStale(file *transcript.File, known naming.Closed) error {
	switch {
	case file.Name == "":
		return skipUnnamed
	case known.ChosenByUser:
		return skipChosen
	case known.Locked:
		return rename.SkipLocked
	case !hasSecondRun(file.Conversation) || !file.Conversation.LastStep().Time.After(file.NamedAt):
		return skipCurrent
	}
	return nil
}

// hasSecondRun reports a second request, or a turn that went on after failing.
// A first run may be named before it ends, and does not outdate its own name.
func hasSecondRun(c transcript.Conversation) bool {
	for i := 1; i < len(c); i++ {
		if c[i].Role == transcript.User || c[i-1].Stop == "error" {
			return true
		}
	}
	return false
}

// wouldStepBack reports whether the local title would replace a model's name with words that the model had already seen.
func (t task) wouldStepBack(file *transcript.File) bool {
	if t.known.Local || title.Render(t.settings, t.local, t.session.CreatedAt) == file.Name {
		return false
	}
	seen := slices.DeleteFunc(slices.Clone(file.Conversation), func(m transcript.Message) bool { return m.Time.After(file.NamedAt) })
	before, _ := local.Title(t.settings, seen)
	return before == t.local
}
