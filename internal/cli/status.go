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

--json prints an object with four arrays:

  waiting    the sessions whose waits stand. Each has the fields of ls --json, and
             resumeAt (null if unknown), watched (whether a running process will
             resume it), log (a background waiter's, or null), queued (the
             number of prompts that are to follow the turn) and reserve (why it
             waits for reservePercent, or null)
  ended      the waits that ended in the last day. Each has the fields of ls --json,
             and outcome, reason, needsYou, resumedAt, endedAt, log, subagent
             (whether it was the wait of one of the session's subagents), fallback
             (the model that it ran on in place of its own, or null), reply (the
             start of the last one, or null), filesChanged, queued (the number of
             prompts that did not run) and queuedPrompts (the start of each)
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

type waitJSON struct {
	sessionJSON
	ResumeAt *time.Time `json:"resumeAt"`
	Watched  bool       `json:"watched"`
	Log      *string    `json:"log"`
	Queued   int        `json:"queued"`
	Reserve  *string    `json:"reserve"`
}

type endedJSON struct {
	sessionJSON
	Outcome       recovery.Reason `json:"outcome"`
	Reason        *string         `json:"reason"`
	NeedsYou      bool            `json:"needsYou"`
	ResumedAt     *time.Time      `json:"resumedAt"`
	EndedAt       time.Time       `json:"endedAt"`
	Log           *string         `json:"log"`
	Subagent      bool            `json:"subagent"`
	Queued        int             `json:"queued"`
	QueuedPrompts []string        `json:"queuedPrompts"`
	Fallback      *string         `json:"fallback"`
	Reply         *string         `json:"reply"`
	FilesChanged  []string        `json:"filesChanged"`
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
		report.Waiting = append(report.Waiting, waitJSON{newSessionJSON(w.Session), jsonTimeOrNull(w.ResumeAt), w.Watched, orNull(w.Listed.Log), queued, orNull(w.Listed.Reserve)})
	}
	for i, row := range slices.Concat(o.NeedsYou, o.Ended) {
		stillWaits := slices.ContainsFunc(waiting, func(w waitlist.Wait) bool { return w.ID == row.ID && w.Path == row.Path })
		if e := row.Listed; !stillWaits {
			work := row.Work()
			report.Ended = append(report.Ended, endedJSON{
				newSessionJSON(row.Session), e.Ended, orNull(e.Note), i < len(o.NeedsYou), jsonTimeOrNull(e.ResumedAt), jsonTime(e.EndedAt), orNull(e.Log),
				e.Parent != "", row.Queued(), append([]string{}, row.Unrun()...), orNull(e.Fallback), orNull(work.Reply), append([]string{}, work.Files...),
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
