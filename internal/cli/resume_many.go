package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// sessionScreen is one session's share of the console.
type sessionScreen struct {
	*console
	row int
	// name starts each of its lines, and column is that name padded for its row.
	name, column string
	// timed is set for a log, which is read long afterwards.
	timed bool
}

func (s sessionScreen) Say(line string) {
	if s.showsRows() {
		s.print(s.streams.err, s.name+":\n"+indented(text.Block(line), "  ", widthOf(s.streams.err)))
		return
	}
	prefix := s.name + ": "
	if s.timed {
		prefix = time.Now().Format("Jan 2 15:04:05 ") + prefix
	}
	s.console.Say(prefix + strings.ReplaceAll(line, "\n", "\n"+prefix))
}

func (s sessionScreen) Progress(line string) {
	if !s.showsRows() {
		s.Say(line)
	}
}

func (s sessionScreen) Status(line string) { s.setRow(s.row, s.column+"  "+line) }

// resumeMany waits for all the sessions side by side, so that one that cannot resume holds up no other.
func (opts resumeOptions) resumeMany(ctx context.Context, sessions []index.Session, screen *console) error {
	const nameWidth = 40
	shortIDs := index.ShortIDs(append(index.List(ignoreWarning), sessions...))
	errs := make([]error, len(sessions))
	screen.Say(fmt.Sprintf("Waiting to finish %s.", text.Count(len(sessions), "session")))
	var runs sync.WaitGroup
	idWidth := 0
	for _, s := range sessions {
		idWidth = max(idWidth, len(shortIDs[s.ID]))
	}
	for i, s := range sessions {
		column := text.Fit(text.Fit(text.Line(shortIDs[s.ID]), idWidth)+" "+s.Title(), nameWidth)
		own := sessionScreen{screen, i, strings.TrimRight(column, " "), column, opts.log != ""}
		own.Status("starting")
		runs.Go(func() {
			show := func(reply string) {
				screen.print(opts.streams.out, fmt.Sprintf("== %s %s\n%s", printable(s.ID), s.Label(), reply))
			}
			switch errs[i] = opts.resumeOne(ctx, s, own, show); {
			case errs[i] == nil:
				own.Status("done")
				return
			case ctx.Err() == nil && !errors.Is(errs[i], resume.ErrGaveUp):
				own.Say(errs[i].Error())
			}
			own.Status("not finished")
		})
	}
	runs.Wait()
	screen.redraw(func() { screen.rows = nil })
	finished := 0
	for i, s := range sessions {
		if errs[i] == nil {
			finished++
		} else {
			screen.Say("Not finished: " + called(s))
		}
	}
	screen.Say(fmt.Sprintf("Finished %d of %s.", finished, text.Count(len(sessions), "session")))
	if finished < len(sessions) {
		return cmp.Or[error](ctx.Err(), exitCode(1))
	}
	return nil
}
