package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/backfill"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/rename"
)

// manyRequests is the most that are made without asking.
const manyRequests = 10

type nameOptions struct {
	streams *streams
	backfill.Options
	sessions        []string
	all, local, yes bool
}

func newNameCommand(streams *streams) *cobra.Command {
	opts := nameOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "name [SESSION...]",
		Short: "Name closed sessions that have no name, or a stale one",
		Long: `Name the given sessions, or this directory's, if they have no name. The style and
the model are those of session-namer.json, and the date is each session's own.

With --stale it looks again at automatic names instead, in the sessions that have
had a run since they were named. A name that you chose or locked is left alone.
One that is still right is kept, and is not stale again until the next run.

It first says which model it will ask; --local asks none. Requests go through a
headless host, four at a time, and more than ten need your consent. After Ctrl-C
or a quota error, run it again to go on.

The conversation and the file's modification time stay as they are. A session
that is open, changed in the last 10 minutes, torn at its end or, on OMP, without
a title slot is skipped with the reason, which is no failure.

Each new name is printed after its session's id and a tab.`,
		Example: `  pi-valet name --all --local --dry-run
  pi-valet name --all --model anthropic/claude-haiku-4-5
  pi-valet name --all --stale
  pi-valet name 019a3f2c`,
		ValidArgsFunction: completeSessionsThat(func(s index.Session) bool { return (s.Name != "") == opts.Stale && rename.MayAccept(s) }),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.sessions = args
			provider, id, _ := strings.Cut(opts.Model, "/")
			switch {
			case opts.all && len(args) > 0:
				return usageError{errors.New("give sessions or --all, not both")}
			case opts.local && cmd.Flags().Changed("model"):
				return usageError{errors.New("give --local or --model, not both")}
			case opts.local:
				opts.Model = config.Local
			case cmd.Flags().Changed("model") && opts.Model != config.Local && (provider == "" || id == ""):
				return usageError{fmt.Errorf("--model takes provider/id, such as anthropic/claude-haiku-4-5, not %q", opts.Model)}
			}
			return interruptible(func(ctx context.Context) error { return runName(ctx, opts) })
		},
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "name the sessions of every directory")
	cmd.Flags().BoolVar(&opts.local, "local", false, "use the local titler, and no model")
	cmd.Flags().BoolVar(&opts.Stale, "stale", false, "renew automatic names that later runs have outdated")
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "show what would be named; write nothing and ask no model")
	cmd.Flags().StringVar(&opts.Model, "model", "", "ask this model, as `provider/id`")
	cmd.Flags().BoolVarP(&opts.yes, "yes", "y", false, "do not ask before many requests")
	return cmd
}

func runName(ctx context.Context, opts nameOptions) error {
	sessions, err := opts.choose(ctx)
	if err != nil {
		return err
	}
	progress := &nameProgress{console: console{streams: opts.streams}, total: len(sessions), dryRun: opts.DryRun}
	if len(sessions) == 0 {
		progress.Say(opts.nothingToName())
		return nil
	}
	progress.Status("Reading " + text.Count(len(sessions), "session") + "…")
	work, err := backfill.NewWork(ctx, sessions, opts.Options, progress)
	progress.Status("")
	if err != nil {
		return err
	}
	if err := opts.confirm(ctx, work.Models()); err != nil {
		return err
	}
	progress.draw()
	err = work.Run(ctx)
	progress.Status("")
	progress.Say(progress.summary())
	if err == nil && progress.failed > 0 {
		return exitCode(1)
	}
	return err
}

// choose leaves out the sessions that need no name. One that was asked for stays in, so that it is reported as skipped.
func (opts nameOptions) choose(ctx context.Context) ([]index.Session, error) {
	var sessions []index.Session
	for _, arg := range opts.sessions {
		s, err := index.Resolve(arg)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(sessions, func(o index.Session) bool { return o.Path == s.Path }) {
			sessions = append(sessions, s)
		}
	}
	if len(sessions) > 0 {
		return sessions, nil
	}
	sessions = usersSessions(opts.streams.warn)
	if !opts.all {
		var err error
		if sessions, err = inThisDir(sessions); err != nil {
			return nil, err
		}
	}
	sessions = slices.DeleteFunc(sessions, func(s index.Session) bool {
		if opts.Stale {
			return ctx.Err() != nil || !backfill.IsStale(s)
		}
		return s.Name != ""
	})
	return sessions, ctx.Err()
}

func (opts nameOptions) nothingToName() string {
	need := "lacks a name"
	if opts.Stale {
		need = "has a stale name"
	}
	if opts.all {
		return "No session " + need + "."
	}
	return "No session in this directory " + need + ". Use --all for those of every directory."
}

// confirm says which models will be asked, and before many requests waits for a yes.
func (opts nameOptions) confirm(ctx context.Context, models map[protocol.Model]int) error {
	requests := 0
	var asked []string
	for model, sessions := range models {
		requests += sessions
		asked = append(asked, text.Line(model.String())+" about "+text.Count(sessions, "session"))
	}
	if requests == 0 {
		return nil
	}
	slices.Sort(asked)
	fmt.Fprintf(opts.streams.err, "Will ask %s. With --local, no model is asked.\n", strings.Join(asked, ", and "))
	if requests <= manyRequests {
		return nil
	}
	fmt.Fprintf(opts.streams.err, "Naming takes %d model requests, which count against your quota.\n", requests)
	if opts.yes {
		return nil
	}
	if !opts.streams.inTTY {
		return errors.New("nothing was named; add --yes to make the requests, or --local to need none")
	}
	fmt.Fprint(opts.streams.err, "Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(opts.streams.in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was named")
		}
		return nil
	}
}

// nameProgress prints each session's result, and keeps count.
type nameProgress struct {
	console
	dryRun                              bool
	total, named, kept, skipped, failed int
}

func (p *nameProgress) Warn(problem string) { p.Say("pi-valet: " + problem) }

func (p *nameProgress) Done(r backfill.Result) {
	id := printable(r.Session.ID)
	_, isSkip := errors.AsType[rename.Skip](r.Err)
	switch {
	case isSkip:
		p.skipped++
		p.Say(fmt.Sprintf("Skipped %s: %v", id, r.Err))
	case r.Err != nil:
		p.failed++
		p.Say(fmt.Sprintf("Could not name %s: %v", id, r.Err))
	case r.Kept:
		p.kept++
		p.Say(fmt.Sprintf("Kept the name of %s: %s", id, r.Session.Name))
	default:
		p.named++
		verb := "name"
		if r.Session.Name != "" {
			verb = "rename"
		}
		p.print(p.streams.out, id+"\t"+text.Line(cmp.Or(r.Name, fmt.Sprintf("(%s would %s) %s", r.Model, verb, text.Cut(r.Session.Label(), 60)))))
		if r.Note != "" {
			p.Say(fmt.Sprintf("%s has a local title: %s.", id, r.Note))
		}
	}
	p.draw()
}

func (p *nameProgress) done() int { return p.named + p.kept + p.skipped + p.failed }

func (p *nameProgress) draw() {
	p.Status(fmt.Sprintf("%s %d of %d", text.Bar(float64(p.done()), float64(p.total)), p.done(), p.total))
}

func (p *nameProgress) summary() string {
	summary := "Named " + text.Count(p.named, "session")
	if p.dryRun {
		summary = "Would name " + text.Count(p.named, "session")
	}
	if p.kept > 0 {
		summary += ", kept " + text.Count(p.kept, "name")
	}
	if p.skipped > 0 {
		summary += fmt.Sprintf(", skipped %d", p.skipped)
	}
	if left := p.total - p.named - p.kept - p.skipped; left > 0 {
		summary += fmt.Sprintf(", %d left. Run it again to go on", left)
	}
	return summary + "."
}
