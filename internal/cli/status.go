package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/status"
	"github.com/pi-valet/pi-valet/internal/text"
)

type statusOptions struct {
	streams *streams
	json    bool
}

func newStatusCommand(streams *streams) *cobra.Command {
	opts := statusOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the waiting sessions, and the last known usage",
		Long: `Show each session that waits for a quota, and each account's usage when it was
last checked. It starts no host and sends nothing.

A closed session waits until you open it or run pi-valet resume. It is listed
until 72 hours after its reset.

--json prints an object with two arrays. Each of "waiting" has the fields of
ls --json, and resumeAt (null if unknown) and watched (whether a running process
will resume it). Each of "accounts" has account (a hash), plan, checkedAt,
ageSeconds, error (of a later check, or null) and windows, each with label,
percent (null if unknown), exhausted and resetAt.`,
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
	sessions, book, now := catalog.List(opts.streams.warn), ledger.Read(), time.Now()
	waiting, accounts := status.Waiting(sessions, book, now), status.Accounts(book)
	if opts.json {
		return opts.streams.printJSON(statusJSON(waiting, accounts, now))
	}
	var lines []string
	heading := func(s string) { lines = append(lines, opts.streams.styled(ansi.Style{}.Bold(), s)) }
	if len(waiting) == 0 {
		heading("No session is waiting.")
	} else {
		heading("Waiting: " + text.Count(len(waiting), "session"))
	}
	shortIDs := catalog.ShortIDs(sessions)
	for _, w := range waiting {
		id := text.Line(shortIDs[w.ID])
		lines = append(lines, opts.streams.fitted(fmt.Sprintf("  %s  %s  %s  %s", id, w.Host, w.Project(), w.Label())), "    "+outlook(w, id, now))
	}
	for _, a := range accounts {
		lines = append(lines, "")
		heading(text.Line(fmt.Sprintf("%s account %s, checked %s ago", a.Plan, a.Hash, text.Span(now.Sub(a.CheckedAt)))))
		for _, bar := range a.Bars(now) {
			lines = append(lines, "  "+text.Verbatim(bar))
		}
		if a.Error != "" {
			lines = append(lines, "  A later check failed: "+text.Line(a.Error)+".")
		}
	}
	if len(accounts) == 0 {
		lines = append(lines, "", "No usage is known. It is checked during a wait, and by /quota-resume check.")
	}
	_, err := fmt.Fprintln(opts.streams.out, strings.Join(lines, "\n"))
	return err
}

func outlook(w status.Wait, id string, now time.Time) string {
	when := "when a check finds room"
	if w.ResumeAt.After(now) {
		when = "at " + text.Clock(w.ResumeAt, now) + " (in " + text.Span(w.ResumeAt.Sub(now)) + ")"
	} else if !w.ResumeAt.IsZero() {
		when = "now, if there is room"
	}
	switch {
	case w.Watched:
		return "resumes " + when
	case w.Open:
		return "can resume " + when + "; see /quota-resume status in it"
	}
	return "closed; can resume " + when + ": pi-valet resume " + id
}

type waitJSON struct {
	sessionJSON
	ResumeAt *time.Time `json:"resumeAt"`
	Watched  bool       `json:"watched"`
}

type accountJSON struct {
	Account    string       `json:"account"`
	Plan       quota.Plan   `json:"plan"`
	CheckedAt  time.Time    `json:"checkedAt"`
	AgeSeconds int          `json:"ageSeconds"`
	Error      *string      `json:"error"`
	Windows    []windowJSON `json:"windows"`
}

type windowJSON struct {
	Label     string     `json:"label"`
	Percent   *float64   `json:"percent"`
	Exhausted bool       `json:"exhausted"`
	ResetAt   *time.Time `json:"resetAt"`
}

func statusJSON(waiting []status.Wait, accounts []status.Account, now time.Time) any {
	report := struct {
		Waiting  []waitJSON    `json:"waiting"`
		Accounts []accountJSON `json:"accounts"`
	}{[]waitJSON{}, []accountJSON{}}
	for _, w := range waiting {
		report.Waiting = append(report.Waiting, waitJSON{newSessionJSON(w.Session), jsonTimeOrNull(w.ResumeAt), w.Watched})
	}
	for _, a := range accounts {
		account := accountJSON{
			Account: a.Hash, Plan: a.Plan, CheckedAt: jsonTime(a.CheckedAt), AgeSeconds: int(now.Sub(a.CheckedAt).Seconds()),
			Error: orNull(a.Error), Windows: []windowJSON{},
		}
		for _, w := range a.Windows {
			window := windowJSON{Label: w.Label, Exhausted: w.Exhausted(), ResetAt: jsonTimeOrNull(w.ResetAt)}
			if !w.Unknown {
				window.Percent = &w.Percent
			}
			account.Windows = append(account.Windows, window)
		}
		report.Accounts = append(report.Accounts, account)
	}
	return report
}
