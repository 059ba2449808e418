package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
)

const (
	// briefCount is how many sessions --brief lists, unless -n asks for up to maxBriefCount.
	briefCount, maxBriefCount = 8, 20
	// briefLine bounds a line in bytes, as a single grapheme can have any length.
	briefLine = 240
)

// callingSession is the id of the session whose agent runs this command, or "".
func callingSession() string {
	return cmp.Or(os.Getenv(protocol.SessionVariable), os.Getenv("PI_SESSION_ID"))
}

// printBrief prints the outcome of a search for a model, which may see neither standard error nor the exit code.
func (l sessionList) printBrief(streams *streams, results search.Results, more int, nothing string) error {
	var out strings.Builder
	for _, note := range results.Notes {
		fmt.Fprintln(&out, text.Start(note, briefLine))
	}
	if len(l.sessions) == 0 {
		fmt.Fprintln(streams.out, out.String()+"Nothing found.", nothing)
		return exitCode(1)
	}
	shortIDs := index.ShortIDs(l.all())
	for i, s := range l.sessions {
		id := shortIDs[s.ID]
		if len(s.Copies) > 0 {
			id = s.Path
		}
		about := strings.Join([]string{s.UpdatedAt.Format(time.DateOnly), string(s.Host), text.Start(s.Project(), 40), s.Title()}, " · ")
		fmt.Fprintln(&out, text.Start(printable(id), 2*briefLine), "·", text.Start(about, briefLine*2/3))
		if has, lacks := results.Matched(i); has != nil {
			list := func(words []string) string { return text.Start(cmp.Or(strings.Join(words, ", "), "none"), briefLine/3) }
			fmt.Fprintf(&out, "  matched: %s; not matched: %s\n", list(has), list(lacks))
		}
		if s.Excerpt != s.Label() {
			fmt.Fprintln(&out, " ", text.Start(s.Excerpt, briefLine))
		}
	}
	if more > 0 {
		fmt.Fprintf(&out, "%d more not listed.\n", more)
	}
	_, err := fmt.Fprint(streams.out, out.String())
	return err
}
