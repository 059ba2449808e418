package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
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
ended in the last day, with the start of the last reply and the files changed since
the stop. Each account's last known usage follows. It starts no host and sends nothing.

A closed session waits until you open it or run pi-valet resume. It is listed
until 72 hours after its reset.

--json prints an object with five arrays:

  waiting    the sessions whose waits stand. Each has the fields of ls --json, and
             resumeAt (null if unknown), watched (whether a running process will
             resume it) and reserve (why it waits for reservePercent, or null)
  running    those whose turns have resumed. Each has the fields of ls --json
  ended      the waits that ended in the last day. Each has the fields of ls --json,
             and outcome, reason, needsYou, resumedAt, endedAt and subagent (whether
             it was the wait of one of the session's subagents)
  subagents  those that wait. Each has its parent's fields of ls --json, and resumeAt
  accounts   each has account (a hash), plan, label, hosts, checkedAt, ageSeconds,
             error (of a later check, or null) and windows, each with label,
             percent (null if unknown), exhausted and resetAt

Each session in the first three also has log (a background waiter's), fallback (the
model that it ran on in place of its own) and reply (the start of the last one since
the stop), any of which may be null; filesChanged; queued (the number of prompts that
have not run) and queuedPrompts (the start of each).`,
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

// turnJSON is what a stopped turn has done, and has left to do.
type turnJSON struct {
	Log           *string  `json:"log"`
	Fallback      *string  `json:"fallback"`
	Reply         *string  `json:"reply"`
	FilesChanged  []string `json:"filesChanged"`
	Queued        int      `json:"queued"`
	QueuedPrompts []string `json:"queuedPrompts"`
}

func newTurnJSON(row waitlist.Row) turnJSON {
	work := row.Work()
	return turnJSON{
		orNull(row.Listed.Log), orNull(row.Listed.Fallback), orNull(work.Reply),
		append([]string{}, work.Files...), row.Queued(), append([]string{}, row.Unrun()...),
	}
}

type waitJSON struct {
	sessionJSON
	ResumeAt *time.Time `json:"resumeAt"`
	Watched  bool       `json:"watched"`
	Reserve  *string    `json:"reserve"`
	turnJSON
}

type runningJSON struct {
	sessionJSON
	turnJSON
}

type endedJSON struct {
	sessionJSON
	Outcome   recovery.Reason `json:"outcome"`
	Reason    *string         `json:"reason"`
	NeedsYou  bool            `json:"needsYou"`
	ResumedAt *time.Time      `json:"resumedAt"`
	EndedAt   time.Time       `json:"endedAt"`
	Subagent  bool            `json:"subagent"`
	turnJSON
}

type subagentJSON struct {
	sessionJSON
	ResumeAt *time.Time `json:"resumeAt"`
}

func statusJSON(waiting []waitlist.Wait, o waitlist.Overview, shared ledger.Ledger, now time.Time) any {
	report := struct {
		Waiting   []waitJSON     `json:"waiting"`
		Running   []runningJSON  `json:"running"`
		Ended     []endedJSON    `json:"ended"`
		Subagents []subagentJSON `json:"subagents"`
		Accounts  []accountJSON  `json:"accounts"`
	}{[]waitJSON{}, []runningJSON{}, []endedJSON{}, []subagentJSON{}, accountsJSON(shared, now)}
	for _, w := range waiting {
		turn := newTurnJSON(waitlist.Row{Session: w.Session, Listed: w.Listed})
		report.Waiting = append(report.Waiting, waitJSON{newSessionJSON(w.Session), jsonTimeOrNull(w.ResumeAt), w.Watched, orNull(w.Listed.Reserve), turn})
	}
	for i, row := range slices.Concat(o.NeedsYou, o.Ended) {
		stillWaits := slices.ContainsFunc(waiting, func(w waitlist.Wait) bool { return w.ID == row.ID && w.Path == row.Path })
		if e := row.Listed; !stillWaits {
			report.Ended = append(report.Ended, endedJSON{
				newSessionJSON(row.Session), e.Ended, orNull(e.Note), i < len(o.NeedsYou), jsonTimeOrNull(e.ResumedAt), jsonTime(e.EndedAt), e.Parent != "",
				newTurnJSON(row),
			})
		}
	}
	for _, row := range o.WillResume {
		if row.Listed.Parent != "" {
			report.Subagents = append(report.Subagents, subagentJSON{newSessionJSON(row.Session), jsonTimeOrNull(row.Listed.ResumeAt)})
		} else if row.Listed.Stage == recovery.Running {
			report.Running = append(report.Running, runningJSON{newSessionJSON(row.Session), newTurnJSON(row)})
		}
	}
	return report
}
