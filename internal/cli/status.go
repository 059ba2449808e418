package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

type statusOptions struct {
	streams *streams
	json    bool
}

func newStatusCommand(streams *streams) *cobra.Command {
	opts := statusOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what will resume, what needs you, and the last known usage",
		Long: `Show the turns that a quota has stopped, in three parts: those that will resume,
and when; those that need you, with the reason and the command; and the waits that
ended in the last day. Each account's last known usage follows. It starts no host
and sends nothing.

A closed session waits until you open it or run pi-valet resume. It is listed
until 72 hours after its reset.

--json prints an object with four arrays:

  waiting    the sessions whose waits stand. Each has the fields of ls --json, and
             resumeAt (null if unknown), watched (whether a running process will
             resume it), log (a background waiter's, or null) and queued (the
             number of prompts that are to follow the turn)
  ended      the waits that ended in the last day. Each has the fields of ls --json,
             and outcome, reason, needsYou, resumedAt, endedAt, log, subagent
             (whether it was the wait of one of the session's subagents) and
             queued (the number of prompts that did not run)
  subagents  those that wait. Each has its parent's fields of ls --json, and resumeAt
  accounts   each has account (a hash), plan, label, hosts, checkedAt, ageSeconds,
             error (of a later check, or null) and windows, each with label,
             percent (null if unknown), exhausted and resetAt`,
		Example: `  pi-valet status
  pi-valet status --json | jq '.waiting | length'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return runStatus(opts) },
	}
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runStatus(opts statusOptions) error {
	shared, now := ledger.Read(), time.Now()
	list := waitlist.Load(index.List(opts.streams.warn), now)
	overview := list.Overview(func(s index.Session) error { return resume.Check(s, resume.Options{}) })
	if opts.json {
		return opts.streams.printJSON(statusJSON(list.Waiting(), overview, shared, now))
	}
	lines := statusTable(opts.streams, overview, index.ShortIDs(list.Sessions))
	lines = append(lines, accountLines(opts.streams, shared, now)...)
	_, err := fmt.Fprintln(opts.streams.out, strings.Join(lines, "\n"))
	return err
}

// statusTable aligns its columns across the three parts. A reason, a command and a log each get a line below their row.
func statusTable(streams *streams, o waitlist.Overview, shortIDs map[string]string) (lines []string) {
	const projectWidth, nameWidth, indent = 14, 40, "      "
	for i, row := range o.WillResume {
		if row.Queued() > 0 {
			o.WillResume[i].Text += fmt.Sprintf(", %d queued", row.Queued())
		}
	}
	all := slices.Concat(o.WillResume, o.NeedsYou, o.Ended)
	widths := make([]int, 4)
	cells := func(row waitlist.Row) []string {
		return []string{text.Line(shortIDs[row.ID]), string(row.Host), ansi.Truncate(row.Project(), projectWidth, "…"), row.Title()}
	}
	longestText := 0
	for i, row := range all {
		for column, cell := range cells(row) {
			widths[column] = max(widths[column], ansi.StringWidth(cell))
		}
		if i < len(o.WillResume) || i >= len(all)-len(o.Ended) {
			longestText = max(longestText, ansi.StringWidth(row.Text))
		}
	}
	width := math.MaxInt32
	if streams.outTTY {
		width = widthOf(streams.out)
		widths[3] = min(widths[3], nameWidth, max(12, width-widths[0]-widths[1]-widths[2]-longestText-10))
	}
	below := func(s string) {
		lines = append(lines, indent+strings.ReplaceAll(ansi.Wordwrap(text.Line(s), width-len(indent), ""), "\n", "\n"+indent))
	}
	part := func(heading string, rows []waitlist.Row, textFits bool) {
		if len(rows) == 0 {
			return
		}
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, streams.styled(ansi.Style{}.Bold(), heading))
		for _, row := range rows {
			padded := cells(row)
			for column, cell := range padded {
				cell = ansi.Truncate(cell, widths[column], "…")
				padded[column] = cell + strings.Repeat(" ", widths[column]-ansi.StringWidth(cell))
			}
			line := "  " + strings.Join(padded, "  ")
			if textFits && ansi.StringWidth(line+row.Text)+2 <= width {
				lines = append(lines, line+"  "+text.Line(row.Text))
			} else {
				lines = append(lines, strings.TrimRight(line, " "))
				below(row.Text)
			}
			if !textFits && row.Queued() > 0 {
				below(fmt.Sprintf("%d queued, and not run:", row.Queued()))
				for _, prompt := range row.Queue.Prompts {
					lines = append(lines, ansi.Truncate(indent+"- "+prompt, width, "…"))
				}
			}
			if len(row.Command) > 0 {
				lines = append(lines, indent+runner.Command(row.Command...))
			}
			if row.Listed.Log != "" {
				lines = append(lines, indent+"Log: "+text.Line(tilde(row.Listed.Log)))
			}
		}
	}
	if len(o.WillResume)+len(o.NeedsYou) == 0 {
		lines = append(lines, streams.styled(ansi.Style{}.Bold(), "No session is waiting."))
	}
	part("Will resume", o.WillResume, true)
	part("Needs you", o.NeedsYou, false)
	part("Ended in the last day", o.Ended, true)
	return lines
}

type waitJSON struct {
	sessionJSON
	ResumeAt *time.Time `json:"resumeAt"`
	Watched  bool       `json:"watched"`
	Log      *string    `json:"log"`
	Queued   int        `json:"queued"`
}

type endedJSON struct {
	sessionJSON
	Outcome   recovery.Reason `json:"outcome"`
	Reason    *string         `json:"reason"`
	NeedsYou  bool            `json:"needsYou"`
	ResumedAt *time.Time      `json:"resumedAt"`
	EndedAt   time.Time       `json:"endedAt"`
	Log       *string         `json:"log"`
	Subagent  bool            `json:"subagent"`
	Queued    int             `json:"queued"`
}

type subagentJSON struct {
	sessionJSON
	ResumeAt *time.Time `json:"resumeAt"`
}

func statusJSON(waiting []waitlist.Wait, o waitlist.Overview, shared ledger.Ledger, now time.Time) any {
	report := struct {
		Waiting   []waitJSON     `json:"waiting"`
		Ended     []endedJSON    `json:"ended"`
		Subagents []subagentJSON `json:"subagents"`
		Accounts  []accountJSON  `json:"accounts"`
	}{[]waitJSON{}, []endedJSON{}, []subagentJSON{}, accountsJSON(shared, now)}
	for _, w := range waiting {
		queued := waitlist.Row{Session: w.Session, Listed: w.Listed}.Queued()
		report.Waiting = append(report.Waiting, waitJSON{newSessionJSON(w.Session), jsonTimeOrNull(w.ResumeAt), w.Watched, orNull(w.Listed.Log), queued})
	}
	for i, row := range slices.Concat(o.NeedsYou, o.Ended) {
		stillWaits := slices.ContainsFunc(waiting, func(w waitlist.Wait) bool { return w.ID == row.ID && w.Path == row.Path })
		if e := row.Listed; !stillWaits {
			report.Ended = append(report.Ended, endedJSON{
				newSessionJSON(row.Session), e.Ended, orNull(e.Note), i < len(o.NeedsYou), jsonTimeOrNull(e.ResumedAt), jsonTime(e.EndedAt), orNull(e.Log),
				e.Parent != "", row.Queued(),
			})
		}
	}
	for _, row := range o.WillResume {
		if row.Listed.Parent != "" {
			report.Subagents = append(report.Subagents, subagentJSON{newSessionJSON(row.Session), jsonTimeOrNull(row.Listed.ResumeAt)})
		}
	}
	return report
}
